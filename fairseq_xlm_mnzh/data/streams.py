"""Monolingual text as a stream of sentences joined by the end symbol, cut into windows."""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from ..modules.rows import padded
from ..storage.token_files import TokenStore
from ..text.tokenising.subwords import PAD
from .batches import Batch, BatchLimits, BatchSource, Part
from .code_switching import CodeSwitcher
from .masking import Masker
from .words import WordCutter, joined

_FEWEST_SCORED_WINDOWS = 50  # in a lane. Its first has no memory, so short lanes would raise the perplexity


class Windows(NamedTuple):
    starts: np.ndarray
    lengths: np.ndarray
    segment: int = 0  # how many batches of these rows came before


class Stream(BatchSource):
    def __init__(self, name: str, language: int, store: TokenStore, window: int) -> None:
        super().__init__(name, len(store))
        self.language = language
        self.store = store
        self.window = min(window, store.token_count)
        self.window_count = -(-store.token_count // self.window)


class MaskedStream(Stream):
    """Windows in any order, for the masked LM."""

    def __init__(self, name: str, language: int, store: TokenStore, window: int, masker: Masker) -> None:
        super().__init__(name, language, store, window)
        self.masker = masker
        self.switching: tuple[WordCutter, CodeSwitcher] | None = None

    def ordered_plans(self, limits: BatchLimits) -> list[Windows]:
        starts = np.arange(self.window_count) * self.window
        return [
            Windows(batch, np.minimum(self.window, self.store.token_count - batch))
            for batch in self._in_batches(starts, limits)
        ]

    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[Windows]]:
        def supply() -> Iterator[Windows]:
            while True:  # each pass cuts the stream in new places
                starts = rng.integers(self.window) + rng.permutation(self.window_count) * self.window
                for batch in self._in_batches(starts, limits):
                    yield Windows(batch, np.full(len(batch), self.window))

        return self._batch_count(limits), supply()

    def build(self, plan: Windows, rng: np.random.Generator, part: Part) -> Batch:
        rows = list(map(self.store.span, plan.starts, plan.lengths))
        if self.switching is not None:
            (cutter, switcher), draws = self.switching, random.Random(int(rng.integers(1 << 62)))
            rows = [np.array(joined(switcher(cutter(row.tolist()), draws))[: self.window]) for row in rows]
        tokens = padded(rows)
        return self.masker.batch(tokens, rng, part, languages=torch.full((len(tokens), 1), self.language))

    def _batch_count(self, limits: BatchLimits) -> int:
        return -(-self.window_count // limits.rows(self.window))

    def _in_batches(self, starts: np.ndarray, limits: BatchLimits) -> list[np.ndarray]:
        return np.array_split(starts, self._batch_count(limits))


class CausalStream(Stream):
    """Rows that go on from batch to batch, so that the causal LM's memory holds the text just before.

    The stream is cut into one lane for each row of each device.
    """

    def ordered_plans(self, limits: BatchLimits) -> list[Windows]:
        edges, segments = self._lanes(limits, _FEWEST_SCORED_WINDOWS)
        plans = []
        for segment in range(segments):
            starts = edges[:-1] + segment * self.window
            lengths = np.clip(edges[1:] - starts, 0, self.window)
            plans += _for_each_shard(starts, lengths, segment, limits)
        return plans

    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[Windows]]:
        edges, segments = self._lanes(limits)
        firsts = edges[:-1] + rng.integers(self.store.token_count)
        lengths = np.full(len(firsts), self.window)
        return segments, (Windows(firsts + segment * self.window, lengths, segment) for segment in itertools.count())

    def build(self, plan: Windows, rng: np.random.Generator, part: Part) -> Batch:
        own = part.of(len(plan.starts))
        if own.start == own.stop:
            return {}
        plan = Windows(plan.starts[own], plan.lengths[own], plan.segment)
        spans = [self.store.span(start - 1, size + 1) for start, size in zip(plan.starts, plan.lengths, strict=True)]
        rows = padded([*spans, np.full(2, PAD)])[:-1]  # the extra row gives even an empty batch one column
        target = rows[:, 1:].contiguous()
        return {
            "id": torch.from_numpy(plan.starts),
            "net_input": {
                "tokens": rows[:, :-1].contiguous(),
                "languages": torch.full((len(rows), 1), self.language),
                "stream": part.stream(self.name),
                "segment": plan.segment,
            },
            "target": target,
            "ntokens": int(plan.lengths.sum()),
            "nsentences": len(rows),
        }

    def _lanes(self, limits: BatchLimits, fewest_windows: int = 1) -> tuple[np.ndarray, int]:
        """The edges of the lanes, and how many windows the longest one takes."""
        rows = min(limits.rows(self.window), -(-self.window_count // (limits.shards * fewest_windows)))
        lanes = rows * limits.shards
        edges = np.arange(lanes + 1) * self.store.token_count // lanes
        return edges, -(-int(np.diff(edges).max()) // self.window)


def _for_each_shard(starts: np.ndarray, lengths: np.ndarray, segment: int, limits: BatchLimits) -> list[Windows]:
    parts = zip(np.split(starts, limits.shards), np.split(lengths, limits.shards), strict=True)
    return [Windows(shard_starts, shard_lengths, segment) for shard_starts, shard_lengths in parts]
