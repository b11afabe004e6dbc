"""Finds pairs in two unordered collections. A pair must stand out from the other near sentences of both its sides."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..progress import shown
from .evidence import Scale, Texts, length_ratios, score_of

NEIGHBOURS = 4  # beside the nearest, against whose mean cosine the margin is taken
_BLOCK_ROWS = 4096  # of each side, so that memory holds one block's cosines at a time
_EVEN_MARGIN, _EVIDENCE_PER_MARGIN = 0.33, 40.0  # where the scale's gap is 1
_LEAST_GAP_PER_CROWD = 2.0


class Mined(NamedTuple):
    """The sentences that are each other's best match, by their places."""

    first: np.ndarray
    second: np.ndarray
    scores: np.ndarray


class Nearest(NamedTuple):
    """The sentences of the other side that are nearest to each sentence, the very nearest first."""

    cosines: Tensor
    places: Tensor

    def add(self, rows: slice, cosines: Tensor, first_place: int) -> None:
        """Take in the `cosines` of some rows with a block of the other side."""
        found, places = cosines.topk(min(self.cosines.size(1), cosines.size(1)))
        self.cosines[rows], order = torch.cat([self.cosines[rows], found.cpu()], dim=1).topk(self.cosines.size(1))
        self.places[rows] = torch.cat([self.places[rows], first_place + places.cpu()], dim=1).gather(1, order)


def nearest(first: np.ndarray, second: np.ndarray, count: int, device: torch.device) -> tuple[Nearest, Nearest]:
    """Return up to `count` nearest vectors of the other side, for each side's vectors."""
    forward, backward = (
        Nearest(torch.full(shape, -2.0), torch.zeros(shape, dtype=torch.long))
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


def mine(first: Texts, second: Texts, scale: Scale, device: torch.device) -> Mined:
    """Return each two sentences that have the greatest margin with each other, in the order of the first side."""
    sides = nearest(first.vectors, second.vectors, 1 + NEIGHBOURS, device)
    # Where a collection has too few sentences, the missing neighbours count as unrelated.
    crowds = [scale.unrelated + (side.cosines[:, 1:] - scale.unrelated).sum(dim=1) / NEIGHBOURS for side in sides]
    best = []
    for side, own, other in zip(sides, crowds, crowds[::-1], strict=True):
        greatest, choices = (side.cosines - (own[:, None] + other[side.places]) / 2).max(dim=1)
        best.append((greatest.numpy(), side.places.gather(1, choices[:, None])[:, 0].numpy()))
    (margins, partners), (_, returned) = best
    places = np.flatnonzero(returned[partners] == np.arange(first.size))
    ratios = length_ratios(first.lengths[places], second.lengths[partners[places]])
    # A dictionary of another field shows no gap on the sample, and chance alone would then give margin enough.
    gap = max(scale.gap, _LEAST_GAP_PER_CROWD * float(torch.cat(crowds).median() - scale.unrelated), 1e-3)
    evidence = _EVIDENCE_PER_MARGIN * (margins[places] / gap - _EVEN_MARGIN)
    return Mined(places, partners[places], score_of(evidence + scale.length_evidence(ratios)))
