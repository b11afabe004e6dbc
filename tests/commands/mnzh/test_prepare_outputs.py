"""What mnzh prepare replaces, what it writes in dropped.tsv, and files of other models in its folder."""

import csv
import json
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh.corpus.dropped import HEADER_LINE, as_cell, from_cell
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.files import owning
from fairseq_xlm_mnzh.inference.loading import SHIPPED
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from running import refusal, run
from store import STORED

ROWS = [row[:2] for row in toy.sentences(60, seed=0)]


@pytest.fixture
def command(tmp_path):
    return ["mnzh", "prepare", "--langs", "mn,zh", "--train", toy.write_pairs(tmp_path / "a.tsv", ROWS)]


@pytest.mark.parametrize("name", ["text/mine.txt", "bin/tool", "dropped.tsv", "report.json"])
def test_a_users_file_is_refused_before_the_work(command, tmp_path, name):
    (tmp_path / ".partial").mkdir()  # release 1 took this for a sign that the rest was its own
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    result = run(*command, "--out", tmp_path, check=False)
    assert result.stderr.startswith(f"error: {tmp_path / name} is not a file that we wrote")
    assert (tmp_path / name).read_text() == "mine"


def test_an_output_of_release_1_is_replaced_from_within_unless_a_user_added_to_it(command, tmp_path):
    shutil.copytree(STORED / "version-1/bin", tmp_path / "bin")
    (tmp_path / "text/pairs-1").mkdir(parents=True)
    (tmp_path / "text/pairs-1/train.mn.source").write_text("▁ᠪᠠᠷ\n")
    (tmp_path / "dropped.tsv").write_text(HEADER_LINE)
    (tmp_path / "report.json").write_text(json.dumps({"corpora": []}, indent=2))
    mine = toy.write_pairs(tmp_path / "text/mine.tsv", ROWS)
    assert "text/mine.tsv is not a file that we wrote" in refusal(*command, "--out", tmp_path)
    assert "with this command's input" in refusal(*command, mine, "--out", tmp_path)
    mine.unlink()
    with owning(tmp_path):
        assert "already in use" in refusal(*command, "--out", tmp_path)
    run(*command, "--out", ".", cwd=tmp_path)
    assert sum(PreparedFolder(tmp_path / "bin").manifest.corpora[0].sizes.values()) == len(ROWS)
    assert (tmp_path / "a.tsv").read_text().count("\n") == len(ROWS)


def test_dropped_rows_stay_text_in_a_spreadsheet_and_can_be_recovered(tmp_path):
    bad = [("=1+1", "书"), ('"open', "门"), (" @SUM(A1)", "-2"), ("two\nlines\tC:\\new", "'x"), ("007", "+1")]
    toy.write_lines(tmp_path / "=a.jsonl", [json.dumps({"mn": mn, "zh": zh}) for mn, zh in ROWS + bad])
    run("mnzh", "prepare", "--langs", "mn,zh", "--train", "=a.jsonl", "--out", "out", cwd=tmp_path)
    with (tmp_path / "out/dropped.tsv").open(newline="") as file:
        _, *rows = csv.reader(file, csv.excel_tab)
    assert [tuple(map(from_cell, row[3:])) for row in rows] == bad
    assert rows[0] == ["'=a.jsonl", "61", "wrong-script", "'=1+1", "书"]
    assert all(row[3].startswith("'") for row in rows)


@given(st.text("=+-@\"'\\ \t\r\nnt1а书"))
def test_any_text_is_one_harmless_cell(text):
    cell = as_cell(text)
    assert from_cell(cell) == text
    assert not cell.lstrip().startswith(tuple('=+-@"'))
    assert next(csv.reader([f"a\t{cell}\tb\n"], csv.excel_tab)) == ["a", cell, "b"]


@pytest.mark.parametrize("name", ["counts.npy", "words.mn.json"])
def test_another_models_file_in_a_model_folder_gets_one_message(tmp_path, name):
    shutil.copytree(STORED / "version-1/model", model := tmp_path / "model")
    shutil.copy(SHIPPED / name, model)
    assert refusal("mnzh", "translate", "--model", model, stdin=ROWS[0][0]).startswith(str(model / name))


def test_files_that_fit_by_their_shape_are_still_refused_in_a_prepared_folder(three_languages, tmp_path):
    for source in (STORED / "version-1/bin", three_languages):
        folder = shutil.copytree(source, tmp_path / source.parent.name)
        np.save(folder / "counts.npy", np.load(folder / "counts.npy") + 1)
        with pytest.raises(UserError, match=r"counts.npy (does not agree|is not the one)"):
            PreparedFolder(folder).counts()
    for content in ((STORED / "version-1/bin/words.mn.json").read_bytes(), b"[]"):
        (folder / "words.mn_Mong.json").write_bytes(content)
        with pytest.raises(UserError, match=r"words.mn_Mong.json (is not the one|cannot be read)"):
            PreparedFolder(folder).pipeline.encode(ROWS[0][0], "mn_Mong", as_source=True)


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
