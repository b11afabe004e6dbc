"""One command at a time owns an output."""

import errno
import os
import signal
from pathlib import Path

from fairseq_xlm_mnzh.storage.outputs import output_file, output_folder, owning
from output_folders import as_entries, contents, in_fork, refused, write


def test_an_output_has_one_owner_by_any_name(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("link").symlink_to("run")
    Path("here").symlink_to(".")
    with owning(Path("run")):
        for name in ("link", "here/run", f"../{tmp_path.name}/run", tmp_path / "run"):
            for block in (owning, output_file, output_folder, as_entries):
                assert "already in use" in refused(block(Path(name)))
        write(output_folder, Path("run/model"), "new")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["here", "link", "run"]


def test_a_fork_that_ends_keeps_the_lock_and_a_killed_holder_frees_it(tmp_path):
    out, block = tmp_path / "out", owning(tmp_path / "out")
    block.__enter__()
    assert in_fork(lambda: block.__exit__(None, None, None)) == 0
    assert "already in use" in refused(owning(out))
    block.__exit__(None, None, None)

    def die_writing():
        with output_file(out) as target:
            target.write_text("half")
            os.kill(os.getpid(), signal.SIGKILL)

    assert in_fork(die_writing) == -signal.SIGKILL
    with output_file(out) as target:
        target.write_text("new")
    assert contents(tmp_path) == {"out": "new"}


def test_a_drive_without_locks_gets_a_warning(tmp_path, monkeypatch, capsys):
    def no_locks(*_):
        raise OSError(errno.ENOLCK, "No locks available")

    monkeypatch.setattr("fcntl.flock", no_locks)
    with output_file(tmp_path / "out") as target:
        target.write_text("new")
    assert contents(tmp_path) == {"out": "new"}
    assert "has no locks" in capsys.readouterr().err
