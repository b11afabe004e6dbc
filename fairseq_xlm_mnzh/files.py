"""Reading lines, and writing files and folders so that a half-written one never takes a good one's name."""

import codecs
import io
import os
import shutil
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from .errors import UserError

STANDARD_INPUT = "-"
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)


def display_name(path: str | Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def read_lines(path: str | Path) -> Iterator[str]:
    """Yield the lines of a UTF-8 file. Only LF, CRLF or, in a file without LF, CR ends a line."""
    if str(path) == STANDARD_INPUT:
        yield from _decode(sys.stdin.buffer, display_name(path))
        return
    try:
        with Path(path).open("rb") as file:
            yield from _decode(file, str(path))
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def _decode(raw_lines: Iterable[bytes], name: str) -> Iterator[str]:
    for number, raw in enumerate(_split_at_lone_returns(raw_lines), 1):
        if number == 1 and (raw.startswith(_UTF16_MARKS) or b"\0" in raw[:2]):
            raise UserError(f"{name}, line 1: this is UTF-16 or not text. Save the file as UTF-8.")
        try:
            line = raw.decode("utf-8")
        except UnicodeDecodeError as error:
            raise UserError(
                f"{name}, line {number}: byte {error.start + 1} is not UTF-8. Save the file as UTF-8, "
                "for example with: iconv -f GB18030 -t UTF-8"
            ) from None
        # Files joined with cat carry a byte-order mark wherever one of them began.
        yield line.removeprefix("\ufeff").removesuffix("\n").removesuffix("\r")


def _split_at_lone_returns(raw_lines: Iterable[bytes]) -> Iterator[bytes]:
    for index, raw in enumerate(raw_lines):
        if index == 0 and not raw.endswith(b"\n"):
            yield from io.BytesIO(raw.replace(b"\r", b"\n"))
        else:
            yield raw


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    temporary = path.with_name(f".{path.name}.partial")
    try:
        yield temporary
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing_entries(folder: Path, names: list[str]) -> Iterator[Path]:
    """Yield a scratch folder, whose entries `names` replace those in `folder` if the block succeeds.

    The last name is removed first and arrives last, so its presence means that all are complete.
    """
    scratch = folder / ".partial"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        for name in reversed(names):
            if os.path.lexists(folder / name):
                (folder / name).rename(scratch / f"old-{name}")
        for name in names:
            (scratch / name).rename(folder / name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
