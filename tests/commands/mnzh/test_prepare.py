"""mnzh prepare turns untidy files into a prepared folder."""

import json
import re

import numpy as np

import toy
from fairseq_xlm_mnzh.corpus.dropped import HEADER_LINE
from fairseq_xlm_mnzh.formats.glossaries import saved_entries
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from fairseq_xlm_mnzh.storage.token_files import TokenStore
from running import refusal, run

UNTIDY = [
    "ᠨᠣᠮ\u202fᠤᠨ ᠬᠠᠷ\u180eᠠ ᠥ\u180bᠭᠡ\u180f",
    "ᠨᠣᠮ 1\u202f000 c\u2581d",
    "ᠨᠣᠮ <unk> </s> #fairseq:",
]


def stored(folder, corpora, split, language):
    store = TokenStore(folder.token_files(corpora, split, language, "target"))
    return [folder.pipeline.decode(store[index].tolist()) for index in range(len(store))]


ROWS = [row[:2] for row in toy.sentences(60, seed=0)]


def test_every_kind_of_input_comes_back_from_the_binary_files(tmp_path):
    mongolian, chinese, _ = map(list, zip(*toy.sentences(90, seed=2), strict=True))
    mongolian[:3] = UNTIDY
    toy.write_pairs(tmp_path / "a.tsv", zip(mongolian[:30], chinese[:30], strict=True))
    toy.write_lines(tmp_path / "b.mn", mongolian[30:50])
    toy.write_lines(tmp_path / "b.zh", chinese[30:50])
    toy.write_pairs(tmp_path / "v.tsv", zip(mongolian[50:55], chinese[50:55], strict=True))
    toy.write_lines(tmp_path / "m.txt", [*chinese[55:70], "", "", *chinese[70:]])
    files = ["--train", "a.tsv", "b", "--valid", "v.tsv", "--test", "v.tsv", "--mono", "zh=m.txt"]
    run("mnzh", "prepare", "--langs", "mn,zh", *files, "--out", "out", cwd=tmp_path)

    folder = PreparedFolder(tmp_path / "out/bin")
    pairs = folder.parallel("train", "mn", "zh")
    assert stored(folder, pairs, "train", "mn") == mongolian[:50]
    assert stored(folder, pairs, "train", "zh") == chinese[:50]
    assert folder.references(folder.parallel("valid", "mn", "zh"), "valid", "mn") == mongolian[50:55]
    assert folder.monolingual("train", "mn") == pairs  # it has no file of its own

    monolingual = stored(folder, folder.monolingual("train", "zh"), "train", "zh")
    line_numbers, documents = (np.load(folder.path / f"mono-1/train.{name}.npy") for name in ("rows", "documents"))
    assert monolingual == [(tmp_path / "m.txt").read_text().split("\n")[number - 1] for number in line_numbers]
    assert documents.tolist() == [0, (line_numbers <= 15).sum(), 33]
    assert folder.counts().sum() == sum(map(int, (folder.path / "dict.txt").read_text().split()[1::2]))


def test_what_is_dropped_is_counted_and_written_with_its_origin(untidy):
    dropped = [line.split("\t") for line in (untidy.root / "dropped.tsv").read_text().splitlines()[1:]]
    assert {row[0] for row in dropped} == {str(untidy.root / "a.csv")}
    assert [(int(row[1]), row[2]) for row in dropped] == [
        *[(1, "header or title"), (2, "header or title"), (8, "held-out")],
        *[(63, "duplicate"), (64, "empty"), (65, "untranslated")],
    ]
    assert tuple(dropped[3][3:]) == untidy.rows[0]
    report = json.loads((untidy.root / "report.json").read_text())
    training, _, test = report["corpora"]
    assert (training["sizes"], sum(training["dropped"].values()), test["sizes"]) == ({"train": 62}, 6, {"test": 3})
    assert training["sides"]["mn"]["left_as_found"]["private-use characters that are not Menksoft's"]["lines"] == [67]
    assert report["languages"]["mn"]["suffixes"] == "mvs"
    for text in ("file read as gb18030", "traditional characters (1)", "warning: There are only 62 training pairs"):
        assert text in untidy.output


def test_documents_and_labels_stay_with_their_rows_and_references_stay_raw(untidy):
    lines, documents = (np.load(untidy.bin / f"pairs-1/train.{name}.npy") for name in ("rows", "documents"))
    assert (untidy.bin / "pairs-1/train.labels").read_text().split() == [f"label{line - 3}" for line in lines]
    assert documents.tolist() == [0, 9, 19, 29, 39, 49, 59, 62]
    folder = PreparedFolder(untidy.bin)
    assert folder.references(folder.parallel("test", "mn", "zh"), "test", "zh")[1:] == ["書, 嗎", ""]


def test_segmenters_are_saved_with_the_data(untidy):
    assert float(re.search(r"F1 = ([\d.]+)", untidy.trained)[1]) > 0.95
    languages = PreparedFolder(untidy.bin).pipeline.languages
    assert languages["zh"].units("说天气很好") == ["说", "天气很", "好"]
    assert languages["mn"].units(toy.WORDS_MN[1] + toy.PLURAL_MN[1:]) == [f" {toy.WORDS_MN[1]}", toy.PLURAL_MN[1:]]


def test_a_segmenter_that_cannot_be_used_is_explained(untidy, tmp_path):
    model = toy.write_lines(tmp_path / "model", ["KyTea 0.4.0 B utf8", "cut"])
    prepare = ["mnzh", "prepare", "--langs", "mn,zh", "--train", untidy.root / "a.csv", "--out", tmp_path / "out"]
    assert "is not a KyTea model" in refusal(*prepare, "--segmenter", f"mn=kytea:{model}")
    assert "or for Chinese also" in refusal(*prepare, "--segmenter", "mn=jieba")


def test_prepare_parts_the_scripts_and_a_glossarys_alternatives(tmp_path):
    rows = [(mongolian, chinese) for mongolian, chinese, _ in toy.sentences(30, seed=3)]
    rows += [(f"ном {number} байна", f"有{number}本书") for number in range(30)]
    pairs = toy.write_pairs(tmp_path / "a.tsv", rows)
    glossary = toy.write_pairs(tmp_path / "terms.tsv", [("хурал; уулзалт", "会议"), ("ᠬᠤᠷᠠᠯ", "会议")])
    out = tmp_path / "out"
    run("mnzh", "prepare", "--langs", "mn_Mong,mn_Cyrl,zh", "--train", pairs, "--glossary", glossary, "--out", out)
    traditional, cyrillic, *_ = json.loads((out / "report.json").read_text())["corpora"]
    assert (traditional["languages"], cyrillic["languages"]) == (["mn_Mong", "zh"], ["mn_Cyrl", "zh"])
    lines = np.concatenate([np.load(path) for path in (out / "bin/pairs-2").glob("*.rows.npy")])
    assert sorted(lines) == list(range(31, 61))
    folder = PreparedFolder(out / "bin")
    trained = (out / "text/glossary-2/train.mn_Cyrl").read_text().splitlines()
    assert list(map(folder.pipeline.from_pieces, trained)) == ["хурал", "уулзалт"]
    assert saved_entries(folder.glossaries(), "mn_Cyrl", "zh") == [("хурал", "会议"), ("уулзалт", "会议")]


def test_a_file_with_both_scripts_gives_each_row_and_its_label_to_its_language(tmp_path):
    rows = [row for pair in zip(ROWS, toy.topical_sentences(60, seed=0), strict=True) for row in pair]
    toy.write_pairs(tmp_path / "a.tsv", rows)
    toy.write_lines(tmp_path / "a.label", [zh for _, zh in rows])
    toy.write_pairs(tmp_path / "stray.tsv", [("ном", "书"), (ROWS[0][0], "book")])
    run("mnzh", "prepare", "--langs", "mn_Mong,mn_Cyrl,zh", "--train", "a.tsv", "stray.tsv", "--out", ".", cwd=tmp_path)
    folder = PreparedFolder(tmp_path / "bin")
    for language, own in (("mn_Mong", rows[::2]), ("mn_Cyrl", rows[1::2])):
        corpus = folder.parallel("train", language, "zh")[0]
        labels = [label for split in corpus.sizes for label in folder.labels(corpus, split)]
        assert sorted(labels) == sorted(zh for _, zh in own)
        assert folder.labels(corpus, "test") == folder.references([corpus], "test", "zh")
    assert (tmp_path / "dropped.tsv").read_text() == f"{HEADER_LINE}stray.tsv\t2\twrong-script\t{ROWS[0][0]}\tbook\n"


def test_two_scripts_under_one_code_are_refused_by_their_file(tmp_path):
    rows = [(f"ном {number}", f"书 {number}") for number in range(30)]
    files = toy.write_pairs(tmp_path / "a.tsv", toy.sentences(100, seed=0)), toy.write_pairs(tmp_path / "b.tsv", rows)
    message = refusal("mnzh", "prepare", "--langs", "mn,zh", "--train", *files, "--out", tmp_path / "data")
    assert "30 lines are, above all in" in message and "b.tsv" in message and "--script cyrillic" in message
