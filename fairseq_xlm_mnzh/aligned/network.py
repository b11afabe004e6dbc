"""A translator whose encoder reads words through a frozen public encoder, in which the languages share a space."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..allocator import release_freed_memory
from ..modules.encoder_decoder import EncoderDecoder, build_decoder
from ..modules.kernels.state_cache import StateCache
from ..modules.memory import Memory
from ..modules.stack import Stack, StackOutput
from ..modules.tensors import to_device
from ..storage.model_record import ModelRecord
from ..storage.shape import DropoutRates, StackShape
from ..text.pipeline import TextPipeline
from ..text.tokenising.subwords import EOS, PAD
from .coverage import Coverage
from .reader import WordReader
from .words import PLAIN


class SharedSpace(NamedTuple):
    """The map from a public encoder's states to those that our layers read."""

    means: Tensor  # [languages, the public width]
    projection: Tensor  # [the public width, our width]

    def __call__(self, states: Tensor, language: int) -> Tensor:
        """Take away the language's mean, project, and scale to unit length. The zeros of a symbol stay zeros."""
        projected = (states - self.means[language].float()) @ self.projection.float()
        return functional.normalize(projected.float(), dim=1) * states.any(dim=1, keepdim=True)


class AlignedEncoder(Stack):
    """A stack whose input is a state for each word, to which a symbol such as a slot adds its token embedding."""

    has_language_embeddings = False  # so that the languages look alike to it
    means: Tensor
    projection: Tensor

    def __init__(self, shape: StackShape, rates: DropoutRates, public_width: int) -> None:
        super().__init__(shape, rates, causal=False, predicts=False)
        self.register_buffer("means", torch.zeros(shape.language_count, public_width))
        self.register_buffer("projection", torch.zeros(public_width, shape.embed_dim))

    def forward(self, symbols: Tensor, states: Tensor) -> StackOutput:  # type: ignore[override]
        """Run the stack on words, given the `symbols` [B, W] and the `states` [B, W, D] that they have."""
        embeddings = self.embeddings
        symbol_embeddings = embeddings.tokens(symbols) * (symbols != PLAIN)[:, :, None]
        words = states.to(symbol_embeddings.dtype) + symbol_embeddings
        output = self.run_layers(embeddings.norm(words * embeddings.scale), symbols == PAD)
        is_text = (symbols != PAD) & (symbols != EOS)
        to_cover = functional.normalize(words.detach(), dim=2) * is_text[:, :, None]
        return output._replace(guide=Coverage.start(to_cover, output.padding))


@dataclass(eq=False)
class AlignedEncoderDecoder(EncoderDecoder):
    """A translator that takes subword ids as any other does, and turns them into its encoder's words and states."""

    encoder: AlignedEncoder
    reader: WordReader  # it is never in int8, since LaBSE's outlying activations do not survive 8 bits
    cache: StateCache | None = None  # for use outside training, since each validation reads the same sentences
    is_approximate: bool = False

    @staticmethod
    def with_reader(
        record: ModelRecord, rates: DropoutRates, text: TextPipeline, folder: str | Path | None = None
    ) -> "AlignedEncoderDecoder":
        """Build the network with random weights, and load its public encoder, from `folder` if that is given."""
        assert record.aligned_encoder is not None
        encoder = AlignedEncoder(record.stacks["encoder"].shape, rates, record.aligned_encoder.width)
        reader = WordReader(record.aligned_encoder, text, folder)
        return AlignedEncoderDecoder(encoder, build_decoder(record, rates, encoder), reader)

    def approximate(self) -> "AlignedEncoderDecoder":
        """Return a network that skips the public encoder, and takes the mean of a word's token embeddings as its state.

        Those embeddings lie in the same space, so they serve where words need not be read in their context.
        """
        return replace(self, cache=None, is_approximate=True)

    def encode(self, sources: Tensor, language: int, memory: Memory | None = None) -> StackOutput:
        """Encode subword ids [B, S]. A word's output lies at its first subword, and its others become padding."""
        if self.cache is None or self.encoder.training:
            symbols_and_states = self._read_words(sources, language)
        else:
            symbols_and_states = self.cache(sources, language, lambda rows: self._read_words(rows, language))
        symbols = symbols_and_states[:, :, 0].long().masked_fill(sources == PAD, PAD)
        is_word = symbols != PAD

        # The layers see the words side by side, so that distances count words.
        words_first = is_word.to(torch.uint8).argsort(dim=1, descending=True, stable=True)
        words = words_first[:, : int(is_word.sum(dim=1).max())]
        states = symbols_and_states[:, :, 1:].take_along_dim(words[:, :, None], dim=1)
        output = self.encoder(symbols.gather(1, words), states)

        def by_subword(rows: Tensor) -> Tensor:
            rows = functional.pad(rows, (0, 0, 0, sources.size(1) - words.size(1)))
            return rows.take_along_dim(words_first.argsort(dim=1)[:, :, None], dim=1)

        coverage = Coverage.start(by_subword(output.guide.words), ~is_word)
        return output._replace(states=by_subword(output.states), padding=~is_word, guide=coverage)

    def _read_words(self, tokens: Tensor, language: int) -> Tensor:
        """Return [B, S, 1 + D]. At the first subword of each word it has the word's symbol, and then its state."""
        sentences = [self.reader.words(row[row != PAD].tolist(), language) for row in tokens.cpu().numpy()]
        device, length = tokens.device, tokens.size(1)
        firsts = np.array([row * length + word.start for row, words in enumerate(sentences) for word in words])
        starts = to_device(firsts, device)
        symbols = np.array([[word.symbol] for words in sentences for word in words], dtype=np.float32)
        if self.is_approximate:
            if tokens.is_cpu:
                release_freed_memory()  # as the public encoder does, whose weights leave little room
            embeddings = self.decoder.embeddings.tokens.weight.detach()
            sums = functional.embedding_bag(tokens.flatten(), embeddings, starts, mode="sum", padding_idx=PAD)
            states = functional.normalize(sums.float(), dim=1) * to_device(symbols == PLAIN, device)
        else:
            space = SharedSpace(self.encoder.means, self.encoder.projection)
            states = space(self.reader.states(sentences, space.projection.device, space.projection.dtype), language)
        table = states.new_zeros(tokens.numel(), 1 + states.size(1))
        table[:, 0] = PAD
        table[starts] = torch.cat([to_device(symbols, device), states], dim=1)
        return table.unflatten(0, tokens.shape)
