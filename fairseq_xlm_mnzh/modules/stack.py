"""A stack of embeddings and layers, which is the body of every model."""

from functools import partial
from typing import NamedTuple, Protocol

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.utils.checkpoint import checkpoint

from ..storage.shape import DropoutRates, StackShape
from ..text.tokenising.subwords import BOS, PAD
from .attention import mask_to_bias, relative_distances, self_attention_bias
from .kernels.operations import TABLES, Dropout, Linear, linear
from .kernels.packing import Packing, chosen_rows
from .kernels.state_cache import StateCache
from .layer import AttentionContext, Layer, LayerCache, PackedSource
from .memory import Memory, remember
from .output import Losses, LossOptions, TargetVocabulary, output_losses
from .tensors import to_device


class Embeddings(nn.Module):
    """The input of a stack's first layer: the sum of each token's embeddings, scaled."""

    def __init__(self, shape: StackShape, dropout: float, has_languages: bool) -> None:
        super().__init__()
        width = shape.embed_dim
        self.scale = width**0.5 if shape.scale_embedding else 1.0
        self.tokens = _table(shape.vocabulary_size, width, width**-0.5)
        vars(self.tokens.weight)["param_group"] = TABLES
        # The table is drawn either way, so that a seed gives the layers the same weights with it and without.
        languages = _table(shape.language_count, width, 0.5 * width**-0.5)
        self.languages = languages if has_languages else None
        self.positions = (
            None if shape.is_relative else _table(shape.max_positions + shape.imported, width, 0.5 * width**-0.5)
        )
        self.norm = nn.LayerNorm(width, shape.norm_eps) if shape.embedding_norm else nn.Identity()
        self.dropout = Dropout(dropout)

    def forward(self, tokens: Tensor, languages: Tensor, positions: Tensor | None, past: int) -> Tensor:
        """Embed `tokens` [B, T], which follow `past` earlier ones.

        `languages` is [B, T], or [B, 1] for one language a row. By default, `positions` count the real tokens.
        """
        x = self.tokens(tokens)
        if self.languages is not None:
            x = x + self.languages(languages)
        if self.positions is not None:
            if positions is None:
                positions = ((tokens != PAD).cumsum(dim=1) - 1).clamp_(min=0)
            x = x + self.positions(positions + past)
        return self.dropout(self.norm(x * self.scale))


def _table(rows: int, width: int, deviation: float) -> nn.Embedding:
    table = nn.Embedding(rows, width)
    nn.init.normal_(table.weight, std=deviation)
    return table


class AttentionGuide(Protocol):
    """Follows a translation through its source, and steers the decoder's cross-attention. An encoder may supply one.

    It never changes: each method that advances it returns a new one. `table` is the decoder's token embeddings.
    """

    def after_sequence(self, tokens: Tensor, table: Tensor) -> "AttentionGuide":
        """Advance by consecutive `tokens` [B, T], with a column for each."""

    def after_step(self, tokens: Tensor, table: Tensor) -> "AttentionGuide":
        """Advance each of K hypotheses, which are the columns, by one of the `tokens` [B, K]."""

    def attention_bias(self, heads: int) -> Tensor:
        """Return what is added to the cross-attention's scores, [B, H, columns, S]."""

    def ending_penalty(self, written: int) -> Tensor:
        """Return what a search takes from the end symbol's log-probability after so many tokens, [B, columns]."""

    def rows(self, order: Tensor) -> "AttentionGuide":
        """Return the rows of the batch that `order` lists."""

    def columns(self, order: Tensor) -> "AttentionGuide":
        """Return the columns that `order` [B or 1, any] lists for each row."""


class Encoded(NamedTuple):
    """An encoder's output for a batch of sources."""

    states: Tensor  # [B, S, D]
    padding: Tensor  # [B, S]
    guide: AttentionGuide | None = None

    def rows(self, order: Tensor) -> "Encoded":
        """Return the rows of the batch that `order` lists."""
        states, padding = self.states.index_select(0, order), self.padding.index_select(0, order)
        return Encoded(states, padding, self.guide and self.guide.rows(order))


class StackOutput(NamedTuple):
    """The result of running a stack, with what is needed to make a memory of it."""

    states: Tensor  # [B, T, D] or, if some tokens were `wanted`, a row for each
    alignment: Tensor | None  # the last layer's cross-attention, [B, T, S]
    packed_inputs: list[Tensor]
    packing: Packing
    padding: Tensor
    guide: AttentionGuide | None = None

    @property
    def encoded(self) -> Encoded:
        """An encoder's output as a decoder takes it."""
        return Encoded(self.states, self.padding, self.guide)

    def next_memory(self, earlier: Memory | None, length: int) -> Memory | None:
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

    def __len__(self) -> int:
        """Return the number of tokens seen, with those of any memory."""
        own = self.layers[0].own
        return 0 if own is None else own.keys.size(2)

    def reorder(self, order: Tensor) -> None:
        """Keep the rows of the batch that `order` lists, as beam search asks."""
        for layer in self.layers:
            layer.reorder(order)


class Stack(nn.Module):
    """Embeddings and Transformer layers, which serve as a masked LM, a causal LM, an encoder or a decoder.

    Args:
        shape: The sizes, and the kinds of position and norm.
        rates: The rates of dropout.
        causal: Whether each token sees only those before it.
        predicts: Whether to add an output layer, which is tied to the token table.
        source_width: The width of an encoder's states, which adds cross-attention to them.
    """

    has_language_embeddings = True

    def __init__(
        self, shape: StackShape, rates: DropoutRates, causal: bool, predicts: bool, source_width: int | None = None
    ) -> None:
        super().__init__()
        self.shape = shape
        self.causal = causal
        self.checkpoints_activations = False  # keep only each layer's input for the backward pass
        self.embeddings = Embeddings(shape, rates.residual, self.has_language_embeddings)
        self.layers = nn.ModuleList(Layer(shape, rates, source_width) for _ in range(shape.layers))
        self.final_norm = nn.LayerNorm(shape.embed_dim, shape.norm_eps) if shape.norm == "pre" else nn.Identity()
        self.output_bias = nn.Parameter(torch.zeros(shape.vocabulary_size)) if predicts else None
        self.output_hidden = nn.Sequential()
        if predicts and shape.imported:
            width = shape.embed_dim
            self.output_hidden = nn.Sequential(linear(width, width), nn.GELU(), nn.LayerNorm(width, shape.norm_eps))
        self._in_bf16 = False
        self._frozen_layers = 0
        self._frozen_states: StateCache | None = None

    def freeze(self, layers: int, keeps_states: bool) -> None:
        """Give the embeddings and the first `layers` no dropout and no gradient. `keeps_states` caches their output."""
        self._frozen_layers, self._frozen_states = layers, StateCache() if keeps_states else None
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
        source_bias: Tensor | None = None,
        cache: DecodingCache | None = None,
        align: bool = False,
        wanted: Tensor | None = None,
        has_bos: bool = False,
    ) -> StackOutput:
        """Embed a batch of tokens, and run the layers on it.

        Args:
            tokens: The ids, [B, T]. They follow whatever `memory` or `cache` holds.
            languages: Each token's language, [B, T], or one for a whole row, [B or 1, 1].
            positions: Each token's position, counted from 0. By default they simply count up.
            memory: What the stack remembers of earlier segments or sentences.
            source: The encoder's output, for a stack with cross-attention.
            source_bias: What is added to the cross-attention's scores, [B, H, T, S].
            cache: The state of incremental decoding, which this call extends.
            align: Whether to return the last layer's cross-attention weights.
            wanted: A mask [B, T] of the tokens whose states are needed. It is best kept on the host.
            has_bos: Whether each row already opens with the <s> that a stack imported from a public model expects.
                Otherwise such a stack adds it, and does not return its state.
        """
        if self.shape.imported and not has_bos:
            return self._forward_after_bos(tokens, languages, positions, wanted)
        if self._frozen_states is None:
            first, x = 0, self.embeddings(tokens, languages, positions, _past_length(memory, cache))
        else:
            first = self._frozen_layers
            x = self._frozen_states(tokens, int(languages), partial(self._run_frozen_layers, languages=languages))
        return self.run_layers(x, tokens == PAD, positions, memory, source, source_bias, cache, align, wanted, first)

    def _forward_after_bos(
        self, tokens: Tensor, languages: Tensor, positions: Tensor | None, wanted: Tensor | None
    ) -> StackOutput:
        tokens = functional.pad(tokens, (1, 0), value=BOS)
        if languages.size(1) > 1:
            languages = torch.cat([languages[:, :1], languages], dim=1)
        if positions is not None:
            positions = functional.pad(positions + 1, (1, 0))
        if wanted is not None:
            return self.forward(tokens, languages, positions, wanted=functional.pad(wanted, (1, 0)), has_bos=True)
        output = self.forward(tokens, languages, positions, has_bos=True)
        return output._replace(states=output.states[:, 1:], padding=output.padding[:, 1:])

    def _run_frozen_layers(self, tokens: Tensor, languages: Tensor) -> Tensor:
        x = self.embeddings(tokens, languages, None, 0)
        return self.run_layers(x, tokens == PAD, stop=self._frozen_layers).states

    def run_layers(
        self,
        x: Tensor,
        padding: Tensor,
        positions: Tensor | None = None,
        memory: Memory | None = None,
        source: Encoded | None = None,
        source_bias: Tensor | None = None,
        cache: DecodingCache | None = None,
        align: bool = False,
        wanted: Tensor | None = None,
        first: int = 0,
        stop: int | None = None,
    ) -> StackOutput:
        """Run the layers from `first` on the states `x` [B, T, D]. The other arguments are those of `forward`.

        With a `stop`, the result is that layer's input.
        """
        if memory is not None and not self.shape.is_relative:
            raise ValueError("memory needs relative positions")
        past, memory_padding = _past_length(memory, cache), None if memory is None else memory.padding
        if cache is not None and len(cache):  # it has taken in the memory
            memory = None
        packing = Packing(padding.shape, ~padding if cache is None else None)
        context = AttentionContext(
            keys=packing,
            queries=packing,
            bias=self_attention_bias(padding, past, self.causal, x.dtype, memory_padding),
            distances=relative_distances(x, positions, past, self.causal) if self.shape.is_relative else None,
            source=None if source is None else _packed_source(source, source_bias, x.dtype),
        )
        x = packing.pack(x)
        # Where few tokens are wanted, as in a masked LM, a CPU gains by computing the last layer for those alone.
        last_context = context
        if wanted is not None and x.is_cpu and first < len(self.layers) and 0 < 2 * int(wanted.sum()) < len(x):
            last_context = context.narrowed(wanted)

        inputs, alignment = [], None
        for index in range(first, len(self.layers) if stop is None else stop):
            inputs.append(x)
            is_last, layer = index == len(self.layers) - 1, self.layers[index]
            is_recomputed = self.checkpoints_activations and x.requires_grad
            run = partial(checkpoint, layer, use_reentrant=False) if is_recomputed else layer
            x, alignment = run(
                x,
                last_context if is_last else context,
                cache=None if cache is None else cache.layers[index],
                memory=None if memory is None else memory.layers[index],
                align=align and is_last,
            )
        if stop is None:
            x = self.final_norm(x)
        if wanted is None:
            x = packing.unpack(x)
            if not x.is_cpu:  # a CPU has left the padding out, and unpacked zeros in its place
                x = x.masked_fill(padding[:, :, None], 0)
        elif last_context is context:
            x = chosen_rows(x, packing.pack(wanted))
        return StackOutput(x, alignment, inputs, packing, padding)

    def logits(self, states: Tensor) -> Tensor:
        """Return the score of every subword for each of the `states`."""
        return functional.linear(self.output_hidden(states), self.embeddings.tokens.weight, self.output_bias)

    def losses(
        self, states: Tensor, target: Tensor, options: LossOptions, vocabulary: TargetVocabulary | None = None
    ) -> Losses:
        """Return the losses of `target` [N], given the `states` [passes, N, D] that predict it.

        The softmax is over all subwords, unless it is restricted to a `vocabulary`.
        """
        assert self.output_bias is not None
        options = options._replace(in_bf16=self._in_bf16 and self.training)
        table: Tensor = self.embeddings.tokens.weight
        bias: Tensor = self.output_bias
        if vocabulary is not None:
            ids, columns = (to_device(part, target.device) for part in vocabulary)
            table, bias, target = table.index_select(0, ids), bias.index_select(0, ids), columns[target]
        return output_losses(self.output_hidden(states), table, bias, target, options)


def _past_length(memory: Memory | None, cache: DecodingCache | None) -> int:
    """Return the number of earlier tokens that a batch attends to. A cache that is in use holds the memory's too."""
    if cache is not None and len(cache):
        return len(cache)
    return 0 if memory is None else memory.padding.size(1)


def _packed_source(encoded: Encoded, extra_bias: Tensor | None, dtype: torch.dtype) -> PackedSource:
    packing = Packing(encoded.padding.shape, ~encoded.padding)
    bias = mask_to_bias(encoded.padding[:, None, None], dtype)
    if extra_bias is not None:
        bias = bias + extra_bias.to(dtype)
    return PackedSource(packing.pack(encoded.states), packing, bias)
