"""The rule against loops, beside a slow statement of it."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.search.step_processors import extra_copies, looping_tokens
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, PAD

A, B, C, D = WORDS = range(500, 504)


def is_loop(tokens, extra):
    for period in range(1, len(tokens)):
        copies = (3 if period < 4 else 2) + extra
        if tokens[-period * copies :] == tokens[-period:] * copies:
            return True
    phrases = [tokens[start : start + 6] for start in range(len(tokens) - 5)]
    return phrases.count(tokens[-6:]) >= 3 + extra


@given(st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=7), min_size=2, max_size=3), st.data())
def test_exactly_the_tokens_that_complete_a_loop_are_barred(runs, data):
    written = [token for run in data.draw(st.lists(st.sampled_from(runs), min_size=1, max_size=7)) for token in run]
    for length in range(1, len(written) + 1):
        tokens = [EOS, *written[:length]]
        rows, barred = looping_tokens(np.array([tokens, tokens]), np.array([0, 1]))
        for extra in (0, 1):
            assert set(barred[rows == extra]) == {word for word in WORDS if is_loop([*tokens, word], extra)}


def test_a_source_that_repeats_itself_allows_as_much():
    sources = [
        [A, B, C, D, EOS, PAD, PAD],
        [A, A, B, A, C, EOS, PAD],
        [A, A, A, EOS, PAD, PAD, PAD],
        [A, B] * 3 + [EOS],
    ]
    assert extra_copies(np.array(sources)).tolist() == [0, 0, 1, 2]
