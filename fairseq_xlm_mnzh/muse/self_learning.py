"""Finds a map with no dictionary by self-learning (Artetxe et al. 2018): guess one, fit a map to it, and repeat."""

import itertools

import torch
from torch import Tensor
from torch.nn.functional import normalize

from ..progress import shown
from .mapping import best_matches, neighbourhood_similarity, procrustes

WORDS = 4000  # only so many of the commonest words take part
_FIRST_KEPT_SHARE = 0.1  # of the candidate translations
_PATIENCE = 15  # rounds without a gain, after which that share doubles
_LEAST_GAIN = 1e-4

Guess = tuple[Tensor, Tensor]  # rows of the source, and the rows of the target that translate them


def guess_by_similarities(sources: Tensor, targets: Tensor) -> Guess:
    """Guess a first dictionary by matching words whose similarities to the rest of their language are alike.

    Once sorted, those similarities depend neither on the order of the words nor on any rotation of the space.
    """
    count = min(len(sources), len(targets), WORDS)
    first, second = _profiles(sources[:count]), _profiles(targets[:count])
    return _both_ways(best_matches(first, second), best_matches(second, first))


def _profiles(vectors: Tensor) -> Tensor:
    """Describe each word by its sorted row of the square root of the similarity matrix: [words, words]."""
    left, singular_values, _ = torch.linalg.svd(vectors, full_matrices=False)
    root = (left * singular_values) @ left.T
    profiles = normalize(root.sort(dim=1).values)
    return normalize(profiles - profiles.mean(dim=0))


def _both_ways(forth: Tensor, back: Tensor) -> Guess:
    """Make one dictionary of each source word's best target (`forth`) and each target word's best source (`back`)."""
    return torch.cat([torch.arange(len(forth)), back]), torch.cat([forth, torch.arange(len(back))])


def self_learned(sources: Tensor, targets: Tensor, guess: Guess, label: str) -> Tensor:
    """Return the map that self-learning reaches from a guess, showing its progress under a `label`.

    At first most candidate translations are hidden at random, which shakes a poor guess out of its rut. Fewer are
    hidden each time that progress stalls, and it ends when it stalls with none hidden.
    """
    source_rows, target_rows = guess
    mapping = procrustes(sources[source_rows], targets[target_rows])
    sources, targets = sources[:WORDS], targets[:WORDS]
    kept_share = _FIRST_KEPT_SHARE
    best_quality = -1.0
    stalled_rounds = 0
    for _ in shown(itertools.count(), label, unit="rounds"):
        similarities = sources @ mapping @ targets.T
        quality = float(similarities.amax(dim=1).mean() + similarities.amax(dim=0).mean()) / 2
        if quality > best_quality + _LEAST_GAIN:
            best_quality = quality
            stalled_rounds = 0
        else:
            stalled_rounds += 1
        if stalled_rounds >= _PATIENCE:
            if kept_share == 1:
                break
            kept_share = min(1.0, 2 * kept_share)
            stalled_rounds = 0

        scores = (
            2 * similarities
            - neighbourhood_similarity(similarities)[:, None]
            - neighbourhood_similarity(similarities.T)
        )  # CSLS
        if kept_share < 1:
            scores.masked_fill_(torch.rand_like(scores) > kept_share, -torch.inf)
        source_rows, target_rows = _both_ways(scores.max(dim=1).indices, scores.max(dim=0).indices)
        mapping = procrustes(sources[source_rows], targets[target_rows])
    return mapping
