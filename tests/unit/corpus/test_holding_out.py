"""A row keeps its split when a corpus grows."""

import json
import random
import shutil

import pytest

import toy
from fairseq_xlm_mnzh.corpus import holding_out, split_history
from fairseq_xlm_mnzh.corpus.prepare import PrepareOptions, prepare
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.checksums import file_sha256
from fairseq_xlm_mnzh.storage.prepared_folder import SPLITS, PreparedFolder
from store import STORED

ROWS = [row[:2] for row in toy.sentences(1600, seed=4)]
OLD, NEW, NEWER = ROWS[:1000], ROWS[1000:1300], ROWS[1300:]


@pytest.fixture(autouse=True)
def without_fairseq(monkeypatch):
    monkeypatch.setattr("fairseq_xlm_mnzh.corpus.folder_writer.binarize", lambda root, names: None)


def prepared(out, earlier=None, languages=("mn", "zh"), **options):
    vocabulary = str(earlier / "bin") if earlier else None
    return prepare(PrepareOptions(list(languages), out, vocabulary=vocabulary, slot_share=0, **options))


def pairs(path, rows):
    return [str(toy.write_pairs(path, rows))]


def splits(out, corpora="*"):
    """The Chinese sentences of each split."""
    decode = PreparedFolder(out / "bin").pipeline.from_pieces
    files = {split: sorted(out.glob(f"text/{corpora}/{split}.zh")) for split in SPLITS}
    return {
        split: [decode(line) for file in files[split] for line in file.read_text().splitlines()] for split in SPLITS
    }


def assert_kept(before, after):
    for split in SPLITS:
        assert before[split] or split == "test"
        assert set(before[split]) <= set(after[split])
    assert not set(after["train"]) & {*after["valid"], *after["test"]}


def shuffled(rows):
    return random.Random(0).sample(rows, len(rows))


def as_pairs(folder, rows):
    return {"train": [*pairs(folder / "a.tsv", rows[::2]), *pairs(folder / "b.tsv", rows[1::2])]}


def as_documents(folder, rows):
    toy.write_lines(folder / "a.docid", [number // 7 for number in range(len(rows))])
    return {"train": pairs(folder / "a.tsv", rows)}


def as_text(folder, rows):
    return {"languages": ["zh"], "mono": [f"zh={toy.write_lines(folder / 'a.txt', [row[1] for row in rows])}"]}


def as_labelled(folder, rows):
    path = toy.write_lines(folder / "l.tsv", [f"{len(zh) % 2}\t{zh}\t{zh}吗" for _, zh in rows])
    text = toy.write_lines(folder / "m.txt", [f"第{number}行" for number in range(60)])
    return {"languages": ["zh"], "mono": [f"zh={text}"], "labelled_train": [f"label,zh,zh={path}"]}


@pytest.mark.parametrize("kind", [as_pairs, as_documents, as_text, as_labelled])
def test_splits_last_through_reordering_new_seeds_and_a_generation_without_the_rows(tmp_path, kind):
    generations = [OLD, shuffled(OLD + NEW), NEWER, shuffled(ROWS)]
    found = []
    for number, rows in enumerate(generations):
        earlier = tmp_path / str(number - 1) if number else None
        prepared(tmp_path / str(number), earlier, seed=number, **kind(tmp_path, rows))
        found.append(splits(tmp_path / str(number), "labelled-1" if kind is as_labelled else "*"))
        assert sum(map(len, found[-1].values())) == len(rows)
    assert_kept(found[0], found[1])
    assert len(found[0]["valid"]) + 7 <= len(found[1]["valid"]) <= len(found[0]["valid"]) + 23
    for earlier in found[:3]:
        assert_kept(earlier, found[3])


def test_full_sets_take_no_more_rows_and_a_folder_can_replace_itself(tmp_path, monkeypatch):
    monkeypatch.setattr(holding_out, "MOST_HELD_OUT", 20)
    prepared(out := tmp_path / "out", train=pairs(tmp_path / "a.tsv", OLD))
    before = splits(out)
    prepared(out, out, train=pairs(tmp_path / "a.tsv", NEW + OLD))
    after = splits(out)
    assert len(before["test"]) == 20
    assert (after["valid"], after["test"]) == (before["valid"], before["test"])


def test_with_no_earlier_folder_the_seed_alone_keeps_each_rows_split(tmp_path):
    found = {}
    for name, rows, seed in (("old", OLD, 1), ("grown", shuffled(ROWS), 1), ("reseeded", OLD, 2)):
        prepared(tmp_path / name, train=pairs(tmp_path / "a.tsv", rows), seed=seed)
        found[name] = splits(tmp_path / name)
    assert_kept(found["old"], found["grown"])
    assert len(set(found["old"]["test"]) & set(found["reseeded"]["test"])) < 10


def test_documents_are_held_out_whole_and_their_repeated_lines_stay_in_them(tmp_path):
    def text(rows):
        lines = [line for _, zh in rows for line in (zh, "好。", f"{zh}吗", "")]
        return {"languages": ["zh"], "mono": [f"zh={toy.write_lines(tmp_path / 'a.txt', lines)}"]}

    prepared(tmp_path / "old", **text(OLD))
    prepared(tmp_path / "new", tmp_path / "old", **text(OLD))
    before, after = splits(tmp_path / "old"), splits(tmp_path / "new")
    assert before["test"][1::3] == ["好。"] * (len(before["test"]) // 3)
    assert after == before


def test_given_sets_are_kept_whole_and_rows_that_were_trained_on_are_counted(tmp_path):
    prepared(old := tmp_path / "old", train=pairs(tmp_path / "a.tsv", OLD))
    before = splits(old)
    seen = [row for row in OLD if row[1] in before["train"]][:3]
    options = {"train": pairs(tmp_path / "a.tsv", OLD), "test": pairs(tmp_path / "t.tsv", seen + NEW[:10])}
    report = prepared(tmp_path / "new", old, **options)
    assert splits(tmp_path / "new")["test"] == [row[1] for row in seen + NEW[:10]]
    assert report["corpora"][0]["dropped"] == {"held-out": 3, "held-out-before": len(before["test"])}
    assert any(warning.startswith("3 of the 13 rows of") for warning in report["warnings"])

    report = prepared(tmp_path / "kept", old, keep=["held-out-before"], **options)
    assert report["corpora"][0]["dropped"] == {"held-out": 3}


def test_a_held_out_sentence_stays_out_of_new_pairs_and_paragraphs(tmp_path):
    held = ("ᠨᠣᠮ ᠪᠢᠴᠢᠭ ᠦᠵᠡᠬᠦ", "明天北京会不会下雨")
    given = {"valid": pairs(tmp_path / "v.tsv", NEW[:5]), "test": pairs(tmp_path / "t.tsv", [held])}
    prepared(old := tmp_path / "old", train=pairs(tmp_path / "a.tsv", OLD), **given)
    text = toy.write_lines(tmp_path / "m.txt", [f"你好。{held[1]}？", *(row[1] for row in OLD)])
    train = pairs(tmp_path / "a.tsv", [*NEWER, (held[0], "读书看报")])
    report = prepared(tmp_path / "new", old, train=train, mono=[f"zh={text}"])
    assert [corpus["dropped"] for corpus in report["corpora"]] == [{"held-out-before": 1}] * 2
    assert any(warning.startswith("No monolingual zh is held out") for warning in report["warnings"])
    with pytest.raises(UserError, match=r"has used them all. Give --valid FILE"):
        prepared(tmp_path / "none", old, train=pairs(tmp_path / "a.tsv", OLD))


def test_pairs_that_were_all_trained_on_do_without_a_test_set_and_say_so(tmp_path):
    valid = pairs(tmp_path / "v.tsv", NEW[:5])
    train = pairs(tmp_path / "a.tsv", OLD)
    first = prepared(old := tmp_path / "old", train=train, valid=valid, test=pairs(tmp_path / "t.tsv", NEW[5:10]))
    again = prepared(tmp_path / "new", old, train=train, valid=valid)
    assert again["corpora"][0]["sizes"] == first["corpora"][0]["sizes"]
    warned = [any(line.startswith("There are no test pairs") for line in own["warnings"]) for own in (first, again)]
    assert warned == [False, True]


def test_a_folder_of_release_1_is_read_from_its_tokens_and_references(tmp_path):
    rows = [row[:2] for row in toy.sentences(840, seed=5)]  # those of store.py
    new = [row for row in NEW if row not in rows]
    prepared(tmp_path / "out", STORED / "version-1", train=pairs(tmp_path / "a.tsv", shuffled(rows + new)))
    parts = {"train": rows[:800], "valid": rows[800:820], "test": rows[820:]}
    assert_kept({split: [row[1] for row in own] for split, own in parts.items()}, splits(tmp_path / "out"))


def test_a_history_of_other_keys_is_rebuilt_and_damaged_tokens_are_named(tmp_path):
    shutil.copytree(STORED / "version-1/bin", folder := tmp_path / "bin")
    expected = split_history.SplitHistory.of_folder(PreparedFolder(folder)).held_out_rows("text", ["mn", "zh"], 2)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(split_history, "key_version", lambda rules: "earlier")
        split_history.SplitHistory().save(folder)
    manifest = json.loads((folder / "manifest.json").read_text())
    manifest["checksums"] = {"history.npz": file_sha256(folder / "history.npz")}
    (folder / "manifest.json").write_text(json.dumps(manifest))
    rebuilt = split_history.SplitHistory.of_folder(PreparedFolder(folder)).held_out_rows("text", ["mn", "zh"], 2)
    assert rebuilt.tolist() == expected.tolist()
    assert len(rebuilt) == 20

    (folder / "pairs-1/train.zh.bin").write_bytes(b"\2\0")
    with pytest.raises(UserError, match=r"train.zh.bin .*is cut short"):
        split_history.SplitHistory.of_folder(PreparedFolder(folder))
