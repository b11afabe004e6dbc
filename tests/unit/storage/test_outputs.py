"""The checks of an output's path before the work, and again after it."""

import shutil
from pathlib import Path

import pytest

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.storage.outputs import output_file, output_folder, owning
from output_folders import as_entries, contents, either_kind, fill, refused, whole, write


def test_a_path_that_cannot_be_written_is_refused_and_nothing_is_left(tmp_path):
    (tmp_path / "file").touch()
    (tmp_path / "loop").symlink_to("loop")
    for block, message in [
        (output_file(tmp_path), "is a folder"),
        (output_file(tmp_path / "none/out"), "there is no folder"),
        (output_file(tmp_path / "loop"), "cannot be written"),
        (output_file(tmp_path / ("x" * 300)), "cannot be written"),
        (output_folder(tmp_path / "file"), "is not a folder"),
        (as_entries(tmp_path / "file/out"), "cannot be written"),
        (owning(tmp_path / "file/out"), "a part of its path is a file"),
    ]:
        assert message in refused(block)
    with pytest.raises(KeyboardInterrupt), as_entries(tmp_path / "a/b/c"):
        raise KeyboardInterrupt
    assert sorted(path.name for path in tmp_path.iterdir()) == ["file", "loop"]


@either_kind
def test_a_file_added_during_the_work_is_safe_and_so_is_the_work(tmp_path, output):
    write(output, tmp_path / "out", "old")
    with pytest.raises(UserError, match="is not a file that we wrote") as refusal, output(tmp_path / "out") as scratch:
        fill(scratch, "new")
        (tmp_path / "out/text/mine").write_text("mine")
    kept = Path(str(refusal.value).partition("The finished new output is in ")[2].removesuffix("."))
    assert contents(kept) == whole("new")
    shutil.rmtree(kept)
    assert contents(tmp_path / "out") == whole("old") | {"text/mine": "mine"}
