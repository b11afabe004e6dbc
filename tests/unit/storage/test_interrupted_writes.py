"""A write that is interrupted replaces nothing."""

import pytest

import toy
from fairseq_xlm_mnzh.storage.atomic_writes import Swap, replacing_file


def test_a_failed_write_leaves_the_old_file_or_folder(tmp_path):
    good = toy.write_lines(tmp_path / "good", ["old"])
    with pytest.raises(KeyboardInterrupt), replacing_file(good) as temporary:
        temporary.write_text("half")
        raise KeyboardInterrupt
    with pytest.raises(KeyboardInterrupt), Swap.of_entries(tmp_path).replacing(["good"]) as scratch:
        (scratch / "good").write_text("half")
        raise KeyboardInterrupt
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("good", "old\n")]
