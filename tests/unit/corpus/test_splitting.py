"""Held-out sentences stay out of the training text."""

import numpy as np
import pytest

from fairseq_xlm_mnzh.corpus.splitting import assign_splits
from fairseq_xlm_mnzh.corpus.staged_corpus import TEST, TRAIN, VALID
from fairseq_xlm_mnzh.errors import UserError
from staged_corpora import staged
from untidy import script


def texts(corpus, split, language="mn"):
    return list(corpus.sentences(language, corpus.splits == split))


def test_held_out_sentences_are_found_by_key_and_inside_paragraphs(tmp_path):
    test = staged(tmp_path, "t", [script("ügei nom_un\t明天北京会不会下雨"), "хоёр\t二"], TEST)
    pairs = staged(tmp_path, "p", [script("öhey nom u¹n\t没有"), "бороо орох уу\t明天 北京 會不會 下雨?", "нэг\t一"])
    paragraphs = ["你好。明天北京会不会下雨？不知道。", "二。三。", *(f"第{number}段" for number in range(40))]
    mono = staged(tmp_path, "m", paragraphs, language="zh")
    assign_splits([pairs, test, staged(tmp_path, "v", ["гурав\t三"], VALID), mono], seed=1)
    assert texts(pairs, TRAIN) == ["нэг"]
    assert [mono.reason(0), mono.reason(1)] == ["held-out", ""]


def test_held_out_sentences_never_stay_in_training_text(tmp_path):
    pairs = staged(tmp_path, "p", [f"м{index % 150}\t中{index}" for index in range(200)])
    valid = staged(tmp_path, "v", ["өөр\t中7"], VALID)
    mono = staged(tmp_path, "m", [f"м{index % 300}" for index in range(600)], language="mn")
    assign_splits([pairs, valid, mono], seed=1)

    assert pairs.size(VALID) == 0
    assert 5 <= pairs.size(TEST) <= 15
    assert mono.size(VALID) + mono.size(TEST) > 0
    held_out = {*texts(pairs, TEST), *texts(mono, VALID), *texts(mono, TEST)}
    assert not held_out & {*texts(pairs, TRAIN), *texts(mono, TRAIN)}
    assert "中7" not in texts(pairs, TRAIN, "zh")
    assert pairs.dropped_counts() == {"held-out": 200 - pairs.size(TEST) - pairs.size(TRAIN)}


def test_monolingual_text_is_held_out_in_runs(tmp_path):
    mono = staged(tmp_path, "m", [f"м{index}" for index in range(4000)], language="mn")
    assign_splits([mono], seed=1)
    for split in (VALID, TEST):
        assert 100 <= mono.size(split) <= 300
        assert (np.diff(np.flatnonzero(mono.splits == split)) > 1).sum() < mono.size(split) / 12


def test_training_on_the_test_set_alone_is_refused(tmp_path):
    corpora = [staged(tmp_path, name, ["а\t一", "б\t二"], split) for name, split in (("a", TRAIN), ("b", TEST))]
    with pytest.raises(UserError, match="nothing is left to train on"):
        assign_splits(corpora, seed=1)
