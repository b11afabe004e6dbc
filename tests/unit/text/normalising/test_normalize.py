"""Each kind of fault in real text, and its right result."""

import random
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.text.menksoft.reading import from_menksoft
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from untidy import UNTIDY_TEXT, script

PRIVATE, TODO = "\ue004\ue010", "ᡐᡆᡑᡆ"


def letters(text):
    text = text.replace("\u180f", "")  # a selector, which Python 3.10 takes for unassigned
    return sum(unicodedata.category(character) in ("Lu", "Ll", "Lo", "Lm", "Lt", "Co", "Cn") for character in text)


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
        ("「nom」 un «ger» ün", "「nom」_un «ger»_ün"),
        ("3 dugar nom düni", "3_dugar nom_düni"),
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
        *("waŋ yin", "čen yi", "li yin_u", "baga dugar", "nom tür", "bi ču"),
        *(f"nom {PRIVATE}", "nom \u187c", f"{TODO} nom"),
    ],
)
def test_what_is_right_or_in_doubt_stays(text):
    assert normalize(script(text), "mn_Mong") == script(text)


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
        ("zh", "乾安县的萧乾用昇腾看哪吒", None),
        ("zh", "乾淨的水", "干净的水"),
        ("zh_Hant", "以後,你 好", "以後，你好"),
        ("en", " a\u00a0 b ？ хvч 後 ", "a b ？ хvч 後"),
    ],
)
def test_cyrillic_and_chinese_are_repaired(language, found, right):
    assert normalize(found, language) == (right or found)


@given(text=UNTIDY_TEXT, language=st.sampled_from(["mn", "zh", "en"]))
def test_normalising_is_idempotent_and_loses_no_letter(text, language):
    once = normalize(text, language)
    assert normalize(once, language) == once
    assert letters(once) == letters(from_menksoft(text) if language == "mn" else text)
    assert once.splitlines() in ([], [once])


def test_the_first_version_of_the_rules_is_as_it_was():
    assert normalize("乾安县", "zh", rules=1) == "干安县"
    assert normalize(script("waŋ yin 3 dugar «ger» ün"), "mn", rules=1) == script("waŋ_yin 3 dugar «ger» ün")


def test_a_heap_of_accents_is_ordered_as_nfc_orders_it():
    assert normalize("x" + "\u0301\u0316" * 250_000, "en") == "x" + "\u0316" * 250_000 + "\u0301" * 250_000
    rng = random.Random(0)
    for _ in range(2000):
        text = rng.choice("aeиёǖ") + "".join(chr(rng.randrange(0x300, 0x370)) for _ in range(5))
        assert normalize(text, "en") == unicodedata.normalize("NFC", text)
