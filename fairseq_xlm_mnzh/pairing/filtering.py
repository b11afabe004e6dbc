"""Scores the rows of a corpus, for mnzh prepare to drop those whose sides do not translate each other."""

import itertools
from collections.abc import Iterable

import numpy as np

from ..progress import counter
from .evidence import PairFeatures, PairModel, score_of
from .numbers import score_factor
from .scorers import Embedder, embed_sides

_BLOCK_ROWS = 8192
_ROUNDS = 5
_ODDS_OF_A_TRUE_ROW = 1.5  # as a logarithm


def row_scores(embedder: Embedder, rows: Iterable[tuple[str, str]], count: int) -> np.ndarray:
    """Return the score of each of `count` rows of Mongolian and Chinese. Memory holds a few numbers for each."""
    given, shuffled, factors, rng, remaining = [], [], [], np.random.default_rng(0), iter(rows)
    with counter("scoring pairs", count, 0, "rows") as progress:
        while block := list(itertools.islice(remaining, _BLOCK_ROWS)):
            first, second, expected = embed_sides(embedder, *zip(*block, strict=True))
            given.append(PairFeatures.of(first, second))
            factors.append(np.array([score_factor(*row) for row in block]))
            order = rng.permutation(len(block))
            shuffled.append(PairFeatures.of(first.rows(order[1:]), second.rows(order[:-1])))
            progress.update(len(block))
    if not given:
        return np.zeros(0)
    features = PairFeatures.joined(given)
    model = _model_of_true_rows(features, PairFeatures.joined(shuffled), expected)
    return score_of(model.evidence(features)) * np.concatenate(factors)


def _model_of_true_rows(features: PairFeatures, unrelated: PairFeatures, expected: PairModel) -> PairModel:
    """Fit the model again and again, each time to the rows that the last fit takes for translations."""
    model = expected.fitted(features, unrelated)
    for _ in range(_ROUNDS):
        model = expected.fitted(features.rows(model.evidence(features) > -_ODDS_OF_A_TRUE_ROW), unrelated)
    return model
