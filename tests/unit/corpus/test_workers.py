"""Preparing in several processes."""

import os

import pytest

import toy
from fairseq_xlm_mnzh.corpus import workers
from fairseq_xlm_mnzh.corpus.prepare import PrepareOptions, prepare
from fairseq_xlm_mnzh.errors import UserError
from staged_corpora import DIRTY


def test_workers_write_what_one_process_writes(tmp_path, monkeypatch):
    rows = ["\t".join(row[:2]) for row in toy.sentences(400, seed=0)]
    pairs = toy.write_lines(tmp_path / "pairs.tsv", [*rows[:200], *DIRTY, *rows[150:]])
    monkeypatch.setattr("fairseq_xlm_mnzh.corpus.folder_writer.binarize", lambda root, names: None)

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
