"""The decoder, one step at a time, for n sentences with K hypotheses each.

A sentence's hypotheses are the queries of one attention, so they share the encoder's keys. They share their own too:
every key stays where it was written, and a mask says which are each hypothesis's ancestors. Nothing is reordered.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..modules.attention import RelativeAttention
from ..modules.geometry import hiding, sinusoids
from ..modules.layer import Layer
from ..modules.packing import Packing
from ..modules.stack import Encoded, Stack
from .products import Int8Product, Product

_FIRST_CAPACITY = 32  # steps; it doubles when they run out


class _StepLayer:
    def __init__(self, layer: Layer, product: type[Product] | type[Int8Product]) -> None:
        self.layer = layer
        own, cross = layer.self_attention, layer.cross_attention
        self.relative = own if isinstance(own, RelativeAttention) else None
        query_bias = own.query.bias + (self.relative.u.flatten() if self.relative else 0)
        self.own_input = product(
            torch.cat([own.query.weight, own.key_value.weight]), torch.cat([query_bias, own.key_value.bias])
        )
        linears: list[nn.Linear] = [
            own.output,
            cross.query,
            cross.key_value,
            cross.output,
            layer.expand,
            layer.contract,
        ]
        self.own_output, self.cross_query, self.cross_input, self.cross_output, self.expand, self.contract = (
            product(linear.weight, linear.bias) for linear in linears
        )
        self._position_keys = self._position_bias = torch.empty(0, 0, 0)

    def position_scores(self, queries: Tensor, steps: int) -> Tensor:
        """[n, H, K, steps], for `queries` [n, K, H, D / H] to which u has been added."""
        assert self.relative is not None
        if steps > self._position_keys.size(2):
            distances = torch.arange(max(2 * steps, _FIRST_CAPACITY), device=queries.device).flip(0)
            table = sinusoids(distances, len(self.relative.w_r)).to(queries.dtype)
            self._position_keys = self.relative.position_keys(table)
            self._position_bias = (self.relative.v - self.relative.u) @ self._position_keys
        by_head = queries.flatten(0, 1).transpose(0, 1)
        scores = torch.baddbmm(self._position_bias[..., -steps:], by_head, self._position_keys[..., -steps:])
        return scores.unflatten(1, queries.shape[:2]).transpose(0, 1)


class StepDecoder:
    """A decoder's weights, prepared once for any number of batches. They must not change meanwhile."""

    def __init__(self, stack: Stack, int8: bool) -> None:
        self.stack = stack
        self.product = Int8Product if int8 else Product
        self.layers = [_StepLayer(layer, self.product) for layer in stack.layers]


class Steps:
    """The state of one batch."""

    def __init__(self, decoder: StepDecoder, source: Encoded, language: int, beam: int) -> None:
        self._decoder = decoder
        states, shape = source.states, decoder.stack.shape
        self._head_shape = (shape.attention_heads, shape.embed_dim // shape.attention_heads)
        self._language = torch.full((1, 1), language, device=states.device)
        self._step = 0
        packing = Packing(source.padding.shape, ~source.padding)
        packed = packing.pack(states)
        # Both hold [n, keys, 2, H, D / H] for each layer.
        self._source = [
            packing.unpack(layer.cross_input(packed)).unflatten(2, (2, *self._head_shape)) for layer in decoder.layers
        ]
        self._own = [states.new_empty(len(states), _FIRST_CAPACITY * beam, 2, *self._head_shape) for _ in self._source]
        self._source_bias = hiding(source.padding, states.dtype)[:, None, None]
        self._itself = hiding(~torch.eye(beam, dtype=torch.bool, device=states.device), states.dtype)
        # [n, K, keys]. The first step has one hypothesis and one key; each later step adds K keys.
        self._ancestry = states.new_zeros(len(states), 1, 1)

    def states(self, tokens: Tensor) -> Tensor:
        """[n × K, D], after each hypothesis's latest token, [n, K]."""
        stack, keys = self._decoder.stack, self._ancestry.size(2)
        if keys > self._own[0].size(1):
            self._own = [torch.cat([own, torch.empty_like(own)], dim=1) for own in self._own]
        x = stack.embeddings(tokens.view(-1, 1), self._language, torch.zeros_like(self._language), self._step)[:, 0]
        for step_layer, own, source in zip(self._decoder.layers, self._own, self._source, strict=True):
            layer = step_layer.layer
            projected = step_layer.own_input(layer.enter(x, layer.self_attention_norm))
            projected = projected.view(*tokens.shape, 3, *self._head_shape)
            own[:, keys - tokens.size(1) : keys] = projected[:, :, 1:]
            mixed = _attend(projected[:, :, 0], own[:, :keys], self._own_bias(step_layer, projected[:, :, 0]))
            x = layer.leave(step_layer.own_output(mixed).add_(x), layer.self_attention_norm)
            queries = step_layer.cross_query(layer.enter(x, layer.cross_attention_norm))
            mixed = _attend(queries.view(*tokens.shape, *self._head_shape), source, self._source_bias)
            x = layer.leave(step_layer.cross_output(mixed).add_(x), layer.cross_attention_norm)
            hidden = functional.gelu(step_layer.expand(layer.enter(x, layer.feed_forward_norm)))
            x = layer.leave(step_layer.contract(hidden).add_(x), layer.feed_forward_norm)
        self._step += 1
        return stack.final_norm(x)

    def _own_bias(self, layer: _StepLayer, queries: Tensor) -> Tensor:
        if layer.relative is None:
            return self._ancestry[:, None]
        beam = len(self._itself)
        by_key = layer.position_scores(queries, self._step + 1).repeat_interleave(beam, dim=3)[..., beam - 1 :]
        return by_key + self._ancestry[:, None]

    def keep(self, sentences: list[int]) -> None:
        """Go on with these alone. Each is in its own place, or comes from beyond the last place."""
        keys = self._ancestry.size(2)
        moving = [*(own[:, :keys] for own in self._own), *self._source, self._source_bias, self._ancestry]
        for place, sentence in enumerate(sentences):
            for tensor in moving if place != sentence else ():
                tensor[place] = tensor[sentence]
        count = len(sentences)
        self._own, self._source = [own[:count] for own in self._own], [source[:count] for source in self._source]
        self._source_bias, self._ancestry = self._source_bias[:count], self._ancestry[:count]

    def branch(self, parents: Tensor) -> None:
        """`parents` [n, K] says which hypothesis each new one continues."""
        inherited = self._ancestry.gather(1, parents[:, :, None].expand(-1, -1, self._ancestry.size(2)))
        self._ancestry = torch.cat([inherited, self._itself.expand(len(parents), -1, -1)], dim=2)


def _attend(queries: Tensor, seen: Tensor, bias: Tensor) -> Tensor:
    keys, values = seen.permute(2, 0, 3, 1, 4)
    mixed = functional.scaled_dot_product_attention(queries.transpose(1, 2), keys, values, attn_mask=bias)
    return mixed.transpose(1, 2).reshape(queries.size(0) * queries.size(1), -1)
