"""Mines pairs from two unordered collections, by the margin of a pair's cosine over those of its nearest neighbours."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..progress import shown
from .evidence import EmbeddedTexts, PairModel, length_ratios, score_of

NEIGHBOURS = 4  # beside the nearest, against whose mean cosine the margin is taken
_BLOCK_ROWS = 4096  # of each side, so that memory holds one block's cosines at a time
_EVEN_MARGIN, _EVIDENCE_PER_MARGIN = 0.33, 40.0  # where the model's `gap` is 1
_LEAST_GAP_PER_NEIGHBOURHOOD = 2.0


class MinedPairs(NamedTuple):
    """The sentences that are each other's best match, by their indices."""

    first: np.ndarray
    second: np.ndarray
    scores: np.ndarray


class Neighbours(NamedTuple):
    """The sentences of the other side that are nearest to each sentence, the very nearest first."""

    cosines: Tensor
    indices: Tensor

    def add(self, rows: slice, cosines: Tensor, first_index: int) -> None:
        """Take in the `cosines` of some rows with a block of the other side."""
        found, indices = cosines.topk(min(self.cosines.size(1), cosines.size(1)))
        self.cosines[rows], order = torch.cat([self.cosines[rows], found.cpu()], dim=1).topk(self.cosines.size(1))
        self.indices[rows] = torch.cat([self.indices[rows], first_index + indices.cpu()], dim=1).gather(1, order)


def nearest(first: np.ndarray, second: np.ndarray, count: int, device: torch.device) -> tuple[Neighbours, Neighbours]:
    """Return up to `count` nearest vectors of the other side, for each side's vectors."""
    forward, backward = (
        Neighbours(torch.full(shape, -2.0), torch.zeros(shape, dtype=torch.long))
        for shape in ((len(first), min(count, len(second))), (len(second), min(count, len(first))))
    )
    for row in shown(range(0, len(first), _BLOCK_ROWS), "searching", unit="blocks"):
        rows = slice(row, row + _BLOCK_ROWS)
        own = torch.from_numpy(first[rows]).to(device, torch.float32)
        for column in range(0, len(second), _BLOCK_ROWS):
            columns = slice(column, column + _BLOCK_ROWS)
            cosines = own @ torch.from_numpy(second[columns]).to(device, torch.float32).T
            forward.add(rows, cosines, column)
            backward.add(columns, cosines.T.contiguous(), row)
    return forward, backward


def mine(first: EmbeddedTexts, second: EmbeddedTexts, model: PairModel, device: torch.device) -> MinedPairs:
    """Return each two sentences that have the greatest margin with each other, in the order of the first side."""
    sides = nearest(first.vectors, second.vectors, 1 + NEIGHBOURS, device)
    # Where a collection has too few sentences, the missing neighbours count as unrelated.
    neighbourhoods = [
        model.unrelated + (side.cosines[:, 1:] - model.unrelated).sum(dim=1) / NEIGHBOURS for side in sides
    ]
    best = []
    for side, own, other in zip(sides, neighbourhoods, neighbourhoods[::-1], strict=True):
        greatest, choices = (side.cosines - (own[:, None] + other[side.indices]) / 2).max(dim=1)
        best.append((greatest.numpy(), side.indices.gather(1, choices[:, None])[:, 0].numpy()))
    (margins, partners), (_, returned) = best
    indices = np.flatnonzero(returned[partners] == np.arange(first.size))
    ratios = length_ratios(first.lengths[indices], second.lengths[partners[indices]])
    # A dictionary of another field shows no gap on the sample, and chance alone would then give margin enough.
    gap = max(
        model.gap,
        _LEAST_GAP_PER_NEIGHBOURHOOD * float(torch.cat(neighbourhoods).median() - model.unrelated),
        1e-3,
    )
    evidence = _EVIDENCE_PER_MARGIN * (margins[indices] / gap - _EVEN_MARGIN)
    return MinedPairs(indices, partners[indices], score_of(evidence + model.length_evidence(ratios)))
