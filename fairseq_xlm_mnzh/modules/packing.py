"""Padding costs as much as text, so layers work on the real tokens alone, and only attention sees whole rows."""

from typing import Any

import torch
from torch import Tensor


class Packing:
    """Moves between a batch [B, T, D] and its `kept` places in order, [N, D]."""

    def __init__(self, shape: tuple[int, ...], kept: Tensor | None = None) -> None:
        self.shape = shape
        self.is_whole = kept is None or bool(kept.all()) or not bool(kept.any())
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


class _Moving(torch.autograd.Function):
    """No row is taken twice, so the gradient is a plain copy, where torch's own would add row by row."""

    @staticmethod
    def forward(context: Any, x: Tensor, there: Any, back: Any) -> Tensor:
        context.back = back
        return there(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradient), None, None
