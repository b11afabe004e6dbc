"""Runs a decoder one step at a time, for n sentences with K hypotheses each.

A sentence's hypotheses are the queries of one attention, so they share the encoder's keys. They share their own too:
every key stays where it was written, and a mask says which are each hypothesis's ancestors. Nothing is reordered.
"""

import math
from collections.abc import Sequence
from typing import cast

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ..modules.attention import RelativeAttention, mask_to_bias, sinusoids
from ..modules.kernels.int8 import Int8Linear
from ..modules.kernels.operations import FixedLinear
from ..modules.kernels.packing import Packing
from ..modules.layer import Layer
from ..modules.memory import Memory
from ..modules.stack import Encoded, Stack
from ..modules.tensors import to_device

_FIRST_CAPACITY = 24  # steps; it doubles when they run out
_LEAST_KEYS = 16  # a softmax over fewer than one vector's worth is several times slower


class _KeyValueCache:
    """The keys and values of one attention in every layer, for n sentences.

    Keys lie transposed, which makes their products four times faster. All layers share one tensor, so that dropping
    finished sentences is one indexed copy.
    """

    def __init__(self, first: Sequence[Tensor], capacity: int = 0) -> None:
        """Start from a tensor [n, keys, 2, H, D / H] for each layer, with room for `capacity` more keys."""
        sentences, count, _, heads, size = first[0].shape
        room = max(count + capacity, _LEAST_KEYS)
        self._keys = first[0].new_empty(len(first), sentences, heads, size, room)
        self._values = first[0].new_empty(len(first), sentences, heads, room, size)
        self._keys[..., count:_LEAST_KEYS] = 0
        self._values[..., count:_LEAST_KEYS, :] = 0
        self._count = count
        if count:
            for layer, own in enumerate(first):
                self.write_latest(layer, own)

    def extend(self, count: int) -> None:
        """Make room in every layer for `count` more keys, which `write_latest` then fills."""
        self._count += count
        if self._count > self._keys.size(4):
            self._keys = functional.pad(self._keys, (0, self._count))
            self._values = functional.pad(self._values, (0, 0, 0, self._count))

    def write_latest(self, layer: int, new: Tensor) -> None:
        """Write a layer's newest keys and values, [n, keys, 2, H, D / H]."""
        latest = slice(self._count - new.size(1), self._count)
        self._keys[layer, ..., latest] = new[:, :, 0].permute(0, 2, 3, 1)
        self._values[layer, :, :, latest] = new[:, :, 1].transpose(1, 2)

    def keep(self, sentences: int, indices: Tensor, origins: Tensor) -> None:
        """Keep the first `sentences`, after moving those at `origins` into the `indices` of finished ones."""
        if len(indices):
            for used in (self._keys[..., : self._count], self._values[..., : self._count, :]):
                used[:, indices] = used[:, origins]
        self._keys, self._values = self._keys[:, :sentences], self._values[:, :sentences]

    def attend(self, layer: int, queries: Tensor, bias: Tensor) -> Tensor:
        """Return [n × K, D], from `queries` [n, K, H, D / H] and a `bias` [n × H, K or 1, keys] that is `_widened`."""
        sentences, beam, heads, size = queries.shape
        keys = self._keys[layer, ..., : bias.size(2)].flatten(0, 1)
        values = self._values[layer, :, :, : bias.size(2)].flatten(0, 1)
        scores = torch.baddbmm(bias, queries.transpose(1, 2).flatten(0, 1), keys, alpha=size**-0.5)
        mixed = torch.bmm(scores.softmax(dim=2), values)
        return mixed.view(sentences, heads, beam, size).transpose(1, 2).reshape(sentences * beam, -1)


def _widened(bias: Tensor) -> Tensor:
    """Pad a bias to at least `_LEAST_KEYS` keys, and hide the added ones."""
    missing = _LEAST_KEYS - bias.size(-1)
    return functional.pad(bias, (0, missing), value=-torch.inf) if missing > 0 else bias


class _StepLayer:
    """A decoder layer's weights, laid out for single steps."""

    def __init__(self, layer: Layer, linear_class: type[FixedLinear] | type[Int8Linear]) -> None:
        def fixed(linear: nn.Linear) -> FixedLinear | Int8Linear:
            return linear_class(linear.weight, linear.bias)

        self.layer = layer
        own, cross = layer.self_attention, layer.cross_attention
        self.relative = own if isinstance(own, RelativeAttention) else None
        # One product gives the queries, with u already added, and the keys and the values.
        query_bias = own.query.bias if self.relative is None else own.query.bias + self.relative.u.flatten()
        self.own_input = linear_class(
            torch.cat([own.query.weight, own.key_value.weight]), torch.cat([query_bias, own.key_value.bias])
        )
        self.own_output = fixed(own.output)
        self.cross_query = fixed(cross.query)
        self.cross_input = fixed(cross.key_value)
        self.cross_output = fixed(cross.output)
        self.expand = fixed(layer.expand)
        self.contract = fixed(layer.contract)
        self._positions = torch.empty(0, 0)  # for each distance: its key, and then (v - u) times that key

    def project(self, x: Tensor) -> Tensor:
        """Return the queries, keys and values side by side, for inputs [n, any, D]."""
        if not x.numel():
            return x.repeat(1, 1, 3)
        states = self.layer.norm_before(x.flatten(0, 1), self.layer.self_attention_norm)
        return self.own_input(states).unflatten(0, x.shape[:2])

    def position_scores(self, queries: Tensor, distances: Tensor, farthest: int) -> Tensor:
        """Return the position term [n, H, K, keys] of `queries` [n, K, H, D / H], to which u has been added.

        `distances` has that of each key, and none is above `farthest`.
        """
        assert self.relative is not None
        if farthest >= self._positions.size(-1):
            table = sinusoids(
                torch.arange(2 * farthest + _FIRST_CAPACITY, device=queries.device), len(self.relative.w_r)
            )
            keys = self.relative.position_keys(table.to(queries.dtype))
            self._positions = torch.cat([keys, (self.relative.v - self.relative.u) @ keys], dim=1)
        table = self._positions.gather(2, distances.expand(*self._positions.shape[:2], -1))
        scores = torch.baddbmm(table[:, -1:], queries.flatten(0, 1).transpose(0, 1), table[:, :-1])
        return scores.unflatten(1, queries.shape[:2]).transpose(0, 1)


class StepDecoder:
    """A decoder's weights, prepared once for any number of batches. They must not change meanwhile."""

    def __init__(self, stack: Stack, int8: bool) -> None:
        self.stack = stack
        self.linear_class = Int8Linear if int8 else FixedLinear
        self.layers = [_StepLayer(cast(Layer, layer), self.linear_class) for layer in stack.layers]


class DecodingState:
    """One decoder's progress through a batch: its cached keys and values, and each hypothesis's ancestry."""

    def __init__(self, decoder: StepDecoder, source: Encoded, language: int, beam: int, memory: Memory | None) -> None:
        self._decoder = decoder
        states, shape = source.states, decoder.stack.shape
        self._head_shape = (shape.attention_heads, shape.embed_dim // shape.attention_heads)
        self._language = torch.full((1, 1), language, device=states.device)
        self._step = 0
        packing = Packing(source.padding.shape, ~source.padding)
        packed = packing.pack(states)
        self._source = _KeyValueCache(
            [self._by_head(packing.unpack(layer.cross_input(packed))) for layer in decoder.layers]
        )
        self._source_bias = _widened(mask_to_bias(source.padding, states.dtype))[:, None, None]
        self._guide = source.guide
        if memory is None:
            nothing = states.new_empty(len(states), 0, shape.embed_dim)
            memory = Memory([nothing] * shape.layers, source.padding[:, :0])
        remembered = [
            self._by_head(layer.project(inputs))[:, :, 1:]
            for layer, inputs in zip(decoder.layers, memory.layers, strict=True)
        ]
        self._own = _KeyValueCache(remembered, _FIRST_CAPACITY * beam)
        self._itself = mask_to_bias(~torch.eye(beam, dtype=torch.bool, device=states.device), states.dtype)
        # After the memory's keys, the first step adds one, for its one hypothesis. Each later step adds K.
        self._ancestry = functional.pad(mask_to_bias(memory.padding, states.dtype), (0, 1))[
            :, None
        ]  # a bias, [n, K, keys]
        self._remembered = memory.padding.size(1)
        self._distances = torch.arange(self._remembered, -1, -1, device=states.device)

    def _by_head(self, projected: Tensor) -> Tensor:
        return projected.unflatten(2, (projected.size(2) // math.prod(self._head_shape), *self._head_shape))

    def step(self, tokens: Tensor) -> Tensor:
        """Feed in each hypothesis's latest token, [n, K], and return the decoder's new states, [n × K, D]."""
        stack, heads = self._decoder.stack, self._head_shape[0]
        source_bias = self._source_bias.expand(-1, heads, -1, -1)
        if self._guide is not None:
            self._guide = self._guide.after_step(tokens, stack.embeddings.tokens.weight)
            source_bias = source_bias + _widened(self._guide.attention_bias(heads).to(source_bias.dtype))
        source_bias = source_bias.flatten(0, 1)
        ancestry = _widened(self._ancestry)[:, None].expand(-1, heads, -1, -1)
        distances = functional.pad(self._distances, (0, ancestry.size(3) - len(self._distances)))
        x = stack.embeddings(tokens.view(-1, 1), self._language, torch.zeros_like(self._language), self._step)[:, 0]
        self._own.extend(tokens.size(1))
        for index, step_layer in enumerate(self._decoder.layers):
            layer = step_layer.layer
            projected = self._by_head(step_layer.project(x.unflatten(0, tokens.shape)))
            self._own.write_latest(index, projected[:, :, 1:])
            queries, bias = projected[:, :, 0], ancestry
            if step_layer.relative is not None:
                by_position = step_layer.position_scores(queries, distances, self._remembered + self._step)
                bias = torch.add(bias, by_position, out=bias.new_empty(bias.shape))
            mixed = self._own.attend(index, queries, bias.flatten(0, 1))
            x = layer.norm_after(step_layer.own_output(mixed).add_(x), layer.self_attention_norm)
            queries = step_layer.cross_query(layer.norm_before(x, layer.cross_attention_norm))
            mixed = self._source.attend(index, queries.view(*tokens.shape, *self._head_shape), source_bias)
            x = layer.norm_after(step_layer.cross_output(mixed).add_(x), layer.cross_attention_norm)
            hidden = functional.gelu(step_layer.expand(layer.norm_before(x, layer.feed_forward_norm)))
            x = layer.norm_after(step_layer.contract(hidden).add_(x), layer.feed_forward_norm)
        self._step += 1
        return stack.final_norm(x)

    def ending_penalty(self) -> Tensor | None:
        """Return what each hypothesis pays for ending now, [n, K], if the encoder supplied a guide."""
        return None if self._guide is None else self._guide.ending_penalty(self._step - 1)

    def keep(self, sentences: np.ndarray) -> None:
        """Go on with these `sentences` alone. Each keeps its row, or comes from beyond the last row."""
        moved = np.flatnonzero(sentences != np.arange(len(sentences)))
        indices = to_device(np.concatenate([sentences, moved, sentences[moved]]), self._ancestry.device)
        kept, positions, origins = indices.split([len(sentences), len(moved), len(moved)])
        for cache in (self._own, self._source):
            cache.keep(len(sentences), positions, origins)
        self._source_bias = self._source_bias.index_select(0, kept)
        self._ancestry = self._ancestry.index_select(0, kept)
        if self._guide is not None:
            self._guide = self._guide.rows(kept)

    def branch(self, parents: Tensor) -> None:
        """Start the next hypotheses. `parents` [n, K] says which hypothesis each one continues."""
        inherited = self._ancestry.gather(1, parents[:, :, None].expand(-1, -1, self._ancestry.size(2)))
        self._ancestry = torch.cat([inherited, self._itself.expand(len(parents), -1, -1)], dim=2)
        if self._guide is not None:
            self._guide = self._guide.columns(parents)
        self._distances = functional.pad(self._distances + 1, (0, len(self._itself)))
