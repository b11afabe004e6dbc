"""The attention masks and relative distances of a batch. They are made once, for all the layers of a pass."""

from dataclasses import dataclass, replace
from typing import Any

import torch
from torch import Tensor

from .devices import may_have

_BIAS_ALIGNMENT = 16  # a GPU's attention kernel copies any bias whose rows do not start at a multiple of this


@dataclass(frozen=True)
class Distances:
    """The signed distance i - j from each query to each key, as a row of a table, so that no tensor is T × S × D."""

    sinusoids: Tensor  # [N, D], a row for each distance that can occur, farthest back first
    keys: int
    rows: Tensor | None  # [B or 1, T, S]; None where positions simply count up
    causal: bool

    def as_bias(self, by_distance: Tensor, bias: Tensor | None) -> Tensor:
        """Add `bias` to a score for each distance, [H, B, T, N], giving the bias [B, H, T, S] of a fused attention."""
        return _AlignedSum.apply(self.by_key(by_distance).transpose(0, 1), bias)

    def by_key(self, by_distance: Tensor) -> Tensor:
        """Turn a score for each distance, [H, B, T, N], into one for each key, [H, B, T, S]."""
        if self.rows is None:
            return _Shifting.apply(by_distance.contiguous(), self.keys)
        return by_distance.gather(3, self.rows.expand(*by_distance.shape[:3], -1))

    def of_queries(self, columns: Tensor, length: int) -> "Distances":
        """Return the distances of some of the `length` queries. `columns` [B, fewer] says which."""
        if self.rows is not None:
            return replace(self, rows=self.rows.take_along_dim(columns[:, :, None], dim=1))
        rows = (length - 1 - columns)[:, :, None] + torch.arange(self.keys, device=columns.device)
        return replace(self, rows=rows.clamp_(max=len(self.sinusoids) - 1))


class _Shifting(torch.autograd.Function):
    """Transformer-XL's relative shift, as a view: each query's keys start one column earlier than the last one's."""

    @staticmethod
    def forward(context: Any, by_distance: Tensor, keys: int) -> Tensor:
        context.shape = by_distance.shape
        return _shifted(by_distance, keys)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        by_distance = gradient.new_zeros(context.shape)
        _shifted(by_distance, gradient.size(3)).copy_(gradient)
        return by_distance, None


class _AlignedSum(torch.autograd.Function):
    """Scores plus a constant bias, written straight into the layout that the attention kernel reads."""

    @staticmethod
    def forward(context: Any, scores: Tensor, bias: Tensor | None) -> Tensor:
        total = _aligned_empty(scores.shape, scores.dtype, scores.device)
        return total.copy_(scores) if bias is None else torch.add(scores, bias, out=total)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient, None


def _aligned_empty(shape: torch.Size, dtype: torch.dtype, device: torch.device) -> Tensor:
    *leading, keys = shape
    spare = 0 if device.type == "cpu" else -keys % _BIAS_ALIGNMENT
    return torch.empty((*leading, keys + spare), dtype=dtype, device=device)[..., :keys]


def _shifted(by_distance: Tensor, keys: int) -> Tensor:
    *_, queries, distances = by_distance.shape
    strides = (*by_distance.stride()[:2], distances - 1, 1)
    return by_distance.as_strided((*by_distance.shape[:3], keys), strides, by_distance.storage_offset() + queries - 1)


def sinusoids(distances: Tensor, width: int) -> Tensor:
    """Return the fixed position vector r of each distance, as [distances, width]."""
    frequencies = 10000 ** (-torch.arange(0, width, 2, device=distances.device) / width)
    angles = distances[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def relative_distances(x: Tensor, positions: Tensor | None, past: int, causal: bool) -> Distances:
    """Return the distances from the states `x` [B, T, D] to `past` earlier keys and to one another."""
    _, length, width = x.shape
    last = int(positions.max()) if positions is not None and positions.is_cpu else length - 1
    # A causal stack hides what lies ahead, so any row will do there. One spare row keeps shifted rows apart.
    lowest = -1 if causal else -max(last, 1)
    table = sinusoids(torch.arange(past + last, lowest - 1, -1, device=x.device), width).to(x.dtype)
    if positions is None:
        return Distances(table, past + length, None, causal)
    earlier = torch.arange(-past, 0, device=x.device).expand(len(positions), -1)
    distances = positions[:, :, None] - torch.cat([earlier, positions], dim=1)[:, None, :]
    return Distances(table, past + length, past + last - distances.clamp_(min=lowest), causal)


def self_attention_bias(
    padding: Tensor, past: int, causal: bool, dtype: torch.dtype, memory_padding: Tensor | None = None
) -> Tensor | None:
    """Return the mask [B or 1, 1, T, past + T]: zero where a query may see a key, and -inf elsewhere.

    It is None if every query sees every key. `padding` [B, T] and `memory_padding` mark the keys that are no tokens.
    """
    steps = torch.arange(padding.size(1), device=padding.device)
    hidden = (steps[:, None] < steps)[None] if causal else None
    has_gaps = memory_padding is not None and may_have(memory_padding)
    if has_gaps or may_have(padding):  # a padded query still sees itself, so that no softmax is empty
        padded = padding[:, None, :] & (steps[:, None] != steps)
        hidden = padded if hidden is None else padded | hidden
    if hidden is None:
        return None
    if past:
        hidden = torch.nn.functional.pad(hidden, (past, 0))
    if memory_padding is not None and has_gaps:
        hidden[:, :, : memory_padding.size(1)] = memory_padding[:, None]
    return hiding(hidden[:, None], dtype)


def hiding(hidden: Tensor, dtype: torch.dtype) -> Tensor:
    """Return a bias that takes the `hidden` places out of a softmax."""
    return _aligned_empty(hidden.shape, dtype, hidden.device).zero_().masked_fill_(hidden, -torch.inf)
