"""Multi-head attention, plain and with Transformer-XL's relative positions, and its masks and distances."""

from contextlib import nullcontext
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from .kernels.blocked_attention import BLOCK_QUERIES, BlockedAttention
from .kernels.operations import linear, mark_as_matrix
from .kernels.packing import Packing
from .tensors import may_have

_BIAS_ALIGNMENT = 16  # a GPU's attention kernel copies any bias whose rows do not start at a multiple of this

# cuDNN's kernel is left out, because it is compiled anew for each length of sentence.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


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
    return mask_to_bias(hidden[:, None], dtype)


def mask_to_bias(hidden: Tensor, dtype: torch.dtype) -> Tensor:
    """Return a bias that takes the `hidden` keys out of a softmax."""
    return _aligned_empty(hidden.shape, dtype, hidden.device).zero_().masked_fill_(hidden, -torch.inf)


class KeysValues(NamedTuple):
    """The keys and values that an attention reads."""

    keys: Tensor  # [B, H, S, D / H]
    values: Tensor

    def extended(self, later: "KeysValues") -> "KeysValues":
        """Return these keys and values, followed by the `later` ones."""
        return KeysValues(torch.cat([self.keys, later.keys], 2), torch.cat([self.values, later.values], 2))

    def reordered(self, order: Tensor) -> "KeysValues":
        """Return the rows of the batch that `order` lists."""
        return KeysValues(self.keys.index_select(0, order), self.values.index_select(0, order))


class Attention(nn.Module):
    """Multi-head attention with no position term. Keys and values are projected apart, so that they can be cached."""

    def __init__(self, width: int, heads: int, dropout: float, key_width: int | None = None) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = dropout
        self.scale = (width // heads) ** -0.5
        self.query = linear(width, width, gain=0.5**0.5)
        self.key_value = linear(key_width or width, 2 * width)
        self.output = linear(width, width)

    def project(self, states: Tensor, packing: Packing) -> KeysValues:
        """Return the keys and values of `states` [N, D], laid out by sentence and head."""
        both = packing.unpack(self.key_value(states)).unflatten(2, (2, self.heads, -1))
        return KeysValues(*(half.transpose(1, 2) for half in both.unbind(2)))

    def forward(
        self, x: Tensor, packing: Packing, seen: KeysValues, bias: Tensor | None, distances: Distances | None = None
    ) -> Tensor:
        """Attend from the queries of `x` [N, D] to the keys that are `seen`, and return [N, D].

        `bias` is added to the scores, and holds -inf where a key is hidden. Only relative attention reads `distances`.
        """
        mixed = self._mix(self._queries(x, packing), seen, bias, distances)
        return self.output(packing.pack(mixed.transpose(1, 2).flatten(2)))

    def weights(self, x: Tensor, packing: Packing, seen: KeysValues, bias: Tensor) -> Tensor:
        """Return the attention weights [B, T, S] as a mean over the heads, for word alignments."""
        scores = self._queries(x, packing) @ seen.keys.transpose(2, 3) * self.scale + bias
        return scores.float().softmax(dim=-1).mean(dim=1)

    def _queries(self, x: Tensor, packing: Packing) -> Tensor:
        return packing.unpack(self.query(x)).unflatten(2, (self.heads, -1)).transpose(1, 2)

    def _mix(self, queries: Tensor, seen: KeysValues, bias: Tensor | None, distances: Distances | None) -> Tensor:
        mask = None if bias is None else bias.to(queries.dtype)
        dropout = self.dropout if self.training else 0.0
        with nullcontext() if queries.is_cpu else sdpa_kernel(_KERNELS):
            return functional.scaled_dot_product_attention(queries, *seen, attn_mask=mask, dropout_p=dropout)


class RelativeAttention(Attention):
    """Transformer-XL's attention, which scores a key by its content and by its distance from the query.

    score(i, j) = ((q_i + u)·k_j + (q_i + v)·W_R r(i - j)) / √(D / H)
    """

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        self.w_r = nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, width)))
        mark_as_matrix(self.w_r)
        self.u = nn.Parameter(torch.zeros(heads, 1, width // heads))
        self.v = nn.Parameter(torch.zeros(heads, 1, width // heads))

    def position_keys(self, sinusoids: Tensor) -> Tensor:
        """Return W_R r for each distance, as [H, D / H, distances], already divided by √(D / H)."""
        return (self.w_r @ sinusoids.T * self.scale).unflatten(0, (self.heads, -1))

    def _mix(self, queries: Tensor, seen: KeysValues, bias: Tensor | None, distances: Distances | None) -> Tensor:
        assert distances is not None
        table, dropout = self.position_keys(distances.sinusoids), self.dropout if self.training else 0.0
        if not queries.is_cpu:
            return self._mix_fused(queries, seen, bias, distances, table)
        if queries.size(2) > BLOCK_QUERIES and distances.rows is None and not dropout:
            return self._mix_in_blocks(queries, seen, bias, distances, table)

        # torch's fused CPU kernel has no gradient for a bias, and its stand-in makes several needless passes.
        # Heads go first, so that one product serves each head's whole batch.
        content, position = self._with_biases(queries.transpose(0, 1).contiguous())
        by_distance = (position.flatten(1, 2) @ table).unflatten(1, position.shape[1:3])
        scores = distances.by_key(by_distance)
        if bias is not None:
            scores = scores + bias.transpose(0, 1)
        keys, values = (part.transpose(0, 1).flatten(0, 1) for part in (seen.keys.mT, seen.values))
        scores = torch.baddbmm(scores.flatten(0, 1), content.flatten(0, 1), keys, alpha=self.scale)
        weights = functional.dropout(scores.softmax(dim=2), dropout)
        return (weights @ values).view(content.shape).transpose(0, 1)

    def _mix_in_blocks(
        self, queries: Tensor, seen: KeysValues, bias: Tensor | None, distances: Distances, table: Tensor
    ) -> Tensor:
        """Attend over long rows on a CPU, in blocks that stay in its cache."""
        content, position = self._with_biases(queries.permute(1, 2, 0, 3).contiguous())
        keys, values = (part.transpose(0, 1).contiguous() for part in seen)
        mixed = BlockedAttention.apply(content, position, keys, values, table, bias, distances.causal)
        return mixed.permute(2, 0, 1, 3)

    def _mix_fused(
        self, queries: Tensor, seen: KeysValues, bias: Tensor | None, distances: Distances, table: Tensor
    ) -> Tensor:
        """Give the position term to torch's fused attention as its bias. Nothing is copied into another order."""
        rows, _, length, _ = queries.shape
        position = (queries + self.v.to(queries.dtype)).transpose(0, 1).flatten(1, 2)
        by_distance = torch.bmm(position, table).unflatten(1, (rows, length))
        return super()._mix(queries + self.u.to(queries.dtype), seen, distances.as_bias(by_distance, bias), None)

    def _with_biases(self, by_head: Tensor) -> tuple[Tensor, Tensor]:
        """Return q + u and q + v, for queries whose first dimension is the head."""
        return by_head + self.u[:, None].to(by_head.dtype), by_head + self.v[:, None].to(by_head.dtype)
