"""What a mark does to the numbers beside it. The examples are model-written."""

import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.text.form.codes import take_codes
from fairseq_xlm_mnzh.text.form.punctuation import ROUND, SQUARE
from fairseq_xlm_mnzh.text.protecting.finding import find_protected


def values(raw, source="mn", target="zh"):
    marked = take_codes(raw)
    return [span.value for span in find_protected(marked.text, source, target, copied=marked.copied)]


@pytest.mark.parametrize(
    "number",
    [
        *("10<sup>6</sup>", "10<sup>-3</sup>", "500<sup>1, 2</sup>", '500<sup><a href="#n">[1]</a></sup>'),
        *("H<sub>2</sub>O", "<sup>14</sup>C", "<del>500</del><ins>400</ins>", "<s>$500</s> <b>$400</b>", "~~500~~400"),
        *("<b>1</b>00", "<b>3</b>-<b>5</b>", "<b>5</b> 100", "[1](a)[2](b)", "1<!-- -->00", "10<x1/>", "<g1>2</g1>024"),
    ],
)
def test_a_number_is_copied_with_the_marks_within_it(number):
    assert values(f"үнэ нь {number} байна") == [number]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("<del>үнэ 500</del>400 байна", ["500", "400"]),
        ("<a href='a'>хуудас 1</a><a href='b'>200 хүн</a> ирэв", ["1", "200"]),
        ("<del>5 сая</del><ins>4 сая</ins> болсон", ["500万", "400万"]),
        ("үнэ <b>1</b>00 мянган төгрөг", ["10万"]),
        ("үнэ <b>3</b>-<b>5</b> сая", ["300万-500万"]),
        ("<b>үнэ 1</b>25 төгрөг", ["125"]),
        ("үнэ 500<sup>1</sup> мянган төгрөг", ["500<sup>1</sup>×1000"]),
        ("үнэ 10<x1/> сая, 500<sup>а</sup> байна", ["10<x1/>×100万", "500<sup>а</sup>"]),
        ("талбай 20 м<sup>2</sup> байна", ["20 m<sup>2</sup>"]),
    ],
)
def test_other_marks_end_a_number_unless_it_plainly_runs_through_them(raw, expected):
    assert values(raw) == expected


def test_a_footnote_is_no_word_and_struck_words_stay_apart():
    marked = take_codes("ном<sup>1</sup> <del>улаан</del><ins>хөх</ins> гэрэл")
    assert marked.text.split() == ["ном", "улаан", "хөх", "гэрэл"]
    assert marked.codes[0].opening == "<sup>1</sup>"


@given(st.lists(st.tuples(st.sampled_from(["sup", "sub", "del", "s"]), st.integers(0, 999), st.integers(0, 999))))
def test_raised_and_struck_digits_never_join_their_neighbours(parts):
    raw = "үнэ " + "".join(f"{plain}<{name}>{marked}</{name}>" for name, plain, marked in parts) + " байна"
    assert re.findall("[0-9]+", " ".join(values(raw))) == re.findall("[0-9]+", raw)


FRAGMENTS = [
    *"1 0.,-()[]【】*a😀一、б",
    *("<b>", "</b>", "<sup>", "</sup>", "<del>", "</del>", "~~", "](u)", "ном", "万", "<!---->", "1) ", "（一）"),
]


@given(st.lists(st.sampled_from(FRAGMENTS), max_size=12).map("".join))
def test_no_character_is_lost_or_doubled(raw):
    def written(codes):
        return "".join(code.opening + written(code.children) + code.closing for code in codes)

    front, text, codes, back, _ = take_codes(raw, brackets=SQUARE + ROUND)
    assert Counter("".join((front + text + written(codes) + back).split())) == Counter("".join(raw.split()))
