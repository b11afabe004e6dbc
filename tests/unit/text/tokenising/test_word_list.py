"""The commonest spelling of each word."""

from collections import Counter

from fairseq_xlm_mnzh.text.tokenising.word_list import Words, spellings_in
from untidy import script


def test_the_source_view_takes_the_commonest_real_spelling():
    corpus = ["ügei nom_un", "ügei ger_bar", "öhey nom_u¹n ger_un", "nom_bar ger bar"]
    words = Words.from_spellings(Counter(found for line in corpus for found in spellings_in(script(line))))
    for view in (words, Words.from_json(words.to_json()), Words.from_json(words.to_json().replace(b"1/", b"0/"))):
        assert view.source_view(script("öhey num_ün mori bar 1_000")) == script("ügei nom_un mori_bar 1_000")
