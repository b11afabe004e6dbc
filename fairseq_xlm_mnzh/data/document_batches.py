"""Pairs in the order of their documents, for a translator with memory."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from .batches import Batch, BatchLimits, BatchSource, Part
from .pairs import TranslationPairs

_SENTENCES_A_LANE = 20  # evaluation takes whole documents, until a batch has about this many for each that fit a step


class Sentences(NamedTuple):
    rows: np.ndarray
    starts: np.ndarray  # whether each opens a document
    segment: int | None  # in training, each row goes on from the same row of the batch before


class DocumentPairs(BatchSource):
    """`starts` says which rows open a document. In a corpus without documents, all do."""

    def __init__(self, pairs: TranslationPairs, starts: np.ndarray) -> None:
        super().__init__(pairs.name, pairs.sentences)
        self._pairs = pairs
        self._documents = np.cumsum(starts)[pairs.rows]

    def _lanes(self, limits: BatchLimits) -> int:
        return min(self.sentences, limits.rows(self._pairs.mean_length))

    def ordered_plans(self, limits: BatchLimits) -> list[Sentences]:
        starts = np.diff(self._documents, prepend=-1) != 0
        lanes, edges, documents = self._lanes(limits), [0], 0
        for first in np.flatnonzero(starts).tolist():
            if documents == lanes or first - edges[-1] >= lanes * _SENTENCES_A_LANE:
                edges.append(first)
                documents = 0
            documents += 1
        parts = itertools.starmap(slice, itertools.pairwise([*edges, len(starts)]))
        return [Sentences(self._pairs.rows[part], starts[part], None) for part in parts]

    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[Sentences]]:
        """The shuffled documents form a ring, which each lane reads from its own place."""
        order = np.argsort(rng.permutation(self._documents[-1] + 1)[self._documents], kind="stable")
        rows, starts = self._pairs.rows[order], np.diff(self._documents[order], prepend=-1) != 0
        lanes = self._lanes(limits)
        firsts = np.arange(lanes) * len(rows) // lanes

        def supply() -> Iterator[Sentences]:
            for segment in itertools.count():
                places = (firsts + segment) % len(rows)
                yield Sentences(rows[places], starts[places], segment)

        return -(-len(rows) // lanes), supply()

    def build(self, plan: Sentences, rng: np.random.Generator, part: Part) -> Batch:
        if batch := self._pairs.build(plan.rows, rng, part):
            batch["net_input"]["starts"] = torch.from_numpy(plan.starts[part.of(len(plan.rows))])
            if plan.segment is not None:
                batch["net_input"].update(stream=part.stream(self.name), segment=plan.segment)
        return batch
