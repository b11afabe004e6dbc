"""mnzh train-segmenter."""

import re

import pytest

import toy
from running import refusal, run
from segmented_text import segmented_chinese


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("zh", segmented_chinese(300)),
        ("mn", [f"{a}{b}{c}|ууд {a}{b}{c}" for a in "бгдлмн" for b in "аэоө" for c in "лмрс"]),
    ],
)
def test_a_segmenter_learns_from_segmented_text(tmp_path, language, lines):
    options = ["--segmented", toy.write_lines(tmp_path / "text", lines), "--out", tmp_path / "model"]
    output = run("mnzh", "train-segmenter", "--lang", language, *options).stdout
    assert float(re.search(r"F1 = ([\d.]+)", output)[1]) > 0.95


def test_text_with_too_few_boundaries_is_refused(tmp_path):
    raw = toy.write_lines(tmp_path / "raw.txt", [toy.WORDS_MN[0] + toy.PLURAL_MN, toy.WORDS_MN[1]])
    message = refusal("mnzh", "train-segmenter", "--lang", "mn", "--raw", raw, "--out", tmp_path / "model")
    assert "too few boundaries" in message
