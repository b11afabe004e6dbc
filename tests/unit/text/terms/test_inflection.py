"""Fitting an ending to a glossary's term."""

import pytest

from fairseq_xlm_mnzh.text.terms.inflection import attach
from untidy import script


@pytest.mark.parametrize(
    ("term", "forms"),
    [
        ("Япон", "Японы Японыг Японд Японоос Японоор Японтой"),
        ("Итали", "Италийн Италийг Италид Италиас Италиар Италитай"),
        ("Дубай", "Дубайн Дубайг Дубайд Дубайгаас Дубайгаар Дубайтай"),
        ("Хятад", "Хятадын Хятадыг Хятадад Хятадаас Хятадаар Хятадтай"),
        ("Сөүл", "Сөүлийн Сөүлийг Сөүлд Сөүлээс Сөүлээр Сөүлтэй"),
        ("АНУ", "АНУ-ын АНУ-ыг АНУ-д АНУ-аас АНУ-аар АНУ-тай"),
    ],
)
def test_a_cyrillic_ending_is_fitted_to_the_term(term, forms):
    endings = ["ын", "ыг", "д", "аас", "аар", "тай"]
    assert [attach(term, f"{ending} ирэв") for ending in endings] == [f"{form} ирэв" for form in forms.split()]


@pytest.mark.parametrize(
    ("term", "written", "expected"),
    [("hota", "_un", "_yin"), ("yapon", "_yin", "_u"), ("ger", "_du nom", "_tü nom"), ("ger", "_nar", "_nar")],
)
def test_a_traditional_suffix_is_fitted_to_the_term(term, written, expected):
    assert attach(script(term), script(written)) == script(term + expected)
