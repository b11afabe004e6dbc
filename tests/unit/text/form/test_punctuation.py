"""Mending the brackets and quotes that a model wrote."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.text.form.punctuation import with_matching_brackets


def mended(translation, source="a (b) «c»", copied=()):
    return "".join(with_matching_brackets(translation, source, copied))


@pytest.mark.parametrize(
    ("written", "expected"),
    [
        ("【老师]好", "【老师】好"),
        ("тэр ( миний найз ) ирсэн", "тэр (миний найз) ирсэн"),
        ("тэр (миний найз, ирсэн", "тэр (миний найз), ирсэн"),
        ("тэр найз) ирсэн", "тэр найз ирсэн"),
        ("他说“好", "他说“好”"),
        ("[тэр ирсэн", "тэр ирсэн"),  # the source has no square ones
    ],
)
def test_each_mark_gets_its_partner_or_goes(written, expected):
    assert mended(written) == expected


def test_what_was_copied_or_is_lone_in_the_source_stays():
    assert mended("үз a.mn/b) одоо", copied=["a.mn/b)"]) == "үз a.mn/b) одоо"
    assert mended("нэг 1) хоёр", source="一 1) 二") == "нэг 1) хоёр"


@given(st.text("()（）[]【】a, ", max_size=20))
def test_any_translation_ends_up_matched_with_all_its_words(written):
    result = mended(written, "(a) [b]")
    assert [result.count(opener) for opener in "(（[【a"] == [*map(result.count, ")）]】"), written.count("a")]
