"""Each kind of fault in real text, and its right result."""

import unicodedata
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.corpus.survey import Survey
from fairseq_xlm_mnzh.text.normalising.keys import text_key
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.normalising.suffixes import CONVENTIONS, in_convention
from fairseq_xlm_mnzh.text.tokenising.word_list import Words, spellings_in
from untidy import UNTIDY_TEXT, script

MENKSOFT, TODO = "\ue315\ue27b", "ᡐᡆᡑᡆ"


def key(text, language="mn"):
    return text_key(normalize(text, language), language)


@pytest.mark.parametrize(
    ("found", "right"),
    [
        ("nom _un", "nom_un"),
        ("nom_ un", "nom_un"),
        ("nom\u00a0_un", "nom_un"),
        ("nom__un", "nom_un"),
        ("dalai ^^iin", "dalai_iin"),
        ("nom^u¹n", "nom_u¹n"),
        ("har^a^yin", "har^a_yin"),
        ("har ^a", "har^a"),
        ("nom_ bičig", "nom bičig"),
        ("nom yin", "nom_yin"),
        ("ger ün ejen i¹", "ger_ün ejen_i¹"),
        ("hagan u", "hagan_u"),
        ("nom du iyan", "nom_du_iyan"),
        ("USB yin", "USB_yin"),
        ("《nom》 i", "《nom》_i"),
        ("nom_\u200di", "nom_i"),
        ("4%¹", "4%"),
        ("¹nom ²", "nom"),
        ("ü¹²³", "ü¹"),
        ("nom\u00a0᠃", "nom᠃"),
        ("nom _ ᠂ ger", "nom᠂ ger"),
        ("nom ︖", "nom?"),
        ("︽nom︾︵ger︶！", "《nom》(ger)!"),
        ("\ufeff nom\u200b\t\u2028ger\0 ", "nom ger"),
    ],
)
def test_traditional_script_is_repaired(found, right):
    assert normalize(script(found), "mn") == script(right)


@pytest.mark.parametrize(
    "text",
    [
        *("har^a", "har^a¹ nom", "sar_a", "28_u", "1_000", "n\u200d ger", "\u200di", "t¹ē²g³i⁴"),
        *("nom bar", "nom tai", "2018 un", "ene on", "bayiha u", "nom unagan", "un nom"),
        *(f"nom {MENKSOFT}", "nom \u187c", f"{TODO} nom"),
    ],
)
def test_what_is_right_or_in_doubt_stays(text):
    assert normalize(script(text), "mn_Mong") == script(text)


def test_what_is_in_doubt_is_reported_by_line():
    survey = Survey("mn")
    for number, line in enumerate(["nom_un", f"nom {MENKSOFT}", "nom \u187c", "nom bar", "nom^un ger yin"], 1):
        survey.normalized(script(line), number)
    summary = survey.summary()
    assert [found["lines"] for found in summary["left_as_found"].values()] == [[2], [3], [4]]
    assert summary["conventions"] == {"space": 2, "nnbsp": 1, "mvs": 1}
    assert summary["repairs"] == {"suffixes after a plain space": 1, "suffixes attached by MVS": 1}


@pytest.mark.parametrize(
    "spellings",
    [
        ["nom_un", "nom^u¹n", "nom un", "nom_on", "nom _ün", "num u¹n"],
        ["öhey", "ügei"],
        ["ger_y¹in", "ger jin", "ger^yin", "ger iin"],
        ["nom bar", "nom_bar", "nom^ber"],
        ["har^a", "har_a"],
        ["Хүч", "хvч"],
    ],
)
def test_look_alikes_have_one_key(spellings):
    assert len({key(spelling if spelling[0] in "Хх" else script(spelling)) for spelling in spellings}) == 1


def test_different_words_have_different_keys():
    words = ["nom", "nam", "nom_un", "nom on", "nom_i", "hara", "har^a", "1_000", "1000", TODO, TODO[:2], f"nom{TODO}"]
    assert len({key(script(word)) for word in words}) == len(words)


def test_the_source_view_takes_the_commonest_real_spelling():
    corpus = ["ügei nom_un", "ügei ger_bar", "öhey nom_u¹n ger_un", "nom_bar ger bar"]
    words = Words.from_spellings(Counter(found for line in corpus for found in spellings_in(script(line))))
    for view in (words, Words.from_json(words.to_json()), Words.from_json(words.to_json().replace(b"1/", b"0/"))):
        assert view.source_view(script("öhey num_ün mori bar 1_000")) == script("ügei nom_un mori_bar 1_000")


@pytest.mark.parametrize(
    ("convention", "expected"), [("nnbsp", "har^a_yin"), ("mvs", "har^a^yin"), ("space", "har^a yin")]
)
def test_suffixes_come_out_in_any_convention(convention, expected):
    written = in_convention(script("har^a_yin 1_000"), convention)
    assert written == script(f"{expected} 1_000")
    assert normalize(written, "mn") == script("har^a_yin 1_000")


@pytest.mark.parametrize(
    ("language", "found", "right"),
    [
        ("mn", "хvч Kомпьютер хvv єдєр ѳмнѳ Yнэ Дaмжуулaх", "хүч Компьютер хүү өдөр өмнө Үнэ Дамжуулах"),
        ("mn", "саи\u0306н", "сайн"),
        ("mn", "Copy PCээс SIMкарт Wi-Fi-г %cийн iPhoneы TVгийн", None),
        ("zh", "以後,你 好", "以后，你好"),
        ("zh", "今天 天气 很 好 。", "今天天气很好。"),
        ("zh", "他 说 : “ 用 VPN 吧 ! ”", "他说：“用VPN吧！”"),
        ("zh", "版本３.５(测试)在 New York 发布.", "版本3.5（测试）在New York发布。"),
        ("zh", "打开文件.txt，等待...共1,000个12:30见https://a.cn/?b=1&amp;中", None),
        ("zh_Hant", "以後,你 好", "以後，你好"),
        ("en", " a\u00a0 b ？ хvч 後 ", "a b ？ хvч 後"),
    ],
)
def test_cyrillic_and_chinese_are_repaired(language, found, right):
    assert normalize(found, language) == (right or found)


def letters(text):
    text = text.replace("\u180f", "")  # a selector, which Python 3.10 takes for unassigned
    return sum(unicodedata.category(character) in ("Lu", "Ll", "Lo", "Lm", "Lt", "Co", "Cn") for character in text)


@given(text=UNTIDY_TEXT, language=st.sampled_from(["mn", "zh", "en"]))
def test_normalising_is_idempotent_and_loses_no_letter(text, language):
    once = normalize(text, language)
    assert normalize(once, language) == once
    assert letters(once) == letters(text)
    assert once.splitlines() in ([], [once])


@given(text=UNTIDY_TEXT)
def test_keys_keep_the_letters_of_related_scripts_and_views_keep_keys(text):
    normalized = normalize(text, "mn")
    related = [letter for letter in normalized if "\u1843" <= letter <= "\u18aa"]
    assert [letter for letter in text_key(normalized, "mn") if "\u1843" <= letter <= "\u18aa"] == related
    words = Words.from_spellings(Counter(spellings_in(normalized)))
    assert text_key(words.source_view(normalized), "mn") == text_key(normalized, "mn")


@given(text=UNTIDY_TEXT, convention=st.sampled_from(list(CONVENTIONS)))
def test_a_convention_changes_nothing_but_connectors(text, convention):
    def without_gaps(line):
        return line.translate(dict.fromkeys(map(ord, CONVENTIONS.values())))

    normalized = normalize(text, "mn")
    assert without_gaps(in_convention(normalized, convention)) == without_gaps(normalized)
