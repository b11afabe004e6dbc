"""Denoising's noise, code-switching, schedules, documents in batches, and the signals that validation logs."""

import random
from collections import Counter

import numpy as np
import pytest
import torch

import toy
from fairseq_xlm_mnzh.data.batches import BatchLimits, Split
from fairseq_xlm_mnzh.data.code_switching import code_switchers
from fairseq_xlm_mnzh.data.document_batches import DocumentPairs
from fairseq_xlm_mnzh.data.noise import Noise, Slotting
from fairseq_xlm_mnzh.data.pairs import Side, TranslationPairs
from fairseq_xlm_mnzh.data.schedules import Schedule
from fairseq_xlm_mnzh.data.words import WordCutter, joined
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.token_files import TokenList
from fairseq_xlm_mnzh.tasks.validation.collapse import CollapseSignals
from fairseq_xlm_mnzh.text.pipeline import Language
from fairseq_xlm_mnzh.text.protecting.slots import Slotted
from fairseq_xlm_mnzh.text.scripts import HAN
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, MASK

WORDS = [first + last for first in "бгдзс" for last in ("ар", "элэг", "он", "ум")]


@pytest.fixture
def cutter(pipeline):
    return WordCutter(pipeline.subwords.pieces)


def test_noise_moves_drops_and_masks_whole_words_at_its_rates(pipeline, cutter):
    ids, rng, fates, moves = pipeline.encode(" ".join(WORDS), "mn"), random.Random(0), Counter(), Counter()
    words = cutter(ids)
    assert [pipeline.decode(word) for word in words] == WORDS
    for _ in range(500):
        shuffled, target = Noise(cutter, drop=0, mask=0)(ids, ids, rng)
        assert target == ids
        moves.update(abs(words.index(word) - place) for place, word in enumerate(cutter(shuffled)))
        fates.update("masked" if word == (MASK,) else word in words for word in cutter(Noise(cutter)(ids, ids, rng)[0]))
    assert set(moves) == {0, 1, 2}
    assert fates.total() / 10_000 == pytest.approx(0.9, abs=0.01)
    assert fates["masked"] / fates.total() == pytest.approx(0.1, abs=0.01)
    assert not fates[False]


def test_a_slot_stands_as_it_does_when_translating(pipeline, cutter):
    ids, found = pipeline.encode("бар гон дум", "mn"), set()
    for seed in range(50):
        source, target = Slotting(cutter, 1.0)(ids, ids, random.Random(seed))
        assert source == target
        found.add(tuple(source))
    for texts in (["", " гон дум"], ["бар ", " дум"]):
        assert tuple(Slotted(texts, [0]).encode(pipeline, "mn")) in found


def test_switching_finds_inflected_and_longest_terms_and_prefers_common_translations(pipeline, cutter):
    rows = [("ном", "山"), ("ном", "水"), ("цаг агаар", "风雨"), ("цаг", "日"), (toy.WORDS_MN[0], "风")]
    entries = {("mn", "zh"): rows, ("zh", "mn"): [row[::-1] for row in rows]}
    mongolian = f"Номын цаг агаар ба цаг {toy.WORDS_MN[0]}{toy.PLURAL_MN}"
    samples = {"mn": pipeline.encode(mongolian, "mn"), "zh": pipeline.encode("山", "zh") * 99}

    def switched(text, language, chance):
        switcher, _ = code_switchers(entries, samples, pipeline, chance)[language]
        return pipeline.decode(joined(switcher(cutter(pipeline.encode(text, language)), random.Random(0))))

    assert switched(mongolian, "mn", 1) == "山风雨 ба日风"
    assert switched(mongolian, "mn", 0) == mongolian
    assert switched("水", "zh", 1) == "ном"
    assert switched("ном " * 400, "mn", 0.3).count("山") == pytest.approx(120, abs=25)


def test_a_schedule_is_piecewise_linear():
    schedule = Schedule("0:1,100:0.1,300:0", "--weight")
    assert [schedule(update) for update in (0, 50, 100, 200, 999)] == pytest.approx([1, 0.55, 0.1, 0.05, 0])
    assert (Schedule("0.5", "--weight")(7), Schedule("0:0,9:0", "--weight").is_used) == (0.5, False)
    for text in ("", "-1", "nan", "1,2", "5:1,5:0", "a:1", "1:2:3"):
        with pytest.raises(UserError, match="--weight"):
            Schedule(text, "--weight")


@pytest.mark.parametrize("training", [False, True])
def test_a_sentence_follows_the_one_before_it_or_opens_a_document(training):
    starts = np.array([True, *(np.random.default_rng(0).random(59) < 0.3)])
    side = Side(0, TokenList([[100, 101, EOS]] * 60))
    source = DocumentPairs(TranslationPairs("a", (side, side), 9, training), starts)
    batches = list(Split([source], training).epoch(BatchLimits(12, None), 1, 1))
    rows, opens = ([batch["id"] for batch in batches], [batch["net_input"]["starts"] for batch in batches])
    assert sorted(torch.cat(rows).tolist()) == list(range(60))
    assert torch.cat(opens).tolist() == starts[torch.cat(rows)].tolist()
    for lane in torch.stack(rows, dim=1) if training else rows:
        assert (starts[lane[1:]] | (lane.diff() == 1).numpy()).all()
        assert training or starts[lane[0]]


def test_collapse_is_counted_across_batches_and_put_in_words():
    signals = CollapseSignals({"mn-zh": Language("zh", scripts=[HAN])})
    first = signals.logging_output("mn-zh", ["сайн байна уу", "ном", "ном"], ["Сайн байна уу?", "书", "书"])
    second = signals.logging_output("mn-zh", ["ус", "гал"], ["书", "мод"])
    totals = {key.partition(":")[0]: first[key] + second[key] for key in first}
    assert [totals[name] for name in ("outputs", "copies", "wrong_script", "new_sources", "new_outputs")] == [
        5,
        1,
        2,
        4,
        3,
    ]
    healthy = {"copy_mn-zh": 2, "wrong_script_mn-zh": 1, "distinct_mn-zh": 95, "length_ratio_mn-zh": 0.9}
    assert not list(signals.warnings(healthy))
    (warning,) = signals.warnings(healthy | {"distinct_mn-zh": 4})
    assert "mn-zh has collapsed: the model says the same thing for many inputs (4% distinct)" in warning
