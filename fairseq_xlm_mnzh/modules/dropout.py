"""Dropout that is cheap on a CPU."""

import numpy as np
import torch
from torch import Tensor, nn

_LEVELS = 1 << 16


class Dropout(nn.Dropout):
    """Dropout whose mask is cheap to draw on a CPU.

    There torch draws a slow random number for each element, on one thread. Here one fast number serves four elements.
    """

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        """Drop elements of `x`, and add any `residual`, which saves a pass over the states."""
        dropped_levels = round(self.p * _LEVELS)
        if self.training and x.device.type == "cpu" and 0 < dropped_levels < _LEVELS:
            seed = int(torch.randint(1 << 62, ()))  # so that torch's seed, and its saved state, still decide
            levels = np.random.SFC64(seed).random_raw((x.numel() + 3) // 4).view(np.uint16)[: x.numel()]
            scales = (levels >= dropped_levels).view(np.uint8).astype(np.float32)
            scales *= _LEVELS / (_LEVELS - dropped_levels)
            mask = torch.from_numpy(scales).view(x.shape).to(x.dtype)
            return x * mask if residual is None else torch.addcmul(residual, x, mask)
        x = super().forward(x)
        return x if residual is None else residual + x
