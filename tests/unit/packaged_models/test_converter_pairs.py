"""The converter's training pairs, from a few model-written words."""

import random
from collections import Counter

from packaged_models.converter_pairs import explained, weighted_pairs, write_pairs

HEADWORDS = [("ажил", "ajil"), ("унших", "uNsihu"), ("сур", "sur"), ("сүр", "sür")]


def test_a_word_of_the_text_is_explained_as_a_form_even_if_it_is_misspelt():
    readings = explained(Counter(["ажлаас", "ажилаас", "уншсан", "компьютер"]), HEADWORDS)
    spellings = {word: reading.form.traditional for word, reading in readings.items()}
    assert spellings == {"ажлаас": "ajil-ača", "ажилаас": "ajil-ača", "уншсан": "uNsigsan"}


def test_a_spelling_with_two_readings_is_taught_the_commoner(tmp_path):
    rng, counts = random.Random(0), Counter({"ажлаас": 50, "ажилаас": 2})
    write_pairs(weighted_pairs(HEADWORDS, counts, rng), set(), tmp_path, rng)
    rows = Counter((tmp_path / "into-cyrillic.train.tsv").read_text().replace(" ", "").splitlines())
    assert rows["ajil-ača\tажлаас"] > 5 and not rows["ajil-ača\tажилаас"]
