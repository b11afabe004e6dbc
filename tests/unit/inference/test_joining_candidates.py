"""Joining the translations of a line's sentences."""

import itertools

from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.inference.results import Candidate, best_joined


@given(st.lists(st.lists(st.integers(-50, 0), min_size=1, max_size=3), min_size=1, max_size=5), st.integers(1, 4))
def test_the_best_joined_candidates_are_the_best_of_all_combinations(scores, count):
    choices = [[Candidate(f"{score} ", score) for score in sorted(own, reverse=True)] for own in scores]
    found = best_joined(choices, count)
    assert [one.score for one in found] == sorted(map(sum, itertools.product(*scores)), reverse=True)[:count]
    assert all(sum(map(int, one.text.split())) == one.score for one in found)
