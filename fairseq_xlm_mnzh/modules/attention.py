"""Multi-head attention, plain and with Transformer-XL's relative positions."""

from contextlib import nullcontext
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.attention import SDPBackend, sdpa_kernel

from .blocked_attention import BLOCK_QUERIES, BlockedAttention
from .geometry import Distances
from .linear import linear, mark_as_matrix
from .packing import Packing

# cuDNN's kernel is left out, because it is compiled anew for each length of sentence.
_KERNELS = [SDPBackend.FLASH_ATTENTION, SDPBackend.EFFICIENT_ATTENTION, SDPBackend.MATH]


class KeysValues(NamedTuple):
    keys: Tensor  # [B, H, S, D / H]
    values: Tensor

    def extended(self, later: "KeysValues") -> "KeysValues":
        return KeysValues(torch.cat([self.keys, later.keys], 2), torch.cat([self.values, later.values], 2))

    def reordered(self, order: Tensor) -> "KeysValues":
        return KeysValues(self.keys.index_select(0, order), self.values.index_select(0, order))


class Attention(nn.Module):
    """Attention with no position term. Keys and values are projected apart, so that they can be cached."""

    def __init__(self, width: int, heads: int, dropout: float, key_width: int | None = None) -> None:
        super().__init__()
        self.heads = heads
        self.dropout = dropout
        self.scale = (width // heads) ** -0.5
        self.query = linear(width, width, gain=0.5**0.5)
        self.key_value = linear(key_width or width, 2 * width)
        self.output = linear(width, width)

    def project(self, states: Tensor, packing: Packing) -> KeysValues:
        both = packing.unpack(self.key_value(states)).unflatten(2, (2, self.heads, -1))
        return KeysValues(*(half.transpose(1, 2) for half in both.unbind(2)))

    def forward(
        self, x: Tensor, packing: Packing, seen: KeysValues, bias: Tensor | None, distances: Distances | None = None
    ) -> Tensor:
        """`x` is [N, D], and so is the result."""
        mixed = self._mix(self._queries(x, packing), seen, bias, distances)
        return self.output(packing.pack(mixed.transpose(1, 2).flatten(2)))

    def weights(self, x: Tensor, packing: Packing, seen: KeysValues, bias: Tensor) -> Tensor:
        """[B, T, S]: the mean over heads, for word alignments."""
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
    """score(i, j) = ((q_i + u)·k_j + (q_i + v)·W_R r(i - j)) / √(D / H)"""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        self.w_r = nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, width)))
        mark_as_matrix(self.w_r)
        self.u = nn.Parameter(torch.zeros(heads, 1, width // heads))
        self.v = nn.Parameter(torch.zeros(heads, 1, width // heads))

    def position_keys(self, sinusoids: Tensor) -> Tensor:
        """[H, D / H, distances], scaled."""
        return (self.w_r @ sinusoids.T * self.scale).unflatten(0, (self.heads, -1))

    def _mix(self, queries: Tensor, seen: KeysValues, bias: Tensor | None, distances: Distances | None) -> Tensor:
        assert distances is not None
        table, dropout = self.position_keys(distances.sinusoids), self.dropout if self.training else 0.0
        if not queries.is_cpu:
            return self._mix_fused(queries, seen, bias, distances, table)
        if queries.size(2) > BLOCK_QUERIES and distances.rows is None and not dropout:
            by_step = queries.permute(1, 2, 0, 3).contiguous()
            keys, values = (part.transpose(0, 1).contiguous() for part in seen)
            mixed = BlockedAttention.apply(*self._with_biases(by_step), keys, values, table, bias, distances.causal)
            return mixed.permute(2, 0, 1, 3)

        # Heads go first, so that one product serves each head's whole batch.
        content, position = self._with_biases(queries.transpose(0, 1).contiguous())
        scores = distances.by_key((position.flatten(1, 2) @ table).unflatten(1, position.shape[1:3]))
        if bias is not None:
            scores = scores + bias.transpose(0, 1)
        # torch's CPU kernel has no gradient for a bias, and its stand-in makes several needless passes.
        keys, values = (part.transpose(0, 1).flatten(0, 1) for part in (seen.keys.mT, seen.values))
        scores = torch.baddbmm(scores.flatten(0, 1), content.flatten(0, 1), keys, alpha=self.scale)
        return (functional.dropout(scores.softmax(dim=2), dropout) @ values).view(content.shape).transpose(0, 1)

    def _mix_fused(
        self, queries: Tensor, seen: KeysValues, bias: Tensor | None, distances: Distances, table: Tensor
    ) -> Tensor:
        """Give the position term to torch's fused attention as its bias. Nothing is copied into another order."""
        rows, _, length, _ = queries.shape
        position = (queries + self.v.to(queries.dtype)).transpose(0, 1).flatten(1, 2)
        by_distance = torch.bmm(position, table).unflatten(1, (rows, length))
        return super()._mix(queries + self.u.to(queries.dtype), seen, distances.as_bias(by_distance, bias), None)

    def _with_biases(self, by_head: Tensor) -> tuple[Tensor, Tensor]:
        return by_head + self.u[:, None].to(by_head.dtype), by_head + self.v[:, None].to(by_head.dtype)
