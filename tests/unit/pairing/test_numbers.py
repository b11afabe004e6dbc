"""Numbers that differ lower a pair's score, whichever way the pair was found."""

from collections import Counter

import numpy as np
import pytest
import torch

from fairseq_xlm_mnzh.pairing.evidence import DOUBTFUL_BELOW
from fairseq_xlm_mnzh.pairing.filtering import row_scores
from fairseq_xlm_mnzh.pairing.finding import aligned_pairs, mined_pairs
from fairseq_xlm_mnzh.pairing.numbers import score_factor
from fairseq_xlm_mnzh.pairing.reading import LocatedSentence


@pytest.mark.parametrize(
    ("mongolian", "chinese"),
    [
        ("Сургууль 500 сурагчтай.", "学校有800名学生。"),
        ("Сургууль 500 сурагчтай.", "学校有5000名学生。"),
        ("2020 онд 3.5 хувь", "2020年35%"),
        ("142 мянган хүн", "1.42亿人"),
        ("᠕᠐᠐ ᠰᠤᠷᠤᠭᠴᠢ", "８００名学生"),
        ("15:00 цагт", "下午4点"),
    ],
)
def test_numbers_that_differ_make_any_pair_doubtful(mongolian, chinese):
    assert score_factor(mongolian, chinese) < DOUBTFUL_BELOW


@pytest.mark.parametrize(
    ("mongolian", "chinese"),
    [
        ("1 500 хүн, 3,5 хувь", "1,500人，3.50%"),
        ("1.5 сая төгрөг", "150万图格里克"),
        ("5.5 сая гаруй", "550多万"),
        ("᠕᠐᠐ ᠰᠤᠷᠤᠭᠴᠢ", "５００名学生"),
        ("2025.09.15", "2025年9月15日"),
        ("15:00 цагт", "下午3点"),
        ("1930-аад онд 160 км", "20 世纪 30 年代，160 千米"),
        ("20 ᠳ᠋ᠤᠭᠠᠷ ᠵᠠᠭᠤᠨ", "20世纪30年代"),
        ("3 хүн 2020 онд", "2020年三个人"),
    ],
)
def test_the_same_numbers_in_other_forms_cost_nothing(mongolian, chinese):
    assert score_factor(mongolian, chinese) == 1


def test_long_runs_of_digits_take_linear_time():
    assert score_factor("1" * 300_000 + " 1,000" * 20_000, "2" * 300_000) < 1


class BlindToNumbers:
    """Gives the two texts in each place the same vector."""

    steadiness = 0.6

    def __call__(self, sides):
        vectors = np.eye(len(sides[0]), dtype=np.float16)
        return vectors, vectors


def test_aligning_mining_and_filtering_all_lower_the_score():
    rows = [(f"Сургууль {number} сурагчтай.", f"学校有{number}名学生。") for number in range(500, 508)]
    rows[3] = (rows[3][0], "学校有800名学生。")
    sides = tuple([[LocatedSentence(text, "a", "") for text in side]] for side in zip(*rows, strict=True))
    aligned = aligned_pairs(sides, BlindToNumbers(), 0.25, are_matched=True)
    mined = mined_pairs(sides, BlindToNumbers(), 0.25, torch.device("cpu"), Counter())
    all_scores = [[pair.score for pairs in found.documents for pair in pairs] for found in (aligned, mined)]
    for scores in (*all_scores, row_scores(BlindToNumbers(), rows, len(rows))):
        assert [0.25 < score < DOUBTFUL_BELOW for score in scores] == [index == 3 for index in range(8)]
