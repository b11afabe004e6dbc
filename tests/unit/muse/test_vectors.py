"""Reading and writing .vec files."""

import numpy as np
import pytest

import toy
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.muse.vectors import Vectors, read_vectors
from running import refusal


def test_written_vectors_come_back_in_order(tmp_path, caplog):
    words, matrix = ["山", "a\u202fb", "12", "山"], np.arange(8).reshape(4, 2) / 8
    Vectors(words, matrix).write(tmp_path / "a.vec")
    vectors = read_vectors(tmp_path / "a.vec")
    assert (vectors.words, vectors.matrix.tolist()) == (words[:3], matrix[:3].tolist())
    assert "WARNING" not in caplog.text


def test_vec_files_are_read_with_or_without_a_header_and_faults_are_named(tmp_path, caplog):
    path, rows = tmp_path / "x.vec", ["a\u202fb 1 2 ", "\xa0 3 4", "a\u202fb 5 6"]
    for header in ([], ["3 2"]):
        vectors = read_vectors(toy.write_lines(path, [*header, *rows]))
        assert (vectors.words, vectors.matrix.tolist()) == (["a\u202fb", "\xa0"], [[1, 2], [3, 4]])
    assert "1 words repeat" in caplog.text
    for lines, message in [
        (["9 2", *rows], "promises 9 words and has 3"),
        ([*rows, "c 1"], "line 4: this is not a word followed by 2 finite numbers"),
        ([*rows, "c 1 nan"], "line 4"),
    ]:
        with pytest.raises(UserError, match=message):
            read_vectors(toy.write_lines(path, lines))
    assert "both --source and --target" in refusal("mnzh", "align", "--source", path, "--out", tmp_path)
