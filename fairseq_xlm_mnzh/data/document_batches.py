"""Batches sentence pairs in the order of their documents, for a translator with memory."""

import itertools
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from .batches import Batch, BatchLimits, BatchPart, BatchSource, divide_rounding_up
from .pairs import TranslationPairs

_SENTENCES_A_LANE = 20  # a batch of evaluation takes no further document once it has this many for each lane


def _opens_document(document_numbers: np.ndarray) -> np.ndarray:
    return np.diff(document_numbers, prepend=-1) != 0


class DocumentPlan(NamedTuple):
    """The plan of a batch of `DocumentPairs`."""

    rows: np.ndarray
    starts: np.ndarray  # whether each opens a document
    segment: int | None  # how many training batches of these lanes came before, or None in evaluation


class DocumentPairs(BatchSource):
    """Batches of `pairs` in which each sentence comes after the one that precedes it in its document.

    In training, each row of a batch is a lane: it goes on from the same row of the batch before. In evaluation a batch
    holds whole documents. `starts` says which pairs open a document; in a corpus without documents, all do.
    """

    def __init__(self, pairs: TranslationPairs, starts: np.ndarray) -> None:
        super().__init__(pairs.name, pairs.sentences)
        self._pairs = pairs
        self._documents = np.cumsum(starts)[pairs.rows]  # the number of each usable pair's document

    def _lane_count(self, limits: BatchLimits) -> int:
        return min(self.sentences, limits.rows(self._pairs.mean_length))

    def ordered_plans(self, limits: BatchLimits) -> list[DocumentPlan]:
        """Group whole documents into batches, with at most one document for each lane."""
        starts = _opens_document(self._documents)
        lanes = self._lane_count(limits)
        edges = [0]
        documents_in_batch = 0
        for first_row in np.flatnonzero(starts).tolist():
            if documents_in_batch == lanes or first_row - edges[-1] >= lanes * _SENTENCES_A_LANE:
                edges.append(first_row)
                documents_in_batch = 0
            documents_in_batch += 1
        edges.append(len(starts))
        return [
            DocumentPlan(self._pairs.rows[first:stop], starts[first:stop], segment=None)
            for first, stop in itertools.pairwise(edges)
        ]

    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[DocumentPlan]]:
        """Shuffle the documents into a ring, which each lane reads from a position of its own."""
        document_ranks = rng.permutation(self._documents[-1] + 1)
        order = np.argsort(document_ranks[self._documents], kind="stable")
        rows = self._pairs.rows[order]
        starts = _opens_document(self._documents[order])
        lanes = self._lane_count(limits)
        lane_offsets = np.arange(lanes) * len(rows) // lanes

        def endless_plans() -> Iterator[DocumentPlan]:
            for segment in itertools.count():
                indices = (lane_offsets + segment) % len(rows)
                yield DocumentPlan(rows[indices], starts[indices], segment)

        return divide_rounding_up(len(rows), lanes), endless_plans()

    def build(self, plan: DocumentPlan, rng: np.random.Generator, part: BatchPart) -> Batch:
        """Build a batch of pairs, and add what the model needs to find and to clear its memory."""
        batch = self._pairs.build(plan.rows, rng, part)
        if not batch:
            return {}
        batch["net_input"]["starts"] = torch.from_numpy(plan.starts[part.of(len(plan.rows))])
        if plan.segment is not None:
            batch["net_input"].update(stream=part.stream(self.name), segment=plan.segment)
        return batch
