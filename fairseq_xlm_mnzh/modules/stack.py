"""Embeddings and layers: the body of every model."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from ..storage.shape import DropoutRates, StackShape
from ..text.tokenising.subwords import BOS, PAD
from .embeddings import Embeddings
from .frozen import FrozenStates
from .geometry import hiding, relative_distances, self_attention_bias
from .layer import Context, Layer, LayerCache, Source
from .linear import Linear, linear
from .memory import Memory, remember
from .output import Losses, Objective, output_losses
from .packing import Packing, chosen_rows


class Encoded(NamedTuple):
    states: Tensor  # [B, S, D]
    padding: Tensor  # [B, S]


class StackOutput(NamedTuple):
    states: Tensor  # [B, T, D] or, if some places were `wanted`, a row for each
    alignment: Tensor | None  # the last layer's cross-attention, [B, T, S]
    packed_inputs: list[Tensor]
    packing: Packing
    padding: Tensor

    def remembered(self, earlier: Memory | None, length: int) -> Memory | None:
        """The memory of `length` tokens after this pass."""
        if length == 0:
            return None
        layers = [self.packing.unpack(states.detach()) for states in self.packed_inputs]
        return remember(earlier, Memory(layers, self.padding), length)


class DecodingCache:
    """The state of incremental decoding."""

    def __init__(self, layers: int) -> None:
        self.layers = [LayerCache() for _ in range(layers)]
        self.steps = 0

    def __len__(self) -> int:
        """The number of tokens seen, with those of any memory."""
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
        self.recomputes = False  # keep only each layer's input for the backward pass
        self.embeddings = Embeddings(shape, rates.residual)
        self.layers = nn.ModuleList(Layer(shape, rates, source_width) for _ in range(shape.layers))
        self.final_norm = nn.LayerNorm(shape.embed_dim, shape.norm_eps) if shape.norm == "pre" else nn.Identity()
        self.output_bias = nn.Parameter(torch.zeros(shape.vocabulary_size)) if predicts else None
        self.output_hidden = nn.Sequential()
        if predicts and shape.imported:
            width = shape.embed_dim
            self.output_hidden = nn.Sequential(linear(width, width), nn.GELU(), nn.LayerNorm(width, shape.norm_eps))
        self._in_bf16 = False
        self._frozen_layers = 0
        self._frozen_states: FrozenStates | None = None

    def freeze(self, layers: int, keeps_states: bool) -> None:
        """The embeddings and the first `layers` get no dropout and no gradient."""
        self._frozen_layers, self._frozen_states = layers, FrozenStates() if keeps_states else None
        for module in (self.embeddings, *self.layers[:layers]):
            module.requires_grad_(False)
        self.train(self.training)

    def train_in_bf16(self) -> None:
        self._in_bf16 = True
        for module in self.layers.modules():
            if isinstance(module, Linear):
                module.in_bf16 = True

    def train(self, mode: bool = True) -> "Stack":
        super().train(mode)
        for module in (self.embeddings, *self.layers[: self._frozen_layers]) if self._frozen_layers else ():
            module.eval()
        return self

    def forward(
        self,
        tokens: Tensor,
        languages: Tensor,
        positions: Tensor | None = None,
        memory: Memory | None = None,
        source: Encoded | None = None,
        cache: DecodingCache | None = None,
        align: bool = False,
        wanted: Tensor | None = None,
    ) -> StackOutput:
        """Run `tokens` [B, T], which follow whatever `memory` or `cache` holds. `positions` count from 0.

        `wanted` is a mask [B, T] of the tokens whose states are needed. It is best kept on the host.
        """
        if not self.shape.imported:
            return self.run(tokens, languages, positions, memory, source, cache, align, wanted)
        languages = languages if languages.size(1) == 1 else torch.cat([languages[:, :1], languages], dim=1)
        positions = None if positions is None else functional.pad(positions + 1, (1, 0))
        wanted = None if wanted is None else functional.pad(wanted, (1, 0))
        output = self.run(functional.pad(tokens, (1, 0), value=BOS), languages, positions, wanted=wanted)
        return output if wanted is not None else output._replace(states=output.states[:, 1:])

    def run(
        self,
        tokens: Tensor,
        languages: Tensor,
        positions: Tensor | None = None,
        memory: Memory | None = None,
        source: Encoded | None = None,
        cache: DecodingCache | None = None,
        align: bool = False,
        wanted: Tensor | None = None,
        depth: int | None = None,
    ) -> StackOutput:
        """The same, on the tokens just as they are. With a `depth`, the states are that layer's inputs."""
        if memory is not None and not self.shape.is_relative:
            raise ValueError("memory needs relative positions")
        past, memory_padding = (0, None) if memory is None else (memory.padding.size(1), memory.padding)
        if cache is not None and len(cache):  # it has taken in the memory
            past, memory = len(cache), None
        padding, first = tokens == PAD, 0
        if self._frozen_states is None or depth is not None:
            x = self.embeddings(tokens, languages, positions, past)
        else:
            first = self._frozen_layers
            x = self._frozen_states(tokens, int(languages), lambda rows: self.run(rows, languages, depth=first).states)
        packing = Packing(tokens.shape, ~padding if cache is None else None)
        contexts = [
            Context(
                keys=packing,
                queries=packing,
                bias=self_attention_bias(padding, past, self.causal, x.dtype, memory_padding),
                distances=relative_distances(x, positions, past, self.causal) if self.shape.is_relative else None,
                source=source and _as_source(source, x.dtype),
            )
        ] * len(self.layers)
        x = packing.pack(x)
        has_layers_to_narrow = x.is_cpu and first < len(self.layers)
        is_narrowed = wanted is not None and has_layers_to_narrow and 0 < 2 * int(wanted.sum()) < len(x)
        if wanted is not None and is_narrowed:
            contexts[-1] = contexts[-1].narrowed(wanted)
        inputs, alignment = [], None
        for index in range(len(self.layers))[first:depth]:
            layer, context = self.layers[index], contexts[index]
            inputs.append(x)
            run = partial(checkpoint, layer, use_reentrant=False) if self.recomputes and x.requires_grad else layer
            x, alignment = run(
                x,
                context,
                None if cache is None else cache.layers[index],
                None if memory is None else memory.layers[index],
                align and index == len(self.layers) - 1,
            )
        x = self.final_norm(x) if depth is None else x
        if wanted is None:
            x = packing.unpack(x)
            if not x.is_cpu:  # a CPU has left the padding out, and unpacked zeros in its place
                x = x.masked_fill(padding[:, :, None], 0)
        elif not is_narrowed:
            x = chosen_rows(x, packing.pack(wanted))
        return StackOutput(x, alignment, inputs, packing, padding)

    def logits(self, states: Tensor) -> Tensor:
        return functional.linear(self.output_hidden(states), self.embeddings.tokens.weight, self.output_bias)

    def losses(self, states: Tensor, target: Tensor, objective: Objective) -> Losses:
        assert self.output_bias is not None
        objective = objective._replace(in_bf16=self._in_bf16 and self.training)
        return output_losses(
            self.output_hidden(states), self.embeddings.tokens.weight, self.output_bias, target, objective
        )


def _as_source(encoded: Encoded, dtype: torch.dtype) -> Source:
    packing = Packing(encoded.padding.shape, ~encoded.padding)
    return Source(packing.pack(encoded.states), packing, hiding(encoded.padding[:, None, None], dtype))
