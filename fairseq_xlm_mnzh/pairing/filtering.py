"""Scores the rows of a corpus, for mnzh prepare to drop those whose sides do not translate each other."""

import itertools
from collections.abc import Iterable

import numpy as np

from ..progress import counter
from .evidence import Measures, Scale, score_of
from .numbers import score_factor
from .scorers import Embedder, compare

_BLOCK_ROWS = 8192
_ROUNDS = 5
_ODDS_OF_A_TRUE_ROW = 1.5  # as a logarithm


def row_scores(embedder: Embedder, rows: Iterable[tuple[str, str]], count: int) -> np.ndarray:
    """Return the score of each of `count` rows of Mongolian and Chinese. Memory holds a few numbers for each."""
    given, shuffled, factors, rng, remaining = [], [], [], np.random.default_rng(0), iter(rows)
    with counter("scoring pairs", count, 0, "rows") as progress:
        while block := list(itertools.islice(remaining, _BLOCK_ROWS)):
            first, second, expected = compare(embedder, *zip(*block, strict=True))
            given.append(Measures.of(first, second))
            factors.append(np.array([score_factor(*row) for row in block]))
            order = rng.permutation(len(block))
            shuffled.append(Measures.of(first.rows(order[1:]), second.rows(order[:-1])))
            progress.update(len(block))
    if not given:
        return np.zeros(0)
    measures = Measures.joined(given)
    scale = _scale_of_true_rows(measures, Measures.joined(shuffled), expected)
    return score_of(scale.evidence(measures)) * np.concatenate(factors)


def _scale_of_true_rows(measures: Measures, unrelated: Measures, expected: Scale) -> Scale:
    """Fit the scale again and again, each time to the rows that the last one takes for translations."""
    scale = expected.fitted(measures, unrelated)
    for _ in range(_ROUNDS):
        scale = expected.fitted(measures.rows(scale.evidence(measures) > -_ODDS_OF_A_TRUE_ROW), unrelated)
    return scale
