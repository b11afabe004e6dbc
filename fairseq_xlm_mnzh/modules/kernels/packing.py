"""Leaving out padding. It costs a CPU as much as text, so layers work on the real tokens, and only attention sees rows.

A GPU keeps its padding: finding the real tokens would make the host wait, and moving them would add kernels.
"""

from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

from ..tensors import to_device
from .operations import ROW_MULTIPLE, cpu_prefers_onednn


class Packing:
    """Moves states between a padded batch, [B, T, D], and the rows of its real tokens, [N, D].

    `shape` is (B, T), and `kept` is the mask of real tokens. Unless it is `exact`, rows of zeros may follow them, so
    that the products of a run meet few different numbers of rows.
    """

    def __init__(self, shape: tuple[int, ...], kept: Tensor | None = None, exact: bool = False) -> None:
        self.shape = shape
        self.is_whole = kept is None or not kept.is_cpu or bool(kept.all()) or not bool(kept.any())
        if kept is None or self.is_whole:
            return
        kept = kept.flatten()
        self._indices, self._holes = kept.nonzero()[:, 0], (~kept).nonzero()[:, 0]
        self._rows = (kept.cumsum(0) - 1).clamp_(min=0)
        self._count = len(self._indices)
        if not exact and cpu_prefers_onednn() and self._count > ROW_MULTIPLE:
            self._indices = functional.pad(self._indices, (0, -self._count % ROW_MULTIPLE))

    def pack(self, x: Tensor) -> Tensor:
        """Return the rows of a batch's real tokens, in order."""
        x = x.flatten(0, 1)
        return x if self.is_whole else _Moving.apply(x, self._gathered, self._spread)

    def unpack(self, x: Tensor) -> Tensor:
        """Put rows back where they were in the batch. Where padding was left out, it gets zeros."""
        if not self.is_whole:
            x = _Moving.apply(x, self._spread, self._gathered)
        return x.unflatten(0, self.shape)

    def _gathered(self, x: Tensor) -> Tensor:
        rows = x.index_select(0, self._indices)
        if len(rows) > self._count:
            rows[self._count :] = 0
        return rows

    def _spread(self, x: Tensor) -> Tensor:
        return x.index_select(0, self._rows).index_fill_(0, self._holes, 0)


def chosen_rows(rows: Tensor, mask: Tensor) -> Tensor:
    """Return the `rows` at which the `mask` is true. If the mask is on the host, a GPU is not waited for."""
    indices = mask.nonzero()[:, 0]
    return rows if len(indices) == len(rows) else rows.index_select(0, to_device(indices, rows.device))


class _Moving(torch.autograd.Function):
    """Moves rows `there`, and their gradients `back`. That is a plain copy, where torch would add row by row."""

    @staticmethod
    def forward(context: Any, x: Tensor, there: Any, back: Any) -> Tensor:
        context.back = back
        return there(x)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return context.back(gradient), None, None
