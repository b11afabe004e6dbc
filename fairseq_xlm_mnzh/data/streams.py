"""Batches monolingual text for language models, as windows on a stream of sentences joined by the end symbol."""

import itertools
import random
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from ..modules.tensors import padded
from ..storage.token_files import TokenStore
from ..text.tokenising.subwords import PAD
from .batches import Batch, BatchLimits, BatchPart, BatchSource, divide_rounding_up
from .code_switching import CodeSwitcher
from .masking import Masker

# The least length of a lane in evaluation. Its first window has no memory, so short lanes would raise the perplexity.
_FEWEST_SCORED_WINDOWS = 50


class Windows(NamedTuple):
    """The plan of a batch of a stream: the token at which each row starts, and how many it has."""

    starts: np.ndarray
    lengths: np.ndarray
    segment: int = 0  # how many batches of these rows came before


class Stream(BatchSource):
    """One language's text, read in windows of `window` tokens that ignore the ends of sentences.

    `language` is the index of the language's embedding, and `store` holds the text. A window that passes the end of the
    text goes on from its start.
    """

    def __init__(self, name: str, language: int, store: TokenStore, window: int) -> None:
        super().__init__(name, len(store))
        self.language = language
        self.store = store
        self.window = min(window, store.token_count)
        self.window_count = divide_rounding_up(store.token_count, self.window)


class MaskedStream(Stream):
    """Batches for the masked language model: windows in any order, with tokens hidden by the `masker`."""

    def __init__(self, name: str, language: int, store: TokenStore, window: int, masker: Masker) -> None:
        super().__init__(name, language, store, window)
        self.masker = masker
        self.switcher: CodeSwitcher | None = None

    def ordered_plans(self, limits: BatchLimits) -> list[Windows]:
        starts = np.arange(self.window_count) * self.window
        return [
            Windows(batch, np.minimum(self.window, self.store.token_count - batch))
            for batch in self._in_batches(starts, limits)
        ]

    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[Windows]]:
        def endless_plans() -> Iterator[Windows]:
            while True:  # each pass cuts the stream at new offsets
                starts = rng.integers(self.window) + rng.permutation(self.window_count) * self.window
                for batch in self._in_batches(starts, limits):
                    yield Windows(batch, np.full(len(batch), self.window))

        return self._batch_count(limits), endless_plans()

    def build(self, plan: Windows, rng: np.random.Generator, part: BatchPart) -> Batch:
        """Build a masked batch, which is first code-switched if there is a `switcher`."""
        rows = [self.store.span(start, length) for start, length in zip(plan.starts, plan.lengths, strict=True)]
        if self.switcher is not None:
            switching_rng = random.Random(int(rng.integers(1 << 62)))
            rows = [self.switcher.switch_ids(row, switching_rng)[: self.window] for row in rows]
        tokens = padded(rows)
        return self.masker.batch(tokens, rng, part, languages=torch.full((len(tokens), 1), self.language))

    def _batch_count(self, limits: BatchLimits) -> int:
        return divide_rounding_up(self.window_count, limits.rows(self.window))

    def _in_batches(self, starts: np.ndarray, limits: BatchLimits) -> list[np.ndarray]:
        return np.array_split(starts, self._batch_count(limits))


class CausalStream(Stream):
    """Batches for the causal language model, in which each row goes on from the same row of the batch before.

    The model's memory therefore holds the text just before. To that end the stream is cut into equal stretches, called
    lanes: one for each row of each device.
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
        starts = edges[:-1] + rng.integers(self.store.token_count)  # each epoch cuts the stream at new offsets
        lengths = np.full(len(starts), self.window)
        endless_plans = (Windows(starts + segment * self.window, lengths, segment) for segment in itertools.count())
        return segments, endless_plans

    def build(self, plan: Windows, rng: np.random.Generator, part: BatchPart) -> Batch:
        """Build a batch whose target is the planned windows, and whose input is the same text one token earlier."""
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
        """Return the edges of the lanes, and the number of windows in the longest."""
        most_rows = divide_rounding_up(self.window_count, limits.shards * fewest_windows)
        lanes = min(limits.rows(self.window), most_rows) * limits.shards
        edges = np.arange(lanes + 1) * self.store.token_count // lanes
        return edges, divide_rounding_up(int(np.diff(edges).max()), self.window)


def _for_each_shard(starts: np.ndarray, lengths: np.ndarray, segment: int, limits: BatchLimits) -> list[Windows]:
    parts = zip(np.split(starts, limits.shards), np.split(lengths, limits.shards), strict=True)
    return [Windows(shard_starts, shard_lengths, segment) for shard_starts, shard_lengths in parts]
