"""Embeddings and layers: the body of every model."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..text.subwords import PAD
from .embeddings import Embeddings
from .geometry import hiding, relative_distances, self_attention_bias
from .layer import Context, Layer, LayerCache
from .memory import Memory
from .shape import DropoutRates, StackShape


class Encoded(NamedTuple):
    states: Tensor  # [B, S, D]
    padding: Tensor  # [B, S]


class StackOutput(NamedTuple):
    states: Tensor  # [B, T, D]
    layer_inputs: list[Tensor]  # what a memory is made of
    alignment: Tensor | None  # the last layer's cross-attention, [B, T, S]


class DecodingCache:
    """The state of incremental decoding."""

    def __init__(self, layers: int) -> None:
        self.layers = [LayerCache() for _ in range(layers)]

    def __len__(self) -> int:
        """The number of tokens seen."""
        own = self.layers[0].own
        return 0 if own is None else own.keys.size(2)

    def reorder(self, order: Tensor) -> None:
        for layer in self.layers:
            layer.reorder(order)


class Stack(nn.Module):
    """`predicts` adds an output layer tied to the token table, and `source_width` adds cross-attention."""

    def __init__(
        self, shape: StackShape, rates: DropoutRates, causal: bool, predicts: bool, source_width: int | None = None
    ) -> None:
        super().__init__()
        self.shape = shape
        self.causal = causal
        self.embeddings = Embeddings(shape, rates.residual)
        self.layers = nn.ModuleList(Layer(shape, rates, source_width) for _ in range(shape.layers))
        self.final_norm = nn.LayerNorm(shape.embed_dim, shape.norm_eps) if shape.norm == "pre" else nn.Identity()
        self.output_bias = nn.Parameter(torch.zeros(shape.vocabulary_size)) if predicts else None

    def forward(
        self,
        tokens: Tensor,
        languages: Tensor,
        positions: Tensor | None = None,
        memory: Memory | None = None,
        source: Encoded | None = None,
        cache: DecodingCache | None = None,
        align: bool = False,
    ) -> StackOutput:
        """Run `tokens` [B, T], which follow whatever `memory` or `cache` holds. `positions` count from 0."""
        if memory is not None and (cache is not None or not self.shape.is_relative):
            raise ValueError("memory needs relative positions, and cannot be combined with a cache")
        past = len(cache) if cache is not None else 0 if memory is None else memory[0].size(1)
        x = self.embeddings(tokens, languages, positions, past)
        context = Context(
            bias=self_attention_bias(tokens == PAD, past, self.causal, x.dtype),
            distances=relative_distances(x, positions, past, self.causal) if self.shape.is_relative else None,
            source=None if source is None else source.states,
            source_bias=None if source is None else hiding(source.padding, x.dtype)[:, None, None],
        )
        inputs, alignment = [], None
        for index, layer in enumerate(self.layers):
            inputs.append(x)
            x, alignment = layer(
                x,
                context,
                LayerCache() if cache is None else cache.layers[index],
                None if memory is None else memory[index],
                align and index == len(self.layers) - 1,
            )
        return StackOutput(self.final_norm(x), inputs, alignment)

    def logits(self, states: Tensor, scored: Tensor | None = None) -> Tensor:
        """[B, T, vocabulary] or, given the mask `scored` [B, T], a row for each of its true places."""
        chosen = states if scored is None else states[scored]
        return functional.linear(chosen, self.embeddings.tokens.weight, self.output_bias)
