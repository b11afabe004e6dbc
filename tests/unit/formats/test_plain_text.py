"""A named encoding holds, a guess is reported, and damaged text is refused by line."""

import gzip
import os

import pytest

import toy
from fairseq_xlm_mnzh.cli.main import main
from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.formats import plain_text
from fairseq_xlm_mnzh.formats.file_types import open_text
from fairseq_xlm_mnzh.formats.plain_text import read_lines

ENCODINGS = ["utf-8", "utf-8-sig", "gb18030", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


@pytest.fixture
def saved(tmp_path):
    def save(content):
        (tmp_path / "text").write_bytes(content)
        return tmp_path / "text"

    return save


def test_a_named_encoding_holds_where_utf8_would_do(saved, capsys):
    path = saved("模式\n".encode("gb18030"))
    assert list(read_lines(path, "gb18030")) == list(read_lines(path, "GBK")) == ["模式"]
    assert not capsys.readouterr().err
    with pytest.raises(UserError, match="line 2: this is not GB18030"):
        list(read_lines(saved("a\n好\n".encode()), "gb18030"))
    with pytest.raises(UserError, match="--encoding zip is unknown"):
        read_lines(path, "zip")


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_short_texts_are_read_and_a_guess_is_reported_once(saved, capsys, encoding):
    for lines in (["байр\t房间", "шалгалт\t考试"], ["ᠠᠭᠣᠯᠠ \u180eᠢᠢᠨ ᠵᠣᠨ"], ["英国", "蒙古"], ["сайн…"]):
        path = saved("".join(f"{line}\n" for line in lines).encode(encoding))
        assert list(read_lines(path)) == lines
    printed = capsys.readouterr()
    assert not printed.out
    assert printed.err.count(f"{path} is read as {encoding}") == (0 if encoding.startswith("utf-8") else 1)


@pytest.mark.parametrize("encoding", ENCODINGS)
def test_the_sample_may_come_late_or_end_inside_a_character(saved, monkeypatch, encoding):
    monkeypatch.setattr(plain_text, "CHUNK", 256)
    for start in range(600, 612):
        lines = ["a" * start, *["你好😊 ᠰᠠᠢᠨ"] * 90]
        assert list(read_lines(saved(gzip.compress("\r\n".join(lines).encode(encoding))))) == lines


def test_a_declared_encoding_is_used_unless_the_file_is_utf8(saved):
    lines = ['<?xml version="1.0" encoding="windows-1251"?>', "<a>ном</a>"]
    for encoding in ("cp1251", "utf-8"):
        assert list(open_text(saved("\n".join(lines).encode(encoding)), None).lines()) == lines


def test_damaged_utf8_is_not_taken_for_something_else(saved):
    for ending in (b"\xff\n", b"\xff \n"):
        with pytest.raises(UserError, match="line 2: this is not UTF-8"):
            read_lines(saved("кино\t电影\n".encode() + ending))


@pytest.mark.parametrize(("encoding", "given"), [("utf-8", None), ("utf-16", None), ("gb18030", "gb18030")])
def test_a_pipe_gives_a_line_before_it_is_closed(encoding, given):
    reading, writing = os.pipe()
    with os.fdopen(reading, "rb"), os.fdopen(writing, "wb", buffering=0) as pipe:
        pipe.write("模式\n".encode(encoding))
        assert next(read_lines(f"/dev/fd/{reading}", given)) == "模式"


def test_commands_report_a_guess_on_standard_error(saved, capsys):
    assert main(["normalize", "--lang", "zh", str(saved("今天下雨\n".encode("gb18030")))]) == 0
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("is read as gb18030")) == ("今天下雨\n", 1)


def test_nothing_else_ends_a_line(tmp_path):
    line = "a\u2028b\x85c\x0bd\re\x1c"
    assert list(read_lines(toy.write_lines(tmp_path / "f", [line, f"\ufeff{line}"]))) == [line, line]
