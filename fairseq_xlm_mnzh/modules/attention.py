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
