"""The counts and the warnings by which a collapsed translator is recognised."""

import pytest

from fairseq_xlm_mnzh.scoring.collapse import collapse_counts, collapse_warnings
from fairseq_xlm_mnzh.text.pipeline import Language
from fairseq_xlm_mnzh.text.scripts import HAN


def test_copies_and_wrong_scripts_are_counted_but_an_output_without_letters_is_neither():
    sources = ["сайн байна уу", "ном", "гал", "долоо"]
    outputs = ["Сайн байна уу?", "书", "мод", "7"]
    counts = collapse_counts(sources, outputs, Language("zh", scripts=[HAN]))
    assert (counts["outputs"], counts["copies"], counts["wrong_script"]) == (4, 1, 2)


@pytest.mark.parametrize(
    ("signal", "healthy", "unhealthy", "words"),
    [
        ("wrong_script", 30, 31, "31% of the output is in the wrong script"),
        ("copy", 30, 31, "31% of the output is a copy"),
        ("distinct", 50, 49, "(49% distinct)"),
        ("length_ratio", 0.4, 0.39, "0.39 times as long"),
        ("length_ratio", 2.5, 2.51, "2.51 times as long"),
    ],
)
def test_a_signal_warns_only_beyond_its_limit_and_only_of_its_direction(signal, healthy, unhealthy, words):
    figures = {f"{signal}_mn-zh": unhealthy, f"{signal}_zh-mn": healthy}
    (warning,) = collapse_warnings("mn-zh", figures)
    assert warning.startswith("mn-zh has collapsed")
    assert words in warning
    assert list(collapse_warnings("zh-mn", figures)) == []
