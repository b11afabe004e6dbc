"""Mapping with no dictionary by self-learning: guess one, fit a map to it, and guess again (Artetxe et al. 2018)."""

import itertools

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..progress import shown
from .mapping import crowding, nearest, procrustes

WORDS = 4000
_FIRST_KEPT_SHARE, _PATIENCE, _LEAST_GAIN = 0.1, 15, 1e-4

Guess = tuple[Tensor, Tensor]  # rows of the source, and the rows of the target that translate them


def guess_by_similarities(sources: Tensor, targets: Tensor) -> Guess:
    """A word's sorted similarities to the rest of its language are alike in any language, and under any rotation."""
    count = min(len(sources), len(targets), WORDS)
    first, second = _profiles(sources[:count]), _profiles(targets[:count])
    return _both_ways(nearest(first, second, first)[:, 0], nearest(second, first, second)[:, 0])


def _profiles(vectors: Tensor) -> Tensor:
    left, strengths, _ = torch.linalg.svd(vectors, full_matrices=False)
    profiles = normalize(((left * strengths) @ left.T).sort(dim=1).values)  # of the similarities' square root
    return normalize(profiles - profiles.mean(dim=0))


def _both_ways(forth: Tensor, back: Tensor) -> Guess:
    return torch.cat([torch.arange(len(forth)), back]), torch.cat([forth, torch.arange(len(back))])


def self_learned(sources: Tensor, targets: Tensor, guess: Guess, label: str) -> Tensor:
    """At first most candidates are hidden at random, which shakes a poor guess out of its rut."""
    mapping = procrustes(sources[guess[0]], targets[guess[1]])
    sources, targets = sources[:WORDS], targets[:WORDS]
    kept_share, best, stalled = _FIRST_KEPT_SHARE, -1.0, 0
    for _ in shown(itertools.count(), label, unit="rounds"):
        similarities = sources @ mapping @ targets.T
        quality = float(similarities.amax(dim=1).mean() + similarities.amax(dim=0).mean()) / 2
        best, stalled = (quality, 0) if quality > best + _LEAST_GAIN else (best, stalled + 1)
        if stalled >= _PATIENCE:
            if kept_share == 1:
                break
            kept_share, stalled = min(1.0, 2 * kept_share), 0
        scores = 2 * similarities - crowding(similarities)[:, None] - crowding(similarities.T)
        if kept_share < 1:
            scores.masked_fill_(torch.rand_like(scores) > kept_share, -torch.inf)
        rows, columns = _both_ways(scores.max(dim=1).indices, scores.max(dim=0).indices)
        mapping = procrustes(sources[rows], targets[columns])
    return mapping
