"""A stack of embeddings and layers, which is the body of every model."""

from functools import partial
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from ..aligned.coverage import Progress, SourceWords
from ..storage.shape import DropoutRates, StackShape
from ..text.tokenising.subwords import BOS, PAD
from .attention import hiding, relative_distances, self_attention_bias
from .kernels.operations import TABLES, Dropout, Linear, linear
from .kernels.packing import Packing, chosen_rows
from .kernels.state_cache import FrozenStates
from .layer import Context, Layer, LayerCache, Source
from .memory import Memory, remember
from .output import Losses, Objective, Rivals, output_losses
from .tensors import sent


class Embeddings(nn.Module):
    """The input of a stack's first layer: the sum of each token's embeddings, scaled."""

    def __init__(self, shape: StackShape, dropout: float) -> None:
        super().__init__()
        width = shape.embed_dim
        self.scale = width**0.5 if shape.scale_embedding else 1.0
        self.tokens = _table(shape.vocabulary_size, width, width**-0.5)
        vars(self.tokens.weight)["param_group"] = TABLES
        self.languages = _table(shape.language_count, width, 0.5 * width**-0.5)
        self.positions = (
            None if shape.is_relative else _table(shape.max_positions + shape.imported, width, 0.5 * width**-0.5)
        )
        self.norm = nn.LayerNorm(width, shape.norm_eps) if shape.embedding_norm else nn.Identity()
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tensor, languages: Tensor, positions: Tensor | None, past: int) -> Tensor:
        """Embed `tokens` [B, T], which follow `past` earlier ones.

        `languages` is [B, T], or [B, 1] for one language a row. By default, `positions` count the real tokens.
        """
        x = self.tokens(tokens) + self.languages(languages)
        if self.positions is not None:
            if positions is None:
                positions = ((tokens != PAD).cumsum(dim=1) - 1).clamp_(min=0)
            x = x + self.positions(positions + past)
        return self.dropout(self.norm(x * self.scale))


def _table(rows: int, width: int, deviation: float) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=deviation)
    return table


class Encoded(NamedTuple):
    """An encoder's output for a batch of sources."""

    states: Tensor  # [B, S, D]
    padding: Tensor  # [B, S]
    words: Tensor | None = None  # [B, S, D]: what an aligned encoder was given, at unit length or as zeros

    def rows(self, order: Tensor) -> "Encoded":
        """Return the rows of the batch that `order` lists."""
        states, padding = self.states.index_select(0, order), self.padding.index_select(0, order)
        return Encoded(states, padding, None if self.words is None else self.words.index_select(0, order))


class StackOutput(NamedTuple):
    """The result of running a stack, with what is needed to make a memory of it."""

    states: Tensor  # [B, T, D] or, if some places were `wanted`, a row for each
    alignment: Tensor | None  # the last layer's cross-attention, [B, T, S]
    packed_inputs: list[Tensor]
    packing: Packing
    padding: Tensor
    words: Tensor | None = None

    @property
    def encoded(self) -> Encoded:
        """An encoder's output as a decoder takes it."""
        return Encoded(self.states, self.padding, self.words)

    def remembered(self, earlier: Memory | None, length: int) -> Memory | None:
        """Return the memory of the last `length` tokens, of the `earlier` memory and of this pass."""
        if length == 0:
            return None
        layers = [self.packing.unpack(states.detach()) for states in self.packed_inputs]
        return remember(earlier, Memory(layers, self.padding), length)


class DecodingCache:
    """Each layer's keys and values from the earlier steps of incremental decoding."""

    def __init__(self, layers: int) -> None:
        self.layers = [LayerCache() for _ in range(layers)]
        self.steps = 0
        self.progress: Progress | None = None  # through the words of an aligned source

    def __len__(self) -> int:
        """Return the number of tokens seen, with those of any memory."""
        own = self.layers[0].own
        return 0 if own is None else own.keys.size(2)

    def reorder(self, order: Tensor) -> None:
        """Keep the rows of the batch that `order` lists, as beam search asks."""
        for layer in self.layers:
            layer.reorder(order)
        self.progress = self.progress and self.progress.rows(order)


class Stack(nn.Module):
    """Embeddings and Transformer layers, which serve as a masked LM, a causal LM, an encoder or a decoder.

    Args:
        shape: The sizes, and the kinds of position and norm.
        rates: The rates of dropout.
        causal: Whether each token sees only those before it.
        predicts: Whether to add an output layer, which is tied to the token table.
        source_width: The width of an encoder's states, which adds cross-attention to them.
    """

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
        """Give the embeddings and the first `layers` no dropout and no gradient. `keeps_states` caches their output."""
        self._frozen_layers, self._frozen_states = layers, FrozenStates() if keeps_states else None
        for module in (self.embeddings, *self.layers[:layers]):
            module.requires_grad_(False)
        self.train(self.training)

    def train_in_bf16(self) -> None:
        """Take the large products of training in bfloat16 from now on."""
        self._in_bf16 = True
        for module in self.layers.modules():
            if isinstance(module, Linear):
                module.in_bf16 = True

    def train(self, mode: bool = True) -> "Stack":
        """Set the mode, as in torch. Frozen layers stay in evaluation mode."""
        super().train(mode)
        if self._frozen_layers:
            for module in (self.embeddings, *self.layers[: self._frozen_layers]):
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
        """Run the stack on a batch.

        Args:
            tokens: The ids, [B, T]. They follow whatever `memory` or `cache` holds.
            languages: Each token's language, [B, T], or one for a whole row, [B or 1, 1].
            positions: Each token's position, counted from 0. By default they simply count up.
            memory: What the stack remembers of earlier segments or sentences.
            source: The encoder's output, for a stack with cross-attention.
            cache: The state of incremental decoding, which this call extends.
            align: Whether to return the last layer's cross-attention weights.
            wanted: A mask [B, T] of the tokens whose states are needed. It is best kept on the host.
        """
        if not self.shape.imported:
            return self.run(
                tokens,
                languages,
                positions=positions,
                memory=memory,
                source=source,
                cache=cache,
                align=align,
                wanted=wanted,
            )
        # A public encoder expects <s> before every row. Its state is not returned.
        tokens = functional.pad(tokens, (1, 0), value=BOS)
        if languages.size(1) > 1:
            languages = torch.cat([languages[:, :1], languages], dim=1)
        if positions is not None:
            positions = functional.pad(positions + 1, (1, 0))
        if wanted is not None:
            return self.run(tokens, languages, positions=positions, wanted=functional.pad(wanted, (1, 0)))
        output = self.run(tokens, languages, positions=positions)
        return output._replace(states=output.states[:, 1:], padding=output.padding[:, 1:])

    def run(
        self,
        tokens: Tensor,
        languages: Tensor,
        *,
        positions: Tensor | None = None,
        memory: Memory | None = None,
        source: Encoded | None = None,
        cache: DecodingCache | None = None,
        align: bool = False,
        wanted: Tensor | None = None,
        depth: int | None = None,
        embedded: Tensor | None = None,
    ) -> StackOutput:
        """Run the stack as `forward` does, but add no opening symbol. With a `depth`, return that layer's inputs.

        `embedded` [B, T, D] takes the place of the embeddings of the tokens, which then only mark the padding.
        """
        if memory is not None and not self.shape.is_relative:
            raise ValueError("memory needs relative positions")
        past, memory_padding = (0, None) if memory is None else (memory.padding.size(1), memory.padding)
        if cache is not None and len(cache):  # it has taken in the memory
            past, memory = len(cache), None
        if embedded is not None:
            first, x = 0, embedded
        elif self._frozen_states is None or depth is not None:
            first, x = 0, self.embeddings(tokens, languages, positions, past)
        else:
            first = self._frozen_layers
            x = self._frozen_states(tokens, int(languages), lambda rows: self.run(rows, languages, depth=first).states)

        padding = tokens == PAD
        packing = Packing(tokens.shape, ~padding if cache is None else None)
        context = Context(
            keys=packing,
            queries=packing,
            bias=self_attention_bias(padding, past, self.causal, x.dtype, memory_padding),
            distances=relative_distances(x, positions, past, self.causal) if self.shape.is_relative else None,
            source=None if source is None else self._as_source(source, tokens, cache, x.dtype),
        )
        x = packing.pack(x)
        # Where few places are wanted, as in a masked LM, a CPU gains by computing the last layer for those alone.
        last_context = context
        if wanted is not None and x.is_cpu and first < len(self.layers) and 0 < 2 * int(wanted.sum()) < len(x):
            last_context = context.narrowed(wanted)

        inputs, alignment = [], None
        for index in range(first, len(self.layers) if depth is None else depth):
            inputs.append(x)
            is_last, layer = index == len(self.layers) - 1, self.layers[index]
            run = partial(checkpoint, layer, use_reentrant=False) if self.recomputes and x.requires_grad else layer
            x, alignment = run(
                x,
                last_context if is_last else context,
                cache=None if cache is None else cache.layers[index],
                memory=None if memory is None else memory.layers[index],
                align=align and is_last,
            )
        if depth is None:
            x = self.final_norm(x)
        if wanted is None:
            x = packing.unpack(x)
            if not x.is_cpu:  # a CPU has left the padding out, and unpacked zeros in its place
                x = x.masked_fill(padding[:, :, None], 0)
        elif last_context is context:
            x = chosen_rows(x, packing.pack(wanted))
        return StackOutput(x, alignment, inputs, packing, padding)

    def _as_source(self, encoded: Encoded, tokens: Tensor, cache: DecodingCache | None, dtype: torch.dtype) -> Source:
        packing, bias = Packing(encoded.padding.shape, ~encoded.padding), hiding(encoded.padding[:, None, None], dtype)
        if encoded.words is not None:
            words = SourceWords.of(encoded.words, encoded.padding)
            before = words.start() if cache is None or cache.progress is None else cache.progress
            progress = words.along(before, tokens, self.embeddings.tokens.weight)
            if cache is not None:
                cache.progress = Progress(*(part[:, -1:] for part in progress))
            bias = bias + words.attention_bias(progress, self.shape.attention_heads).to(dtype)
        return Source(packing.pack(encoded.states), packing, bias)

    def logits(self, states: Tensor) -> Tensor:
        """Return the score of every subword for each of the `states`."""
        return functional.linear(self.output_hidden(states), self.embeddings.tokens.weight, self.output_bias)

    def losses(self, states: Tensor, target: Tensor, objective: Objective, rivals: Rivals | None = None) -> Losses:
        """Return the losses of `target` [N], given the `states` [passes, N, D] that predict it.

        A target competes with every subword, or with the `rivals` alone.
        """
        assert self.output_bias is not None
        objective = objective._replace(in_bf16=self._in_bf16 and self.training)
        table: Tensor = self.embeddings.tokens.weight
        bias: Tensor = self.output_bias
        if rivals is not None:
            ids, columns = (sent(part, target.device) for part in rivals)
            table, bias, target = table.index_select(0, ids), bias.index_select(0, ids), columns[target]
        return output_losses(self.output_hidden(states), table, bias, target, objective)
