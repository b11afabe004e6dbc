"""The one layer class of the masked LM, the causal LM, the encoder and the decoder."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..storage.shape import DropoutRates, StackShape
from .attention import Attention, Distances, KeysValues, RelativeAttention
from .kernels.operations import Dropout, linear
from .kernels.packing import Packing


class PackedSource(NamedTuple):
    """The encoder's output, as cross-attention reads it."""

    states: Tensor  # [N, D]
    packing: Packing
    bias: Tensor


@dataclass(frozen=True)
class AttentionContext:
    """What all the layers of one pass share: the packing of keys and queries, the mask, distances and source."""

    keys: Packing
    queries: Packing
    bias: Tensor | None
    distances: Distances | None
    source: PackedSource | None = None
    query_rows: Tensor | None = None  # which inputs get an output, if not all

    def narrowed(self, wanted: Tensor) -> "AttentionContext":
        """Return the context of a last layer that computes only the tokens in the mask `wanted` [B, T]."""
        wanted_first = wanted.to(torch.uint8).argsort(dim=1, descending=True, stable=True)
        columns = wanted_first[:, : int(wanted.sum(dim=1).max())]
        source = self.source
        if source is not None and source.bias.size(2) > 1:  # each query has its own
            source = source._replace(bias=source.bias.take_along_dim(columns[:, None, :, None], dim=2))
        return replace(
            self,
            source=source,
            queries=Packing(columns.shape, wanted.gather(1, columns), exact=True),
            bias=None if self.bias is None else self.bias.take_along_dim(columns[:, None, :, None], dim=2),
            distances=self.distances and self.distances.of_queries(columns, wanted.size(1)),
            query_rows=self.keys.pack(wanted).nonzero()[:, 0],
        )


@dataclass
class LayerCache:
    """Keys and values from earlier steps of incremental decoding."""

    own: KeysValues | None = None
    source: KeysValues | None = None

    def reorder(self, order: Tensor) -> None:
        """Keep the rows of the batch that `order` lists, as beam search asks."""
        self.own = self.own and self.own.reordered(order)
        self.source = self.source and self.source.reordered(order)


class Layer(nn.Module):
    """A Transformer layer: self-attention, cross-attention if it has a `source_width`, and a feed-forward block."""

    def __init__(self, shape: StackShape, rates: DropoutRates, source_width: int | None = None) -> None:
        super().__init__()
        width, heads = shape.embed_dim, shape.attention_heads
        self.pre_norm = shape.norm == "pre"
        self.dropout = Dropout(rates.residual)
        self.activation_dropout = Dropout(rates.activation)
        attention_class = RelativeAttention if shape.is_relative else Attention
        self.self_attention = attention_class(width, heads, rates.attention)
        self.self_attention_norm = nn.LayerNorm(width, shape.norm_eps)
        if source_width is not None:
            self.cross_attention = Attention(width, heads, rates.attention, source_width)
            self.cross_attention_norm = nn.LayerNorm(width, shape.norm_eps)
        self.expand = linear(width, shape.ffn_embed_dim)
        self.expand.widens = False  # its result goes straight into another product
        self.contract = linear(shape.ffn_embed_dim, width)
        self.feed_forward_norm = nn.LayerNorm(width, shape.norm_eps)

    def forward(
        self,
        x: Tensor,
        context: AttentionContext,
        cache: LayerCache | None,
        memory: Tensor | None = None,
        align: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """Return the new states [N, D] and, if `align`, the cross-attention weights.

        `cache` is read and extended in incremental decoding. `memory` holds this layer's inputs for earlier tokens.
        """
        cache = cache or LayerCache()
        x = self._attend_to_self(x, context, cache, memory)
        alignment, source = None, context.source
        if source is not None:
            queries = self.norm_before(x, self.cross_attention_norm)
            cache.source = cache.source or self.cross_attention.project(source.states, source.packing)
            if align:
                alignment = self.cross_attention.weights(queries, context.queries, cache.source, source.bias)
            update = self.cross_attention(queries, context.queries, cache.source, source.bias)
            x = self._add(x, update, self.cross_attention_norm)
        hidden = functional.gelu(self.expand(self.norm_before(x, self.feed_forward_norm)))
        hidden = self.activation_dropout(hidden)
        return self._add(x, self.contract(hidden), self.feed_forward_norm), alignment

    def _attend_to_self(self, x: Tensor, context: AttentionContext, cache: LayerCache, memory: Tensor | None) -> Tensor:
        if memory is not None:
            remembered = self.norm_before(memory.flatten(0, 1).to(x.dtype), self.self_attention_norm)
            cache.own = self.self_attention.project(remembered, Packing(memory.shape[:2]))
        states = self.norm_before(x, self.self_attention_norm)
        seen = self.self_attention.project(states, context.keys)
        cache.own = seen if cache.own is None else cache.own.extended(seen)
        if context.query_rows is not None:
            x, states = x.index_select(0, context.query_rows), states.index_select(0, context.query_rows)
        update = self.self_attention(states, context.queries, cache.own, context.bias, context.distances)
        return self._add(x, update, self.self_attention_norm)

    def norm_before(self, x: Tensor, norm: nn.LayerNorm) -> Tensor:
        """Return a block's input, which is normalised if the norm comes first."""
        return norm(x) if self.pre_norm else x

    def norm_after(self, x: Tensor, norm: nn.LayerNorm) -> Tensor:
        """Return the sum of a block's input and output, which is normalised if the norm comes last."""
        return x if self.pre_norm else norm(x)

    def _add(self, x: Tensor, update: Tensor, norm: nn.LayerNorm) -> Tensor:
        return self.norm_after(self.dropout(update, x), norm)
