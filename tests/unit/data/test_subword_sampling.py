"""Cutting subwords back into the pieces that they were merged from."""

import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh.corpus.vocabulary import learn_vocabulary
from fairseq_xlm_mnzh.data.subword_sampling import SubwordSampling, merge_table
from fairseq_xlm_mnzh.text.pipeline import Language, TextPipeline
from fairseq_xlm_mnzh.text.tokenising.subwords import is_symbol

WORDS = [f" {first}{second}" for first in toy.WORDS_EN for second in toy.WORDS_EN[:5]]
PIPELINE = TextPipeline(learn_vocabulary(Counter(WORDS * 9), 400, 0), {"en": Language("en")})


def test_every_merged_piece_is_cut_into_earlier_ones():
    pieces = PIPELINE.subwords.pieces
    table = merge_table(pieces)
    assert set(table) == {index for index, piece in enumerate(pieces) if len(piece) > 1 and not is_symbol(piece)}
    for index, halves in table.items():
        assert "".join(pieces[half] for half in halves) == pieces[index]
        assert all(half < index or len(pieces[half]) == 1 for half in halves)


@given(st.lists(st.sampled_from([*WORDS, "山", "?"])), st.floats(0, 1), st.randoms(use_true_random=True))
def test_sampling_keeps_the_text(words, chance, rng):
    ids = PIPELINE.encode("".join(words), "en")
    assert set(map(PIPELINE.decode, SubwordSampling(PIPELINE, chance)(ids, ids, rng))) == {PIPELINE.decode(ids)}


def test_a_piece_is_cut_with_the_chance_asked_for():
    sampling, rng, piece = SubwordSampling(PIPELINE, 0.2), random.Random(0), max(merge_table(PIPELINE.subwords.pieces))
    assert np.mean([sampling.cut([piece], rng) != [piece] for _ in range(5000)]) == pytest.approx(0.2, abs=0.02)
