"""The noise that makes a sentence's word states resemble those of its translation."""

import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.aligned.noise import MeaningNoise, WordNoise
from fairseq_xlm_mnzh.aligned.word_order import imitating_order
from fairseq_xlm_mnzh.aligned.words import MARK_TAG, WordSegmenter, WordSpan
from fairseq_xlm_mnzh.text.tokenising.subwords import BYTE_PIECES, FIRST_SLOT, FIRST_TEXT_ID

CUT = WordSegmenter(["<x>"] * FIRST_TEXT_ID + list(BYTE_PIECES))
PARTS = [
    "我",
    "在",
    "学校",
    "看",
    "了",
    "书",
    "的",
    "不",
    "说",
    "，",
    "。",
    "“",
    "因为",
    "3",
    " ",
    "ном",
    "Wi-Fi",
    "😀",
]


def in_bytes(text):
    return [FIRST_TEXT_ID + byte for byte in text.encode()]


@given(st.lists(st.sampled_from([*PARTS, None]), min_size=1, max_size=20), st.sampled_from(["zh", "mn"]), st.randoms())
def test_words_hold_every_id_once_and_noise_keeps_every_slot_once(parts, language, rng):
    ids = [token for part in parts for token in (in_bytes(part) if part else [FIRST_SLOT])]
    words = CUT(ids, language)
    assert [place for word in words for place in range(word.start, word.end)] == list(range(len(ids)))
    assert "".join(word.text for word in words) == "".join(part or "X" for part in parts)
    order = WordNoise(reorder=1, shuffle=3, drop=0.3, repeat=0.3).order(words, language, rng)
    assert order and sum(words[place].symbol == FIRST_SLOT for place in order) == parts.count(None)


def test_chinese_takes_the_order_of_mongolian():
    words = CUT(in_bytes("我在学校看了报纸。"), "zh")
    orders = ["".join(words[p].text for p in imitating_order(words, "zh", random.Random(seed))) for seed in range(40)]
    assert max(orders, key=orders.count) == "我学校报纸看。" and "我学校在报纸看。" in orders


def test_a_state_loses_its_context_and_moves_only_towards_similar_words():
    rng = np.random.default_rng(0)
    table = rng.normal(size=(3, 1, 200)) + rng.normal(size=(3, 9, 200))  # three groups of nine similar words
    table = (table / np.linalg.norm(table, axis=2, keepdims=True)).reshape(27, 200).astype(np.float32)
    state = table[:1] + rng.normal(size=(1, 200)).astype(np.float32) / 14
    states = (state / np.linalg.norm(state)).repeat(200, axis=0)
    words = [WordSpan(place, place + 1, "x", tag="" if place else MARK_TAG) for place in range(200)]

    plain, swapped = (MeaningNoise(table, 1, swap)(states, words, [0] * 200, random.Random(0)) for swap in (0, 1))
    assert (plain[0] == states[0]).all() and (plain[1:] @ table[0] > states[1:] @ table[0]).all()
    nearest = (swapped @ table.T).argmax(axis=1)
    assert set(nearest) == set(range(9))
    np.testing.assert_allclose(np.linalg.norm(swapped, axis=1), 1, atol=1e-5)
