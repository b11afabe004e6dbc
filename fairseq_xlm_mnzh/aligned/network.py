"""An encoder that reads words through a frozen public encoder, in which the languages already share a space."""

import copy
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from ..allocator import release_freed_memory
from ..modules.kernels.state_cache import FrozenStates
from ..modules.stack import Stack, StackOutput
from ..modules.tensors import sent
from ..storage.checkpoints import EncoderRecord
from ..storage.shape import DropoutRates, StackShape
from ..text.pipeline import TextPipeline
from ..text.tokenising.subwords import EOS, PAD
from .reader import PublicReader
from .words import PLAIN, WordSegmenter, WordSpan


class SharedSpace(NamedTuple):
    """The map from a public encoder's states to those that our layers read."""

    means: Tensor  # [languages, the public width]
    projection: Tensor  # [the public width, our width]

    def __call__(self, states: Tensor, language: int) -> Tensor:
        """Take away the language's mean, project, and scale to unit length. The zeros of a symbol stay zeros."""
        projected = (states - self.means[language].float()) @ self.projection.float()
        return functional.normalize(projected.float(), dim=1) * states.any(dim=1, keepdim=True)


class WordReader:
    """Turns sentences of our own subword ids into words, and those into a public encoder's states."""

    def __init__(self, record: EncoderRecord, pipeline: TextPipeline, folder: str | Path | None = None) -> None:
        self.public = PublicReader(record, folder)
        self._cut = WordSegmenter(pipeline.subwords.pieces)
        self._languages = list(pipeline.languages)

    def __deepcopy__(self, memo: dict[int, Any]) -> "WordReader":
        # A copy of an encoder in int8 shares it, since LaBSE's outlying activations do not survive 8 bits.
        return self

    def words(self, ids: Sequence[int], language: int) -> list[WordSpan]:
        """Return the words of a sentence in the language that has this index."""
        return self._cut(ids, self._languages[language])

    def states(self, sentences: Sequence[Sequence[WordSpan]], like: Tensor) -> Tensor:
        """Return the public states [words, width] of all the words, made on the device and in the type of `like`."""
        texts = [[word.text for word in words] for words in sentences]
        return self.public.word_states(texts, like.device, like.dtype)


class AlignedEncoder(Stack):
    """A stack whose input is a state for each word, to which a symbol such as a slot adds its row of the token table.

    It has no language embedding, so that the languages look alike to it. Give it a `reader` before it reads any ids.
    """

    means: Tensor
    projection: Tensor

    def __init__(self, shape: StackShape, rates: DropoutRates, public: EncoderRecord) -> None:
        super().__init__(shape, rates, causal=False, predicts=False)
        del self.embeddings.languages
        self.register_buffer("means", torch.zeros(shape.language_count, public.width))
        self.register_buffer("projection", torch.zeros(public.width, shape.embed_dim))
        self.reader: WordReader | None = None
        self._evaluated: FrozenStates | None = None
        self._table: Tensor | None = None

    @property
    def space(self) -> SharedSpace:
        """The map from the public encoder's states to ours."""
        return SharedSpace(self.means, self.projection)

    def keep_evaluated_states(self) -> None:
        """Remember the states of what is read outside training, since each validation reads the same sentences."""
        self._evaluated = FrozenStates()

    def reading_from(self, table: Tensor) -> "AlignedEncoder":
        """Return a twin that spares the public encoder: a word's state is the mean of its ids' rows of the `table`.

        A decoder's token table lies in the same space, so it serves where words need not be read in their context.
        """
        twin = copy.copy(self)
        twin._table, twin._evaluated = table.detach(), None
        return twin

    def forward(self, tokens: Tensor, languages: Tensor, *args: Any, **kwargs: Any) -> StackOutput:
        """Run the stack on our own ids, [B, T]. A word's state lies at its first id, and its others become padding."""
        assert self.reader is not None, "an aligned encoder needs its reader"
        language = int(languages)
        if self._evaluated is None or self.training:
            symbols_and_states = self._read(tokens, language)
        else:
            symbols_and_states = self._evaluated(tokens, language, lambda rows: self._read(rows, language))
        symbols = symbols_and_states[:, :, 0].long().masked_fill(tokens == PAD, PAD)
        is_word = symbols != PAD

        # The layers see the words side by side, so that distances count words.
        places = is_word.to(torch.uint8).argsort(dim=1, descending=True, stable=True)
        words = places[:, : int(is_word.sum(dim=1).max())]
        states = symbols_and_states[:, :, 1:].take_along_dim(words[:, :, None], dim=1)
        output = self.read_words(symbols.gather(1, words), states)
        assert output.words is not None

        def spread(rows: Tensor) -> Tensor:
            rows = functional.pad(rows, (0, 0, 0, tokens.size(1) - words.size(1)))
            return rows.take_along_dim(places.argsort(dim=1)[:, :, None], dim=1)

        return output._replace(states=spread(output.states), padding=~is_word, words=spread(output.words))

    def read_words(self, symbols: Tensor, states: Tensor) -> StackOutput:
        """Run the stack on words whose `states` [B, W, D] are known. `symbols` [B, W] has each one's symbol."""
        embeddings = self.embeddings
        of_symbols = embeddings.tokens(symbols) * (symbols != PLAIN)[:, :, None]
        words = states.to(of_symbols.dtype) + of_symbols
        output = self.run(symbols, symbols[:1, :1], embedded=embeddings.norm(words * embeddings.scale))
        is_text = (symbols != PAD) & (symbols != EOS)
        return output._replace(words=functional.normalize(words.detach(), dim=2) * is_text[:, :, None])

    def _read(self, tokens: Tensor, language: int) -> Tensor:
        """Return [B, T, 1 + D]. At the first id of each word it has the word's symbol, and then its state."""
        assert self.reader is not None
        sentences = [self.reader.words(row[row != PAD].tolist(), language) for row in tokens.cpu().numpy()]
        length = tokens.size(1)
        firsts = [row * length + word.start for row, words in enumerate(sentences) for word in words]
        symbols = np.array([[word.symbol] for words in sentences for word in words], dtype=np.float32)
        if self._table is None:
            states = self.space(self.reader.states(sentences, self.projection), language)
        else:
            if tokens.is_cpu:
                release_freed_memory()  # as the public encoder does, whose weights leave little room
            starts = sent(np.array(firsts), tokens.device)
            sums = functional.embedding_bag(tokens.flatten(), self._table, starts, mode="sum", padding_idx=PAD)
            states = functional.normalize(sums.float(), dim=1) * sent(symbols == PLAIN, tokens.device)
        table = states.new_zeros(tokens.numel(), 1 + states.size(1))
        table[:, 0] = PAD
        table[sent(np.array(firsts), states.device)] = torch.cat([sent(symbols, states.device), states], dim=1)
        return table.unflatten(0, tokens.shape)
