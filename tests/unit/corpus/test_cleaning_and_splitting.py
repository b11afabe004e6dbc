"""Cleaning rows, and splitting them."""

import os

import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh.corpus import workers
from fairseq_xlm_mnzh.corpus.cleaning import Cleaner
from fairseq_xlm_mnzh.corpus.prepare import PrepareOptions, prepare
from fairseq_xlm_mnzh.corpus.splitting import assign_splits, drop_duplicates
from fairseq_xlm_mnzh.corpus.spool import TEST, TRAIN, VALID, Spool
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.files import replacing_entries, replacing_file
from fairseq_xlm_mnzh.formats.sources import ReadingOptions, monolingual_source, parallel_source
from untidy import script

OPTIONS = ReadingOptions(["mn", "zh"])
DIRTY = {
    "ном\t书": "",
    "хоосон\t": "empty",
    "\u200b\t空": "empty",
    "Wi-Fi\twi-fi": "untranslated",
    "蒙古\t蒙古国": "wrong-script",
    "Open the file\t打开文件": "wrong-script",
    "ном\tbook": "wrong-script",
    "тийм\t" + "是的没错" * 5: "proportion",
    "Америкийн Нэгдсэн Улс\t美国": "",
    "Google Drive-д хадгал\t保存到 Google Drive": "",
    "нэг мөр": "too few columns",
    " Hом\t書": "duplicate",
    "ном\t书本": "",
    script("ügei nom_un\t没有"): "",
    script("öhey nom^u¹n\t没 有"): "duplicate",
    script("nom \ue315\ue27b\t书的"): "",
}


def spool(tmp_path, name, lines, split=TRAIN, language=None, **cleaning):
    path = toy.write_lines(tmp_path / name, lines)
    source = monolingual_source(f"{language}={path}", OPTIONS) if language else parallel_source(str(path), OPTIONS)
    return Spool(f"spooled-{name}", source, split, tmp_path, Cleaner(**cleaning))


def texts(spooled, split, language="mn"):
    return list(spooled.sentences(language, spooled.splits == split))


def test_each_row_is_dropped_for_its_reason(tmp_path):
    first, second = spool(tmp_path, "a", DIRTY), spool(tmp_path, "b", ["书\tНОМ", "新\tшинэ"])
    drop_duplicates([first, second])
    assert dict(zip(DIRTY, map(first.reason, range(len(first))), strict=True)) == DIRTY
    assert second.dropped_counts() == {"duplicate": 1}


def test_a_reason_can_be_turned_off(tmp_path):
    assert set(spool(tmp_path, "a", DIRTY, keep=["wrong-script"], most_ratio=9).dropped_counts()) == {
        *("empty", "untranslated", "too few columns")
    }


def test_a_test_set_loses_no_row(tmp_path):
    lines = [line for line in DIRTY if "\t" in line]
    test = spool(tmp_path, "a", lines, TEST)
    drop_duplicates([test])
    assert ["\t".join(row) for _, row in test.as_given(test.splits == TEST)] == lines
    assert test.kept_faults == {"empty": 2, "untranslated": 1, "wrong-script": 3, "proportion": 1}
    with pytest.raises(UserError, match="line 11: this row has too few columns"):
        spool(tmp_path, "b", DIRTY, TEST)


def test_a_file_mostly_in_menksoft_is_refused_by_name(tmp_path):
    with pytest.raises(UserError, match="line 2: most of this file is in Menksoft's"):
        spool(tmp_path, "a", [script("nom\t书"), "\ue315\ue27b\t一", "\ue27b\ue315\t二"])


def test_held_out_sentences_are_found_by_key_and_inside_paragraphs(tmp_path):
    test = spool(tmp_path, "t", [script("ügei nom_un\t明天北京会不会下雨"), "хоёр\t二"], TEST)
    pairs = spool(tmp_path, "p", [script("öhey nom u¹n\t没有"), "бороо орох уу\t明天 北京 會不會 下雨?", "нэг\t一"])
    paragraphs = ["你好。明天北京会不会下雨？不知道。", "二。三。", *(f"第{number}段" for number in range(40))]
    mono = spool(tmp_path, "m", paragraphs, language="zh")
    assign_splits([pairs, test, spool(tmp_path, "v", ["гурав\t三"], VALID), mono], seed=1)
    assert texts(pairs, TRAIN) == ["нэг"]
    assert [mono.reason(0), mono.reason(1)] == ["held-out", ""]


def test_held_out_sentences_never_stay_in_training_text(tmp_path):
    pairs = spool(tmp_path, "p", [f"м{index % 150}\t中{index}" for index in range(200)])
    valid = spool(tmp_path, "v", ["өөр\t中7"], VALID)
    mono = spool(tmp_path, "m", [f"м{index % 300}" for index in range(600)], language="mn")
    assign_splits([pairs, valid, mono], seed=1)

    assert pairs.size(VALID) == 0
    assert 5 <= pairs.size(TEST) <= 15
    assert mono.size(VALID) + mono.size(TEST) > 0
    held_out = {*texts(pairs, TEST), *texts(mono, VALID), *texts(mono, TEST)}
    assert not held_out & {*texts(pairs, TRAIN), *texts(mono, TRAIN)}
    assert "中7" not in texts(pairs, TRAIN, "zh")
    assert pairs.dropped_counts() == {"held-out": 200 - pairs.size(TEST) - pairs.size(TRAIN)}


def test_monolingual_text_is_held_out_in_runs(tmp_path):
    mono = spool(tmp_path, "m", [f"м{index}" for index in range(4000)], language="mn")
    assign_splits([mono], seed=1)
    for split in (VALID, TEST):
        assert 100 <= mono.size(split) <= 300
        assert (np.diff(np.flatnonzero(mono.splits == split)) > 1).sum() < mono.size(split) / 12


def test_training_on_the_test_set_alone_is_refused(tmp_path):
    spools = [spool(tmp_path, name, ["а\t一", "б\t二"], split) for name, split in (("a", TRAIN), ("b", TEST))]
    with pytest.raises(UserError, match="nothing is left to train on"):
        assign_splits(spools, seed=1)


def test_a_failed_write_leaves_the_old_file_or_folder(tmp_path):
    good = toy.write_lines(tmp_path / "good", ["old"])
    with pytest.raises(KeyboardInterrupt), replacing_file(good) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), replacing_entries(tmp_path, ["good"]) as scratch:
        (scratch / "good").write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("good", "old\n")]


def test_workers_write_what_one_process_writes(tmp_path, monkeypatch):
    rows = ["\t".join(row[:2]) for row in toy.sentences(400, seed=0)]
    pairs = toy.write_lines(tmp_path / "pairs.tsv", [*rows[:200], *DIRTY, *rows[150:]])
    monkeypatch.setattr("fairseq_xlm_mnzh.corpus.writing.binarize", lambda root, names: None)

    def written(out):
        prepare(PrepareOptions(["mn", "zh"], out, train=[str(pairs)]))
        return {path.relative_to(out): path.read_bytes() for path in out.rglob("*") if path.is_file()}

    alone = written(tmp_path / "alone")
    for name, value in {"CHUNK_ROWS": 7, "CHUNKS_ALONE": 1, "usable_cores": lambda: 3}.items():
        monkeypatch.setattr(workers, name, value)
    assert written(tmp_path / "spread") == alone
    assert len({process for _, process in workers.in_chunks(lambda rows: os.getpid(), range(500))}) > 1
    with pytest.raises(UserError, match="A worker process was killed"):
        list(workers.in_chunks(lambda rows: rows[0] < 50 or os._exit(9), range(500)))
