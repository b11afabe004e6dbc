"""Menksoft's codes, in both directions. The words are model-written."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.text.menksoft.reading import from_menksoft, has_menksoft
from fairseq_xlm_mnzh.text.menksoft.writing import to_menksoft
from fairseq_xlm_mnzh.text.normalising.keys import text_key
from fairseq_xlm_mnzh.text.normalising.normalize import normalize, normalize_with_repairs
from fairseq_xlm_mnzh.text.scripts import TRADITIONAL, main_script
from untidy import UNTIDY_TEXT, script

SYLLABLES = st.tuples(st.sampled_from("nbhgmlsšdčjyr"), st.sampled_from("aeiouöü"), st.sampled_from(["", *"nŋlrsmgb"]))
WORDS = st.lists(SYLLABLES.map("".join), min_size=1, max_size=4).map("".join)


def key(text):
    return text_key(normalize(text, "mn"), "mn")


def test_a_letter_has_a_code_for_each_of_its_shapes():
    assert to_menksoft(script("moŋgol")) == "\ue2f2\ue289\ue2bc\ue2ec\ue289\ue2f9"
    assert from_menksoft("\ue2f2\ue289\ue2bc\ue2ec\ue289\ue2f9") == script("moŋgol")


@pytest.mark.parametrize("text", ["nom_un", "har^a mori", "bagsi_yin ger_tü᠂ sain᠃", "öhin_ü hel^e"])
def test_suffixes_detached_vowels_and_marks_come_back(text):
    codes = to_menksoft(script(text))
    assert set(codes) <= {" ", *map(chr, range(0xE234, 0xE350))}
    assert from_menksoft(codes) == script(text)


@given(WORDS, st.sampled_from(["", "_un", "_dü", "_iyar"]))
def test_any_word_keeps_its_key_there_and_back(word, suffix):
    text = script(word + suffix)
    assert key(from_menksoft(to_menksoft(text))) == key(text)


@given(st.text(st.characters(min_codepoint=0xE230, max_codepoint=0xE353), max_size=12), UNTIDY_TEXT)
def test_any_run_of_codes_is_read_whole_and_other_text_stays(codes, other):
    assert not has_menksoft(from_menksoft(codes))
    if not has_menksoft(other):
        assert from_menksoft(other) == other


def test_normalising_converts_a_mixed_line_and_counts_it():
    line = f"{to_menksoft(script('nom_un'))} {script('saŋ')} 2024 \ue004"
    assert main_script(line) == TRADITIONAL
    assert normalize_with_repairs(line, "mn") == (script("nom_un saŋ 2024 \ue004"), {"Menksoft's private-use codes"})
    assert normalize(line, "zh").startswith(line[:3])
