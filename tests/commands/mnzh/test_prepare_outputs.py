"""What mnzh prepare replaces, and what it writes in dropped.tsv."""

import csv
import json
import shutil

import pytest

import toy
from fairseq_xlm_mnzh.corpus.dropped import from_cell
from fairseq_xlm_mnzh.storage.outputs import owning
from fairseq_xlm_mnzh.storage.prepared_folder import PreparedFolder
from running import refusal, run

ROWS = [row[:2] for row in toy.sentences(60, seed=0)]


@pytest.fixture
def command(tmp_path):
    return ["mnzh", "prepare", "--langs", "mn,zh", "--train", toy.write_pairs(tmp_path / "a.tsv", ROWS)]


def test_a_failed_run_leaves_the_prepared_folder_as_it_was(corpus, tmp_path):
    out = shutil.copytree(corpus.root, tmp_path / "out", ignore=shutil.ignore_patterns("*.pt"))
    before = {path: path.read_bytes() for path in out.rglob("*") if path.is_file()}
    bad = toy.write_lines(tmp_path / "bad.tsv", ["а\t一", "б" * 1_000_001])
    assert refusal("mnzh", "prepare", "--langs", "mn,zh", "--train", bad, "--out", out).startswith(f"{bad}, line 2: ")
    assert {path: path.read_bytes() for path in out.rglob("*") if path.is_file()} == before


@pytest.mark.parametrize("name", ["text/mine.txt", "bin/tool", "dropped.tsv", "report.json"])
def test_a_users_file_is_refused_before_the_work(command, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    result = run(*command, "--out", tmp_path, check=False)
    assert result.stderr.startswith(f"error: {tmp_path / name} is not a file that we wrote")
    assert (tmp_path / name).read_text() == "mine"


def test_an_output_is_replaced_from_within_unless_a_user_added_to_it(corpus, command, tmp_path):
    out = shutil.copytree(corpus.root, tmp_path / "out", ignore=shutil.ignore_patterns("*.pt"))
    mine = toy.write_pairs(out / "text/mine.tsv", ROWS)
    assert "text/mine.tsv is not a file that we wrote" in refusal(*command, "--out", out)
    assert "with this command's input" in refusal(*command, mine, "--out", out)
    kept = mine.rename(out / "mine.tsv")
    with owning(out):
        assert "already in use" in refusal(*command, "--out", out)
    run(*command, "--out", ".", cwd=out)
    assert sum(PreparedFolder(out / "bin").manifest.corpora[0].sizes.values()) == len(ROWS)
    assert kept.read_text().count("\n") == len(ROWS)


def test_dropped_rows_stay_text_in_a_spreadsheet_and_can_be_recovered(tmp_path):
    bad = [("=1+1", "书"), ('"open', "门"), (" @SUM(A1)", "-2"), ("two\nlines\tC:\\new", "'x"), ("007", "+1")]
    toy.write_lines(tmp_path / "=a.jsonl", [json.dumps({"mn": mn, "zh": zh}) for mn, zh in ROWS + bad])
    run("mnzh", "prepare", "--langs", "mn,zh", "--train", "=a.jsonl", "--out", "out", cwd=tmp_path)
    with (tmp_path / "out/dropped.tsv").open(newline="") as file:
        _, *rows = csv.reader(file, csv.excel_tab)
    assert [tuple(map(from_cell, row[3:])) for row in rows] == bad
    assert rows[0] == ["'=a.jsonl", "61", "wrong-script", "'=1+1", "书"]
    assert all(row[3].startswith("'") for row in rows)
