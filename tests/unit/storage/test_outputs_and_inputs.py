"""An output never takes the place of an input."""

import itertools
from pathlib import Path

from fairseq_xlm_mnzh.storage.outputs import output_file
from output_folders import either_kind, fill, refused, write


@either_kind
def test_neither_an_input_nor_the_working_directory_is_replaced(tmp_path, output, monkeypatch):
    write(output, tmp_path / "out", "old")
    (tmp_path / "link").symlink_to("out/text/train.txt")
    assert "with this command's input" in refused(output(tmp_path / "out", inputs=[None, "-", tmp_path / "link"]))
    monkeypatch.chdir(tmp_path / "out/bin")
    assert "works from within it" in refused(output(Path("..")))


def test_an_output_that_is_an_input_by_another_name_is_refused(tmp_path):
    fill(tmp_path, "input")
    (tmp_path / "soft").symlink_to("bin/a.bin")
    (tmp_path / "hard").hardlink_to(tmp_path / "bin/a.bin")
    for out, given in itertools.product(["soft", "hard", "bin/a.bin"], ["soft", "hard", "bin"]):
        assert "would overwrite an input" in refused(output_file(tmp_path / out, [tmp_path / given]))
