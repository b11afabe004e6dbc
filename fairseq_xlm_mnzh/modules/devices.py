"""What the network and the search need to know about a GPU.

A GPU works through a queue. Asking it for a value makes the host wait until that queue is empty, and each small
kernel costs the host more time than the GPU. So on a GPU the code reads no values, and prefers few large operations.
"""

import numpy as np
import torch
from torch import Tensor


def gpu_half_type() -> torch.dtype:
    """Return bfloat16 if the current GPU has instructions for it, and otherwise float16."""
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def sent(values: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """Put the host's values on a device, without waiting for the work in its queue."""
    return torch.as_tensor(values).to(device, non_blocking=device.type != "cpu")


def may_have(mask: Tensor) -> bool:
    """Tell whether a mask may hold a true value. A GPU is not asked, so there the answer is always yes."""
    return not mask.is_cpu or bool(mask.any())
