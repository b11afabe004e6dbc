"""The one layer class of the masked LM, the causal LM, the encoder and the decoder."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional

from .attention import Attention, KeysValues, RelativeAttention, linear
from .dropout import Dropout
from .geometry import Distances
from .shape import DropoutRates, StackShape


@dataclass(frozen=True)
class Context:
    """What all layers of one pass share."""

    bias: Tensor
    distances: Distances | None
    source: Tensor | None = None  # the encoder's states, [B, S, D]
    source_bias: Tensor | None = None


@dataclass
class LayerCache:
    """Keys and values from earlier steps of incremental decoding."""

    own: KeysValues | None = None
    source: KeysValues | None = None

    def reorder(self, order: Tensor) -> None:
        self.own = self.own and self.own.reordered(order)
        self.source = self.source and self.source.reordered(order)


class Layer(nn.Module):
    def __init__(self, shape: StackShape, rates: DropoutRates, source_width: int | None = None) -> None:
        super().__init__()
        width, heads = shape.embed_dim, shape.attention_heads
        self.pre_norm = shape.norm == "pre"
        self.dropout = Dropout(rates.residual)
        self.activation_dropout = Dropout(rates.activation)
        self.self_attention = (RelativeAttention if shape.is_relative else Attention)(width, heads, rates.attention)
        self.self_attention_norm = nn.LayerNorm(width, shape.norm_eps)
        if source_width is not None:
            self.cross_attention = Attention(width, heads, rates.attention, source_width)
            self.cross_attention_norm = nn.LayerNorm(width, shape.norm_eps)
        self.expand = linear(width, shape.ffn_embed_dim)
        self.contract = linear(shape.ffn_embed_dim, width)
        self.feed_forward_norm = nn.LayerNorm(width, shape.norm_eps)

    def forward(
        self, x: Tensor, context: Context, cache: LayerCache, memory: Tensor | None = None, align: bool = False
    ) -> tuple[Tensor, Tensor | None]:
        """Return the new states and, if `align`, the cross-attention weights. `memory` holds earlier inputs."""
        x = self._attend_to_self(x, context, cache, memory)
        alignment = None
        if context.source is not None:
            assert context.source_bias is not None
            queries = self._enter(x, self.cross_attention_norm)
            cache.source = cache.source or self.cross_attention.project(context.source)
            if align:
                alignment = self.cross_attention.weights(queries, cache.source, context.source_bias)
            update = self.cross_attention(queries, cache.source, context.source_bias)
            x = self._leave(x, update, self.cross_attention_norm)
        hidden = self.activation_dropout(functional.gelu(self.expand(self._enter(x, self.feed_forward_norm))))
        return self._leave(x, self.contract(hidden), self.feed_forward_norm), alignment

    def _attend_to_self(self, x: Tensor, context: Context, cache: LayerCache, memory: Tensor | None) -> Tensor:
        states = self._enter(x if memory is None else torch.cat([memory, x], dim=1), self.self_attention_norm)
        seen = self.self_attention.project(states)
        cache.own = seen if cache.own is None else cache.own.extended(seen)
        queries = states if memory is None else states[:, memory.size(1) :]
        update = self.self_attention(queries, cache.own, context.bias, context.distances)
        return self._leave(x, update, self.self_attention_norm)

    def _enter(self, x: Tensor, norm: nn.LayerNorm) -> Tensor:
        return norm(x) if self.pre_norm else x

    def _leave(self, x: Tensor, update: Tensor, norm: nn.LayerNorm) -> Tensor:
        x = x + self.dropout(update)
        return x if self.pre_norm else norm(x)
