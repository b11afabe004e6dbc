"""Keys are equal for look-alike spellings, and for nothing else."""

from collections import Counter

import pytest
from hypothesis import given

from fairseq_xlm_mnzh.text.normalising.keys import text_key
from fairseq_xlm_mnzh.text.normalising.normalize import normalize
from fairseq_xlm_mnzh.text.tokenising.word_list import Words, spellings_in
from untidy import UNTIDY_TEXT, script

MENKSOFT, TODO = "\ue315\ue27b", "ᡐᡆᡑᡆ"


def key(text, language="mn"):
    return text_key(normalize(text, language), language)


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


@given(text=UNTIDY_TEXT)
def test_keys_keep_the_letters_of_related_scripts_and_views_keep_keys(text):
    normalized = normalize(text, "mn")
    related = [letter for letter in normalized if "\u1843" <= letter <= "\u18aa"]
    assert [letter for letter in text_key(normalized, "mn") if "\u1843" <= letter <= "\u18aa"] == related
    words = Words.from_spellings(Counter(spellings_in(normalized)))
    assert text_key(words.source_view(normalized), "mn") == text_key(normalized, "mn")


def test_a_word_of_endless_final_vowels_gets_its_key():
    for connector in "\u202f\u180e":
        word = f"ᠠ{connector}" * 15_000
        assert text_key(f"{word} ᠥᠬᠡᠶ", "mn") == text_key(f"{word} ᠦᠭᠡᠢ", "mn") != text_key(f"{word} ᠨᠣᠮ", "mn")


LATER_PARTICLES = "ču čü tür tüni nügen yüm yümsen hü dag deg dür duni düni dugar düger da de"


@pytest.mark.parametrize("particle", LATER_PARTICLES.split())
def test_every_particle_has_one_key_however_it_is_attached(particle):
    keys = {text_key(normalize(script(f"nom{gap}{particle}"), "mn"), "mn") for gap in " _^"}
    assert len(keys) == 1 and "\u202f" in keys.pop()
    assert " " in text_key(script(f"nom {particle}"), "mn", rules=1)
