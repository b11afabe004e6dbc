"""Denoising's noise, and the slots that are put into monolingual text."""

import random
from collections import Counter

import pytest

from fairseq_xlm_mnzh.data.noise import DenoisingNoise, SlotInsertion
from fairseq_xlm_mnzh.text.protecting.slots import Slotted
from fairseq_xlm_mnzh.text.tokenising.subwords import MASK

WORDS = [first + last for first in "бгдзс" for last in ("ар", "элэг", "он", "ум")]


def test_noise_moves_drops_and_masks_whole_words_at_its_rates(pipeline, grouper):
    ids, rng, fates, moves = pipeline.encode(" ".join(WORDS), "mn"), random.Random(0), Counter(), Counter()
    words = grouper(ids)
    assert [pipeline.decode(word) for word in words] == WORDS
    for _ in range(500):
        shuffled, target = DenoisingNoise(grouper, drop=0, mask=0)(ids, ids, rng)
        assert target == ids
        moves.update(abs(words.index(word) - place) for place, word in enumerate(grouper(shuffled)))
        fates.update(
            "masked" if word == (MASK,) else word in words
            for word in grouper(DenoisingNoise(grouper)(ids, ids, rng)[0])
        )
    assert set(moves) == {0, 1, 2}
    assert fates.total() / 10_000 == pytest.approx(0.9, abs=0.01)
    assert fates["masked"] / fates.total() == pytest.approx(0.1, abs=0.01)
    assert not fates[False]


def test_a_slot_stands_as_it_does_when_translating(pipeline, grouper):
    ids, found = pipeline.encode("бар гон дум", "mn"), set()
    for seed in range(50):
        source, target = SlotInsertion(grouper, 1.0)(ids, ids, random.Random(seed))
        assert source == target
        found.add(tuple(source))
    for texts in (["", " гон дум"], ["бар ", " дум"]):
        assert tuple(Slotted(texts, [0]).encode(pipeline, "mn")) in found
