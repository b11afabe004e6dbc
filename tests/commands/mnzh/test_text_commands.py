"""Untidy files through mnzh prepare, and the commands that expose the text pipeline."""

import json
import random
import re
from types import SimpleNamespace

import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from running import refusal, run
from untidy import script

WORDS = ["今天", "天气", "很好", "我们", "公园", "学校"]


def segmented_chinese(count):
    rng = random.Random(0)
    return [" ".join(rng.choices(WORDS, k=5)) for _ in range(count)]


@pytest.fixture(scope="module")
def untidy(tmp_path_factory):
    """A GB18030 CSV file with a title, a header, Chinese first, documents, labels and bad rows."""
    root = tmp_path_factory.mktemp("untidy files")
    rows = [(mongolian.replace("\u202f", "\u180e"), chinese) for mongolian, chinese, _ in toy.sentences(60, seed=3)]
    rows += [
        rows[0],
        ("", "空"),
        ("OK", "OK"),
        (script("ügei nom^un"), "今天天气很好"),
        (script("ügei \ue315"), "我们"),
    ]
    rows += [(script("öhey ger"), "公園 學校")]
    lines = [f"{zh},d{number // 10},{mn},label{number}" for number, (mn, zh) in enumerate(rows)]
    (root / "a.csv").write_bytes("\r\n".join(["语料库", "中文,docid,蒙古文,label", *lines]).encode("gb18030"))
    test = toy.write_pairs(root / "test.tsv", [rows[5], (script("nom ︖"), "書, 嗎"), ("сайн", "")])
    toy.write_lines(root / "words.txt", ["天氣很 100000 n", "", "们公"])

    stems = [first + second for first in toy.WORDS_MN for second in toy.WORDS_MN]
    toy.write_lines(root / "raw.txt", [f"{stem} {stem}{toy.PLURAL_MN}" for stem in stems])
    trained = run("mnzh", "train-segmenter", "--lang", "mn", "--raw", root / "raw.txt", "--out", root / "a model")
    options = ["--segmenter", f"zh=jieba:{root / 'words.txt'}", f"mn=kytea:{root / 'a model'}"]
    options += ["--train", root / "a.csv", "--valid", test, "--test", test, "--out", root]
    output = run("mnzh", "prepare", "--langs", "mn,zh", *options).stdout
    for name in ("a model", "words.txt"):  # they are saved with the data
        (root / name).unlink()
    return SimpleNamespace(root=root, bin=root / "bin", rows=rows, output=output, trained=trained.stdout)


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
    assert training["sides"]["mn"]["left_as_found"]["Menksoft private-use letters"]["lines"] == [67]
    assert report["languages"]["mn"]["suffixes"] == "mvs"
    for text in ("file read as gb18030", "traditional characters (1)", "warning: There are only 62 training pairs"):
        assert text in untidy.output


def test_documents_and_labels_stay_with_their_rows_and_references_stay_raw(untidy):
    lines, documents = (np.load(untidy.bin / f"pairs-1/train.{name}.npy") for name in ("rows", "documents"))
    assert (untidy.bin / "pairs-1/train.labels").read_text().split() == [f"label{line - 3}" for line in lines]
    assert documents.tolist() == [0, 9, 19, 29, 39, 49, 59, 62]
    folder = PreparedFolder(untidy.bin)
    assert folder.references(folder.parallel("test", "mn", "zh"), "test", "zh")[1:] == ["書, 嗎", ""]


@pytest.mark.parametrize(
    ("language", "lines"),
    [("mn", [script("öhey nom^u¹n ger yin ᠃"), "", "хvч\u2028 1\u202f000"]), ("zh", ["今天 天氣 很好, New York ▁"])],
)
def test_decoding_what_was_encoded_gives_the_normalised_text(untidy, language, lines):
    text, options = "\r\n".join(lines), ["--data", untidy.bin, "--lang", language]
    encoded = run("mnzh", "encode", *options, stdin=text).stdout
    normalized = run("mnzh", "normalize", "--lang", language, stdin=text)
    assert run("mnzh", "decode", *options, stdin=encoded).stdout == normalized.stdout != text
    assert normalized.stdout.count("\n") == len(lines)
    assert "lines repaired" in normalized.stderr


def test_look_alikes_reach_the_encoder_as_one_and_the_decoder_as_typed(untidy):
    text = script("öhey nom^u¹n\nügei nom un\n")
    command = ["mnzh", "encode", "--data", untidy.bin, "--lang", "mn"]
    for output, distinct in [(run(*command, "--source", stdin=text), 1), (run(*command, stdin=text), 2)]:
        assert len(set(output.stdout.splitlines())) == distinct
    assert len(set(run("mnzh", "normalize", "--lang", "mn", "--key", stdin=text).stdout.splitlines())) == 1
    source, target = ((untidy.root / f"text/pairs-1/train.mn{view}").read_text() for view in (".source", ""))
    assert [script("öhey") in view.replace(" ", "") for view in (source, target)] == [False, True]


def test_segmenters_are_saved_with_the_data(untidy):
    assert float(re.search(r"F1 = ([\d.]+)", untidy.trained)[1]) > 0.95
    languages = PreparedFolder(untidy.bin).pipeline.languages
    assert languages["zh"].units("说天气很好") == ["说", "天气很", "好"]
    assert languages["mn"].units(toy.WORDS_MN[1] + toy.PLURAL_MN[1:]) == [f" {toy.WORDS_MN[1]}", toy.PLURAL_MN[1:]]


@pytest.mark.parametrize(
    ("language", "lines"),
    [
        ("zh", segmented_chinese(300)),
        ("mn", [f"{a}{b}{c}|ууд {a}{b}{c}" for a in "бгдлмн" for b in "аэоө" for c in "лмрс"]),
    ],
)
def test_a_segmenter_learns_from_segmented_text(tmp_path, language, lines):
    options = ["--segmented", toy.write_lines(tmp_path / "text", lines), "--out", tmp_path / "model"]
    output = run("mnzh", "train-segmenter", "--lang", language, *options).stdout
    assert float(re.search(r"F1 = ([\d.]+)", output)[1]) > 0.95


def test_bad_input_to_these_commands_is_explained(untidy, tmp_path):
    model = toy.write_lines(tmp_path / "model", ["KyTea 0.4.0 B utf8", "cut"])
    prepare = ["mnzh", "prepare", "--langs", "mn,zh", "--train", untidy.root / "a.csv", "--out", tmp_path / "out"]
    assert "is not a KyTea model" in refusal(*prepare, "--segmenter", f"mn=kytea:{model}")
    assert "or for Chinese also" in refusal(*prepare, "--segmenter", "mn=jieba")
    assert "too few boundaries" in refusal(
        "mnzh", "train-segmenter", "--lang", "mn", "--raw", untidy.root / "test.tsv", "--out", model
    )
    assert "line 2: 'nonsense' is not a subword" in refusal(
        "mnzh", "decode", "--data", untidy.bin, "--lang", "zh", stdin="山\nnonsense"
    )


def test_score_takes_several_references_and_compares_two_systems(tmp_path):
    lines = [line.replace(" ", "") for line in segmented_chinese(60)]
    cut = [line[: -2 - number % 5] for number, line in enumerate(lines)]  # unevenly, or every sample scores alike
    names = {"first": lines[::-1], "second": lines, "baseline": cut, "short": lines[1:]}
    for name, content in names.items():
        toy.write_lines(tmp_path / name, content)
    command = ["mnzh", "score", "--lang", "zh", "--ref", "first", "second", "--hyp", "second", "--ccmt", "--baseline"]
    scores = json.loads(run(*command, "baseline", "--json", cwd=tmp_path).stdout)
    for name in ("bleu", "chrf", "bleu5_sbp"):
        assert scores[name]["baseline"] < 90 < 99.9 < scores[name]["score"]
        assert scores[name]["p_value"] < 0.01
        assert "nrefs:2" in scores[name]["signature"]
    weaker = json.loads(run(*command[:-1], "--hyp", "baseline", "--intervals", "--json", cwd=tmp_path).stdout)["bleu"]
    assert 0 < weaker["interval"] == scores["bleu"]["baseline_interval"] < 10
    assert "short has 59 lines but first has 60" in refusal(*command, "short", cwd=tmp_path)
