"""Batches pairs for a translator with an aligned encoder, whose sources come from a store of word states."""

import logging
import random
from collections.abc import Iterator

import numpy as np
import torch

from ..data.batches import Batch, BatchLimits, BatchPart, BatchSource
from ..data.pairs import TranslationPairs, rows_and_seeds
from ..errors import UserError
from ..modules.tensors import padded
from ..storage.token_files import TokenStore
from ..text.tokenising.subwords import BACK_TRANSLATED, EOS, MASK, SPACE_MARK
from .noise import MeaningNoise, WordNoise, literal_links, slot_symbols, term_links
from .store import StateStore
from .words import WordSegmenter, WordSpan

logger = logging.getLogger(__name__)


class StatePairs(BatchSource):
    """Batches of pairs in which each word of a source is given as a symbol and a stored state.

    Args:
        pairs: The sentences. Those rows whose source has no states are removed from it.
        store: Holds the states of their sources.
        noise: Reorders, drops, masks and blurs the words of each source.
        meaning_noise: Moves states towards those of similar words, for denoising.
        term_chance: The chance that a sentence which is paired with itself gets slots in place of some words.
        is_tagged: Whether the sources are back-translations, which open with <bt>. Empty ones are left out.
    """

    def __init__(
        self,
        pairs: TranslationPairs,
        store: StateStore,
        noise: WordNoise,
        meaning_noise: MeaningNoise | None = None,
        term_chance: float = 0.0,
        is_tagged: bool = False,
    ) -> None:
        self._pairs, self._noise, self._meaning_noise = pairs, noise, meaning_noise
        self._term_chance, self._is_tagged = term_chance, is_tagged
        pieces, sources = store.data.pipeline.subwords.pieces, pairs.sides[0].sentences
        self._segment, self._space = WordSegmenter(pieces), pieces.index(SPACE_MARK)
        self._languages = [store.data.languages[side.language] for side in pairs.sides]
        assert isinstance(sources, TokenStore)
        self._states = store.sentences(sources.paths, self._languages[0])

        is_stored = self._states.is_stored[pairs.rows]
        if not is_stored.all():
            logger.info(f"{pairs.name}: {is_stored.sum():,} of {len(is_stored):,} rows have states, and are read")
        pairs.keep_rows(is_stored)
        if not pairs.sentences:
            raise UserError(f"{pairs.name}: no row has states. Give mnzh states a larger share.")
        if is_tagged:
            pairs.keep_rows(sources.sizes[pairs.rows] > 1)
        super().__init__(pairs.name, pairs.sentences)

    def ordered_plans(self, limits: BatchLimits) -> list[np.ndarray]:
        return self._pairs.ordered_plans(limits)

    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[np.ndarray]]:
        return self._pairs.training_plans(limits, rng)

    def build(self, plan: np.ndarray, rng: np.random.Generator, part: BatchPart) -> Batch:
        rows, seeds = rows_and_seeds(plan, rng, part)
        if not len(rows):
            return {}
        examples = (self._example(row, random.Random(seed)) for row, seed in zip(rows, seeds, strict=True))
        symbols, states, targets = zip(*examples, strict=True)
        table = np.zeros((len(rows), max(map(len, symbols)), states[0].shape[1]), dtype=np.float32)
        for row, own in enumerate(states):
            table[row, self._is_tagged : self._is_tagged + len(own)] = own
        return {
            "id": torch.from_numpy(rows),
            "net_input": {
                "src_tokens": padded(symbols),
                "src_states": torch.from_numpy(table),
                "src_language": self._pairs.sides[0].language,
                "tgt_language": self._pairs.sides[1].language,
                "prev_output_tokens": padded([np.roll(target, 1) for target in targets]),
            },
            "target": padded(targets),
            "ntokens": sum(map(len, targets)),
            "nsentences": len(rows),
        }

    def _example(self, row: int, rng: random.Random) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return a row's source symbols, the states of its words, and its target. <bt> and </s> have no state."""
        source, target = (self._pairs.read(side, np.array([row]))[0].tolist() for side in self._pairs.sides)
        words = self._segment(source, self._languages[0])
        states = self._states.of(row, len(words))
        words.pop()  # the end symbol
        if self._meaning_noise is not None:
            states = self._meaning_noise(states, words, source, rng)
        if source == target:
            target_words = words
        else:
            target_words = self._segment(target[:-1], self._languages[1]) if any(word.value for word in words) else []
        links = literal_links(words, target_words, rng)
        if source == target and rng.random() < self._term_chance:
            links = list(dict.fromkeys(links + term_links(words, rng)))

        linked = dict(links)
        marked = [word._replace(symbol=MASK) if index in linked else word for index, word in enumerate(words)]
        order = self._noise.order(marked, self._languages[0], rng)
        indices = [index for index in order if index in linked]
        slots = dict(zip(indices, slot_symbols(len(indices), rng), strict=False))  # any beyond the last stay words
        symbols = self._noise.masked([slots.get(index, words[index].symbol) for index in order], rng)
        states = self._noise.blurred(states[order], rng)
        states[np.array(symbols, dtype=np.int64) == MASK] = 0

        for index in sorted(slots, key=linked.__getitem__, reverse=True):
            word = target_words[linked[index]]
            target[word.start : word.end] = self._slot_ids(word, slots[index])
        tag = [BACK_TRANSLATED] if self._is_tagged else []
        return np.array([*tag, *symbols, EOS]), states, np.array(target)

    def _slot_ids(self, word: WordSpan, slot: int) -> list[int]:
        return [self._space, slot] if word.start and word.text.startswith(" ") else [slot]
