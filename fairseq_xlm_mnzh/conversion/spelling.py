"""Respells single words with one of the converter's two character models."""

import functools
import math
import threading
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..modules.encoder_decoder import EncoderDecoder
from ..modules.tensors import batches_by_length, padded
from ..search.allowed_subwords import allowed_by_language
from ..search.beam_search import FastSearch, SearchOptions
from ..storage.model_folder import WEIGHTS, ModelFolder
from ..storage.shape import DropoutRates
from ..storage.weights import read_weights
from ..text.conversion.letters import joined, spaced
from ..text.tokenising.subwords import BYTE_PIECES, EOS, FIRST_TEXT_ID

MODELS = Path(__file__).parent
_SEARCH = SearchOptions(beam=1, max_len_a=2, max_len_b=8)
_SURE = math.log(0.9)
_BATCH_WORDS = 256
_MOST_REMEMBERED = 500_000  # words


class Spelling(NamedTuple):
    """A word in the other script."""

    text: str
    is_sure: bool  # the model hesitated over no letter, as with a word that it has learned


class Speller:
    """The model in a folder, with a memory of the words that it has spelled."""

    def __init__(self, folder: Path, writes_suffixes: bool = True) -> None:
        model = ModelFolder(folder)
        network = EncoderDecoder.build(model.manifest.record, DropoutRates())
        network.load_weights(read_weights(folder / WEIGHTS), str(folder / WEIGHTS))
        self._pipeline, self._source = model.pipeline, model.languages[0]
        self._search = FastSearch([network])
        self._allowed = allowed_by_language(model)[1]
        self._allowed[FIRST_TEXT_ID : FIRST_TEXT_ID + len(BYTE_PIECES)] = False  # so that it writes letters alone
        if not writes_suffixes:
            self._allowed[[token for token, piece in enumerate(self._pipeline.subwords.pieces) if "-" in piece]] = False
        self._known: dict[str, Spelling] = {}
        self._lock = threading.Lock()  # all converters and translators of a process share one speller

    def __call__(self, words: Iterable[str]) -> dict[str, Spelling]:
        """Return the other script's spelling of each word."""
        wanted = dict.fromkeys(words)
        with self._lock:
            if len(self._known) > _MOST_REMEMBERED:
                self._known.clear()
            new = {word: len(word) for word in wanted if word not in self._known}
            for batch in batches_by_length(new, lambda length: _BATCH_WORDS):
                self._known.update(zip(batch, self._spelled(batch), strict=True))
            return {word: self._known[word] for word in wanted}

    def _spelled(self, words: list[str]) -> list[Spelling]:
        rows = [np.array([*self._pipeline.split(spaced(word), self._source), EOS]) for word in words]
        found = self._search(padded(rows), (0, 1), self._allowed, _SEARCH)
        return [
            Spelling(joined(self._pipeline.decode(best.tokens.tolist())), np.diff(best.totals, prepend=0).min() > _SURE)
            for best, *_ in found
        ]


@functools.cache
def speller(direction: str, writes_suffixes: bool = True) -> Speller:
    """Return the shipped speller of a direction, which is opened at the first call."""
    return Speller(MODELS / direction, writes_suffixes)
