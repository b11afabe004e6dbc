"""Fitting an ending to a glossary's term."""

from collections import Counter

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


@pytest.mark.parametrize(
    ("term", "forms"),
    [
        ("Нэхэмжлэх", "Нэхэмжлэхээ Нэхэмжлэхдээ Нэхэмжлэхийнхээ Нэхэмжлэхүүд Нэхэмжлэхүүдийг"),
        ("албан ажил", "ажлаа ажилдаа ажлынхаа ажлууд ажлуудыг"),
        ("доктор", "доктороо доктортоо докторынхоо докторууд докторуудыг"),
        ("4", "4-өө 4-дөө 4-ийнхөө 4-үүд 4-үүдийг"),
    ],
)
def test_a_plural_and_a_reflexive_are_fitted_too(term, forms):
    found = [attach(term, ending).split()[-1] for ending in ("аа", "даа", "ынхаа", "ууд", "уудыг")]
    assert found == forms.split()


def test_the_training_text_shows_which_stems_grow_a_letter():
    count = Counter(["усны", "сангийн"]).__getitem__
    found = [attach(term, ending, count) for term in ("ус", "сан", "ном") for ending in ("ын", "аас")]
    assert found == ["усны", "уснаас", "сангийн", "сангаас", "номын", "номоос"]


@pytest.mark.parametrize(
    ("number", "written", "expected"),
    [
        *(("2", "-аас", "-оос"), ("40", "ын", "-ийн"), ("21", "-ны", "-ний"), ("100", "-ээр", "-аар")),
        *(("9", " дугаар", " дүгээр"), ("5", " дэх", " дахь"), ("3", "-р", "-р"), ("5", " хүн", " хүн")),
        *((number, script(own), script(fitted)) for number, own, fitted in [("2", "_u", "_un"), ("4", "_du", "_dü")]),
        ("2024", script(" on"), script(" on")),
    ],
)
def test_an_ending_after_digits_follows_the_numeral(number, written, expected):
    assert attach(number, written) == number + expected
