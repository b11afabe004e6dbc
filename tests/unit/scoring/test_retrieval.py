"""Sentence retrieval, against a search that compares one pair of vectors at a time."""

import numpy as np
import pytest
from scipy.spatial.distance import cosine

from fairseq_xlm_mnzh.scoring.retrieval import count_retrieved


def slow_count(queries, candidates):
    queries, candidates = queries - queries.mean(axis=0), candidates - candidates.mean(axis=0)
    found = 0
    for row, query in enumerate(queries):
        distances = [cosine(query, candidate) for candidate in candidates]
        found += distances.index(min(distances)) == row
    return found


@pytest.mark.parametrize("seed", range(3))
def test_both_directions_are_counted_whatever_each_languages_mean(seed):
    rng = np.random.default_rng(seed)
    first = rng.normal(size=(30, 6))
    second = first + 0.7 * rng.normal(size=first.shape) + 50
    expected = slow_count(first, second) + slow_count(second, first)
    assert 10 < expected < 55
    assert count_retrieved(first, second, range(30), range(30)) == expected


def test_another_copy_of_the_right_sentence_counts():
    vectors = np.array([[1.0, 0], [1, 0], [0, 1]])
    assert count_retrieved(vectors, vectors, "aab", "xxy") == 6
    assert count_retrieved(vectors, vectors, "aab", "xzy") == 5
