"""Leaving out padding. It costs a CPU as much as text, so layers work on the real tokens, and only attention sees rows.

A GPU keeps its padding: finding the real tokens would make the host wait, and moving them would add kernels.
"""

from typing import Any

import torch
from torch import Tensor

from .devices import sent


class Packing:
    """Moves between a batch [B, T, D] and its `kept` places in order, [N, D]."""

    def __init__(self, shape: tuple[int, ...], kept: Tensor | None = None) -> None:
        self.shape = shape
        self.is_whole = kept is None or not kept.is_cpu or bool(kept.all()) or not bool(kept.any())
        if kept is not None and not self.is_whole:
            kept = kept.flatten()
            self._places, self._holes = kept.nonzero()[:, 0], (~kept).nonzero()[:, 0]
            self._rows = (kept.cumsum(0) - 1).clamp_(min=0)

    def pack(self, x: Tensor) -> Tensor:
        x = x.flatten(0, 1)
        return x if self.is_whole else _Moving.apply(x, self._gathered, self._spread)

    def unpack(self, x: Tensor) -> Tensor:
        """The other places get zeros."""
        return (x if self.is_whole else _Moving.apply(x, self._spread, self._gathered)).unflatten(0, self.shape)

    def _gathered(self, x: Tensor) -> Tensor:
        return x.index_select(0, self._places)

    def _spread(self, x: Tensor) -> Tensor:
        return x.index_select(0, self._rows).index_fill_(0, self._holes, 0)


def chosen_rows(rows: Tensor, mask: Tensor) -> Tensor:
    """Return the `rows` at which the `mask` is true. If the mask is on the host, a GPU is not waited for."""
    places = mask.nonzero()[:, 0]
    return rows if len(places) == len(rows) else rows.index_select(0, sent(places, rows.device))


class _Moving(torch.autograd.Function):
    """No row is taken twice, so the gradient is a plain copy, where torch's own would add row by row."""

    @staticmethod
    def forward(context: Any, x: Tensor, there: Any, back: Any) -> Tensor:
        context.back = back
        return there(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradient), None, None
