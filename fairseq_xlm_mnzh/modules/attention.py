"""Multi-head attention, plain and with Transformer-XL's relative positions."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from .geometry import Distances


class KeysValues(NamedTuple):
    keys: Tensor  # [B, H, S, D / H]
    values: Tensor

    def extended(self, later: "KeysValues") -> "KeysValues":
        return KeysValues(torch.cat([self.keys, later.keys], 2), torch.cat([self.values, later.values], 2))

    def reordered(self, order: Tensor) -> "KeysValues":
        return KeysValues(self.keys.index_select(0, order), self.values.index_select(0, order))


def linear(inputs: int, outputs: int, gain: float = 1.0) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    return layer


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

    def project(self, states: Tensor) -> KeysValues:
        return KeysValues(*map(self._split_heads, self.key_value(states).chunk(2, dim=-1)))

    def forward(self, x: Tensor, seen: KeysValues, bias: Tensor, distances: Distances | None = None) -> Tensor:
        queries, bias = self._with_positions(self._split_heads(self.query(x)), bias, distances)
        mixed = functional.scaled_dot_product_attention(
            queries, *seen, attn_mask=bias.to(queries.dtype), dropout_p=self.dropout if self.training else 0.0
        )
        return self.output(mixed.transpose(1, 2).flatten(2))

    def weights(self, x: Tensor, seen: KeysValues, bias: Tensor) -> Tensor:
        """[B, T, S]: the mean over heads, for word alignments."""
        scores = self._split_heads(self.query(x)) @ seen.keys.transpose(2, 3) * self.scale + bias
        return scores.float().softmax(dim=-1).mean(dim=1)

    def _with_positions(self, queries: Tensor, bias: Tensor, distances: Distances | None) -> tuple[Tensor, Tensor]:
        return queries, bias

    def _split_heads(self, x: Tensor) -> Tensor:
        return x.unflatten(2, (self.heads, -1)).transpose(1, 2)


class RelativeAttention(Attention):
    """score(i, j) = ((q_i + u)·k_j + (q_i + v)·W_R r(i - j)) / √(D / H)"""

    def __init__(self, width: int, heads: int, dropout: float) -> None:
        super().__init__(width, heads, dropout)
        self.w_r = nn.Parameter(nn.init.xavier_uniform_(torch.empty(width, width)))
        self.u = nn.Parameter(torch.zeros(heads, 1, width // heads))
        self.v = nn.Parameter(torch.zeros(heads, 1, width // heads))

    def _with_positions(self, queries: Tensor, bias: Tensor, distances: Distances | None) -> tuple[Tensor, Tensor]:
        assert distances is not None
        table = functional.linear(distances.sinusoids, self.w_r) * self.scale
        table = table.unflatten(1, (self.heads, -1))  # [N, H, D / H]
        by_distance = torch.einsum("bhtd,nhd->bhtn", queries + self.v.to(queries.dtype), table)
        by_key = by_distance.gather(3, distances.rows.expand(*queries.shape[:3], -1))
        return queries + self.u.to(queries.dtype), by_key + bias
