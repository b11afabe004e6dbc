"""Converting between scripts with the shipped character models. The sentences are model-written."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh import Converter, convert
from fairseq_xlm_mnzh.conversion.spelling import MODELS
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.text.conversion.pieces import HYPHENATED
from fairseq_xlm_mnzh.text.menksoft.writing import to_menksoft
from fairseq_xlm_mnzh.text.normalising.keys import text_key
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from untidy import UNTIDY_TEXT, script

SENTENCES = {
    "Би маргааш ном уншина.": "bi margasi nom uŋsin^a᠃",
    "Аав гэрт ирсэн, ээж ажилдаа явлаа.": "abu ger_tü iregsen᠂ eji ajil_du_ban yabul^a᠃",
    "Чи хаана байна? Мэдэхгүй.": "či hamig^a bayin^a? medehü ügei᠃",
}
KEPT = [
    "-3.5",
    "12:30",
    "https://a.mn/ном?b=1",
    "тайлан.pdf",
    "%1$s",
    "<b>",
    "`ном, бичиг`",
    "Word, Excel",
    "你好，书。",
]


def key(text):
    return text_key(normalize(text, "mn"), "mn")


@pytest.mark.parametrize(("cyrillic", "traditional"), SENTENCES.items())
def test_inflected_words_marks_and_capitals_go_both_ways(cyrillic, traditional):
    assert key(convert(cyrillic, "mn_Mong")) == key(script(traditional))
    for typed in (traditional, traditional.replace("_", " "), traditional.replace("_", "^").replace("᠃", " ᠃")):
        assert convert(script(typed), "mn_Cyrl") == cyrillic
    assert convert(to_menksoft(script(traditional)), "mn-Cyrl") == cyrillic
    assert key(convert(cyrillic.upper(), "menksoft")) == key(script(traditional))


@given(st.lists(st.sampled_from(KEPT), min_size=1, max_size=3))
def test_numbers_addresses_and_other_languages_stay(kept):
    def line(word):
        return f"  {word} {f' {word} '.join(kept)} {word}\t{kept[0]}"

    assert convert(line("ном"), "mn_Mong") == line(script("nom"))
    assert convert(line(script("nom")), "mn_Cyrl") == line("ном")


@pytest.mark.parametrize(
    ("cyrillic", "traditional"),
    [("5-ны", "5_u"), ("21-д", "21_dü"), ("3-р", "3_dugar"), ("40-өөс", "40_eče"), ("USB-ээр", "USB_iyer")],
)
def test_an_ending_after_a_number_or_a_name_is_converted(cyrillic, traditional):
    assert convert(f"{cyrillic} ном", "mn_Mong") == script(f"{traditional} nom")
    assert convert(script(f"{traditional} nom"), "mn_Cyrl") == f"{cyrillic} ном"


def test_what_cannot_be_spelled_stays_and_is_counted():
    converter = Converter()
    assert converter.convert("1. АНУ-ын Б. ном \ue004", "mn_Mong") == script("1. АНУ_un Б. nom \ue004")
    assert converter.convert(["ᡐᡆᡑᡆ", script("᠒᠐ nom")], "mn_Cyrl") == ["ᡐᡆᡑᡆ", "20 ном"]
    assert list(converter.counts.values()) == [1, 3, 2]


def test_letters_that_were_chosen_by_their_looks_come_back_in_a_real_spelling():
    assert convert(to_menksoft(script("muŋgul nom_un")), "mn_Mong") == script("moŋgol nom_un")


@given(UNTIDY_TEXT, st.sampled_from(["mn_Mong", "mn_Cyrl", "menksoft"]))
def test_any_text_keeps_its_lines_its_cells_and_its_chinese(text, to):
    pattern = "[\n\t\u4e00-\u9fff]"
    assert re.findall(pattern, convert(text, to)) == re.findall(pattern, text)


def test_a_users_list_overrules_the_models_under_endings_too(tmp_path):
    entries = [("Хөххот", script("höhe hota")), ("ном", script("debter")), ("Болор", script("bolor"))]
    converter = Converter(toy.write_pairs(tmp_path / "words.tsv", entries), suffixes="space")
    cyrillic, traditional = "Хөххотод Болорын номыг", script("höhe hota du bolor un debter i")
    assert converter.convert(cyrillic, "mn_Mong") == traditional
    assert converter.convert(traditional, "mn_Cyrl") == cyrillic
    with pytest.raises(UserError, match="line 4: this row lacks one of the two scripts"):
        Converter(toy.write_pairs(tmp_path / "bad.tsv", [*entries, ("сан", "sang")]))


def test_chinese_changes_its_characters_but_not_in_an_address():
    assert convert("发现头发 https://a.cn/发现", "zh-Hant") == "發現頭髮 https://a.cn/发现"
    assert convert("發現頭髮", "zh_CN") == "发现头发"
    with pytest.raises(UserError, match="no conversion into 'mn'"):
        convert("ном", "mn")


def test_the_models_are_small():
    assert sum(path.stat().st_size for path in MODELS.glob("into-*/*")) < 5e6


@pytest.mark.parametrize(
    ("cyrillic", "traditional"),
    [
        *(("тавин", "tabin"), ("аж ахуйн", "aju ahui_yin"), ("хувиар", "hubi_bar"), ("лхагва", "łagba")),
        *(("бичгээр", "bičig_iyer"), ("усны", "usun_u"), ("хайрласан", "hayiralagsan"), ("Хөх хотод", "höhe hota_du")),
        *(("Батболд", "batubolod"), ("Ганболдын", "gaŋbolod_un"), ("Алтанцэцэгт", "altančečeg_tü")),
        ("Улаанбаатараас", "ulaganbagatur_ača"),
    ],
)
def test_irregular_words_and_names_go_both_ways(cyrillic, traditional):
    assert convert(cyrillic, "mn_Mong") == script(traditional)
    assert convert(script(traditional), "mn_Cyrl") == cyrillic


@pytest.mark.parametrize(
    ("cyrillic", "spellings"),
    [
        ("хурдан", "hurdun hordon hurdon"),
        ("монгол", "moŋgol muŋgul"),
        ("өдөр", "edür edör"),
        ("сургуулийн", "surgaguli_yin sorgagoli_yin"),
        ("дэлхий", "delehei delegei"),
        ("Хөх хотод", "höhehota_du hühehuta_du"),
    ],
)
def test_spellings_that_look_alike_are_read_as_one(cyrillic, spellings):
    typed = [script(spelling) for spelling in spellings.split()]
    assert len(set(map(key, typed))) == 1
    assert Converter().convert(typed, "mn_Cyrl") == [cyrillic] * len(typed)


def test_two_common_words_that_look_alike_are_read_as_typed():
    assert convert(script("urtu ordon"), "mn_Cyrl") == "урт ордон"
    assert convert(script("nara meden^e"), "mn_Cyrl") == "нар мэднэ"  # not нэр, and no name


def test_an_odd_space_is_as_a_plain_one_and_a_soft_hyphen_is_counted():
    converter = Converter()
    assert converter.convert(script("moŋgol\xa0un\xa0teühe 5\u2009du"), "mn_Cyrl") == "монголын\xa0түүх 5-нд"
    assert converter.convert("Мон\xadгол", "mn_Mong") == script("moŋgol")
    assert converter.counts[HYPHENATED] == 1


def test_a_listed_verb_is_found_in_its_forms(tmp_path):
    converter = Converter(toy.write_pairs(tmp_path / "words.tsv", [("чатлах", script("čatlahu"))]))
    assert converter.convert("чаталсан чатална", "mn_Mong") == script("čatlagsan čatlan^a")
    assert converter.convert(script("čatlagsan čatlan^a"), "mn_Cyrl") == "чаталсан чатална"
