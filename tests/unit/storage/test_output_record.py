"""Which files of a folder count as ours, and so may be replaced."""

import os
import shutil
import stat

import pytest

from fairseq_xlm_mnzh.storage.output_record import RECORD
from fairseq_xlm_mnzh.storage.outputs import output_entries
from output_folders import as_entries, contents, either_kind, fill, refused, whole, write


@either_kind
@pytest.mark.parametrize(
    ("path", "fault"), [("bin/pairs/notes.txt", "is not a file that we wrote"), ("bin/a.bin", "has been changed")]
)
def test_an_added_or_edited_file_is_refused_before_the_work(tmp_path, output, path, fault):
    write(output, tmp_path / "out", "old")
    file = tmp_path / "out" / path
    times = (tmp_path / "out/bin/a.bin").stat()
    file.write_text("own")
    os.utime(file, ns=(times.st_atime_ns, times.st_mtime_ns))  # neither its size nor its time gives it away
    assert refused(output(tmp_path / "out")).startswith(f"{file} {fault}")
    assert contents(tmp_path / "out") == whole("old") | {path: "own"}


@either_kind
def test_a_copy_with_litter_and_a_missing_file_is_ours_and_keeps_its_modes(tmp_path, output):
    write(output, tmp_path / "first", "old")
    copy = shutil.copytree(tmp_path / "first", tmp_path / "copy", copy_function=shutil.copyfile)
    (copy / "bin/.DS_Store").write_text("icons")
    (copy / "text/train.txt").unlink()
    modes = {copy: 0o750, copy / "bin": 0o700, copy / "bin/a.bin": 0o600}
    for path, mode in modes.items():
        path.chmod(mode)
    (tmp_path / "link").symlink_to(copy)
    write(output, tmp_path / "link", "new")
    assert contents(copy) == whole("new")
    assert {path: stat.S_IMODE(path.stat().st_mode) for path in modes} == modes


@either_kind
def test_an_output_with_no_record_is_refused_with_all_that_must_move(tmp_path, output):
    fill(out := tmp_path / "out", "old")
    message = refused(output(out))
    assert "is not a file that we wrote" in message
    for number, path in enumerate(message.partition("all that would be replaced: ")[2].split(", ")):
        shutil.move(path, tmp_path / f"kept-{number}")
    write(output, out, "new")
    assert contents(out) == whole("new")


@either_kind
def test_a_damaged_record_vouches_for_nothing(tmp_path, output):
    write(output, tmp_path, "old")
    for damage in ("", "[]", '{"files": 1, "whole": true}'):
        (tmp_path / RECORD).write_text(damage)
        assert "is not a file that we wrote" in refused(output(tmp_path))


def test_a_link_in_an_entrys_place_is_the_users(tmp_path):
    write(as_entries, tmp_path / "out", "old")
    (tmp_path / "out/bin").rename(tmp_path / "big disk")
    (tmp_path / "out/bin").symlink_to(tmp_path / "big disk")
    assert refused(as_entries(tmp_path / "out")).startswith(f"{tmp_path / 'out/bin'} is not a file that we wrote")


def test_other_entries_stay_and_stay_ours(tmp_path):
    (tmp_path / "mine.txt").write_text("mine")
    for text in ("old", "new"):
        write(as_entries, tmp_path, text)
        with output_entries(tmp_path, ["vectors"]) as scratch:
            (scratch / "vectors").write_text(text)
    assert contents(tmp_path) == whole("new") | {"mine.txt": "mine", "vectors": "new"}
