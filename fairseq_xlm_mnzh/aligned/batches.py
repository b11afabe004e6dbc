"""Batches pairs for a translator with an aligned encoder, whose sources come from a store of word states."""

import logging
import random

import numpy as np
import torch

from ..data.batches import Batch, Part
from ..data.pairs import SortedByLength, TranslationPairs, rows_and_seeds
from ..errors import UserError
from ..modules.tensors import padded
from ..text.tokenising.subwords import BACK_TRANSLATED, EOS, MASK, SPACE_MARK
from .noise import MeaningNoise, WordNoise, literal_links, slot_symbols, term_links
from .store import SentenceStates
from .words import WholeWords, Word

logger = logging.getLogger(__name__)


class StatePairs(SortedByLength):
    """Batches of the rows of `pairs` whose sources have `states`. A source is a symbol and a state for each word.

    Args:
        pairs: The sentences.
        states: Those of their sources.
        pieces: The vocabulary.
        languages: The codes of the prepared folder's languages.
        noise: What is done to each source.
    """

    # These two are only for a sentence that is paired with itself.
    term_chance = 0.0  # that words get slots
    meaning_noise: MeaningNoise | None = None
    is_tagged = False  # <bt> opens each source

    def __init__(
        self, pairs: TranslationPairs, states: SentenceStates, pieces: list[str], languages: list[str], noise: WordNoise
    ) -> None:
        vars(self).update(vars(pairs))  # the same rows, with their weights
        self._states, self._noise = states, noise
        self._cut, self._space = WholeWords(pieces), pieces.index(SPACE_MARK)
        self._languages = [languages[side.language] for side in self.sides]
        is_stored = states.is_stored[self.rows]
        if not is_stored.all():
            logger.info(f"{self.name}: {is_stored.sum():,} of {len(is_stored):,} rows have states, and are read")
        self.keep_rows(is_stored)
        if not self.sentences:
            raise UserError(f"{self.name}: no row has states. Give mnzh states a larger share.")

    def build(self, plan: np.ndarray, rng: np.random.Generator, part: Part) -> Batch:
        rows, seeds = rows_and_seeds(plan, rng, part)
        if not len(rows):
            return {}
        examples = (self._example(row, random.Random(seed)) for row, seed in zip(rows, seeds, strict=True))
        symbols, states, targets = zip(*examples, strict=True)
        table = np.zeros((len(rows), max(map(len, symbols)), states[0].shape[1]), dtype=np.float32)
        for index, own in enumerate(states):
            table[index, self.is_tagged : self.is_tagged + len(own)] = own
        return {
            "id": torch.from_numpy(rows),
            "net_input": {
                "src_tokens": padded(symbols),
                "src_states": torch.from_numpy(table),
                "src_language": self.sides[0].language,
                "tgt_language": self.sides[1].language,
                "prev_output_tokens": padded([np.roll(target, 1) for target in targets]),
            },
            "target": padded(targets),
            "ntokens": sum(map(len, targets)),
            "nsentences": len(rows),
        }

    def _example(self, row: int, rng: random.Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a row's symbols, the states of all but its tag and its end, and its target."""
        source, target = (self._read(side, np.array([row]))[0].tolist() for side in self.sides)
        words = self._cut(source, self._languages[0])
        states = self._states.of(row, len(words))
        words.pop()  # the end symbol
        if self.meaning_noise is not None:
            states = self.meaning_noise(states, words, source, rng)
        if source == target:
            target_words = words
        else:
            target_words = self._cut(target[:-1], self._languages[1]) if any(word.value for word in words) else []
        links = literal_links(words, target_words, rng)
        if source == target and rng.random() < self.term_chance:
            links = list(dict.fromkeys(links + term_links(words, rng)))

        linked = dict(links)
        marked = [word._replace(symbol=MASK) if place in linked else word for place, word in enumerate(words)]
        order = self._noise.order(marked, self._languages[0], rng)
        places = [place for place in order if place in linked]
        slots = dict(zip(places, slot_symbols(len(places), rng), strict=False))  # any beyond the last stay words
        symbols = self._noise.masked([slots.get(place, words[place].symbol) for place in order], rng)
        states = self._noise.blurred(states[order], rng)
        states[np.array(symbols, dtype=np.int64) == MASK] = 0

        for place in sorted(slots, key=linked.__getitem__, reverse=True):
            word = target_words[linked[place]]
            target[word.start : word.end] = self._slot_ids(word, slots[place])
        tag = [BACK_TRANSLATED] if self.is_tagged else []
        return np.array([*tag, *symbols, EOS]), states, np.array(target)

    def _slot_ids(self, word: Word, slot: int) -> list[int]:
        return [self._space, slot] if word.start and word.text.startswith(" ") else [slot]
