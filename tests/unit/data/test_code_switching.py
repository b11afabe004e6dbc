"""Swapping words for their translations in a dictionary."""

import random

import pytest

import toy
from fairseq_xlm_mnzh.data.code_switching import code_switchers
from fairseq_xlm_mnzh.data.words import joined


def test_switching_finds_inflected_and_longest_terms_and_prefers_common_translations(pipeline, grouper):
    rows = [("ном", "山"), ("ном", "水"), ("цаг агаар", "风雨"), ("цаг", "日"), (toy.WORDS_MN[0], "风")]
    entries = {("mn", "zh"): rows, ("zh", "mn"): [row[::-1] for row in rows]}
    mongolian = f"Номын цаг агаар ба цаг {toy.WORDS_MN[0]}{toy.PLURAL_MN}"
    samples = {"mn": pipeline.encode(mongolian, "mn"), "zh": pipeline.encode("山", "zh") * 99}

    def switched(text, language, chance):
        switcher, _ = code_switchers(entries, samples, pipeline, chance)[language]
        return pipeline.decode(joined(switcher(grouper(pipeline.encode(text, language)), random.Random(0))))

    assert switched(mongolian, "mn", 1) == "山风雨 ба日风"
    assert switched(mongolian, "mn", 0) == mongolian
    assert switched("水", "zh", 1) == "ном"
    assert switched("ном " * 400, "mn", 0.3).count("山") == pytest.approx(120, abs=25)
