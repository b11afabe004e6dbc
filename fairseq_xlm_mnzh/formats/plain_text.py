"""Reads files and pipes as lines of text."""

import codecs
import gzip
import io
import logging
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from charset_normalizer.utils import identify_sig_or_bom

from ..errors import UserError
from ..text.scripts import HAN_LETTERS, TRADITIONAL_LETTERS
from . import charsets, limits

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
CHUNK = 1 << 20  # how many bytes or characters are read at a time

_LONGEST_READ = limits.LONGEST_LINE + len("\ufeff\r\n")  # the longest line, with a byte-order mark and its end
_GZIP_SIGNATURE = b"\x1f\x8b"
# Files that are not text, by their first bytes, with what to tell the user.
_OTHER_FILES = {
    b"PK\x03\x04": "a zip archive or an Office document. Unpack it, or save it as text or xlsx",
    b"\xd0\xcf\x11\xe0": "an old or protected Office document. Save it as xlsx or CSV",
    b"%PDF-": "a PDF. Export its text",
    b"\xfd7zXZ": "packed with xz. Unpack it",
    b"7z\xbc\xaf": "a 7z archive. Unpack it",
    b"Rar!\x1a": "a rar archive. Unpack it",
    b"BZh91AY": "packed with bzip2. Unpack it",
    b"\xde\x12\x04\x95": "a compiled catalogue. Turn it into PO with msgunfmt",
}
_LIKELY_WORD = re.compile(
    f"(?=.*[a-z{HAN_LETTERS}{TRADITIONAL_LETTERS}]).*|(?=.*[аеёиоөуүыэюя])[а-яёөү]+|к[гм]|м[глм]", re.IGNORECASE
)
# Bytes that form no character are read as this, which no decoder gives otherwise, so that their line can be named.
_UNDECODED = "\udc80"
_MARKING = "fairseq_xlm_mnzh.mark"  # the name of the codecs' error handler that does so
codecs.register_error(_MARKING, lambda error: (_UNDECODED, getattr(error, "end", 0)))


def display_name(path: str | Path) -> str:
    """Return the name by which messages call a file."""
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def read_lines(path: str | Path, encoding: str | None = None, cuts: bool = False) -> Iterator[str]:
    """Yield the lines of a file, without their ends. Only LF, CRLF or, in a file without LF, CR ends a line.

    Args:
        path: A file, which may be gzipped, or a pipe, or "-" for standard input.
        encoding: The value of --encoding, or None to have it guessed.
        cuts: Whether a line past `limits.LONGEST_LINE` is cut there with a warning. Otherwise it is refused.
    """
    if str(path) == STANDARD_INPUT:
        return _streamed_lines(sys.stdin.buffer, display_name(path), encoding, cuts)
    file = Path(path)
    is_pipe = file.exists() and not file.is_file() and not file.is_dir()
    if is_pipe:
        return _streamed_lines(file.open("rb"), str(path), encoding, cuts)
    return TextFile(file, encoding).lines(cuts)


def misread_word(content: bytes) -> str:
    """Return the first word of a few characters of GB18030 that are valid UTF-8 too, but spell nothing there, or "".

    医院, for one, reads as ҽԺ.
    """
    try:
        text, _ = content.decode(), content.decode("gb2312")
    except UnicodeDecodeError:
        return ""
    words = [word for word in re.findall(r"[^\W\d_]+", text) if not word.isascii()]
    return words[0] if words and not any(map(_LIKELY_WORD.fullmatch, words)) else ""


def refuse_misread_chinese(path: str | Path, encoding: str | None, name: str) -> None:
    """Refuse a file or standard input that has a `misread_word`, unless the user has named its encoding."""
    head = b""
    if not encoding and Path(path).is_file():
        head = next(byte_chunks(Path(path)), b"")
    elif not encoding and str(path) == STANDARD_INPUT and not sys.stdin.isatty():
        head = getattr(sys.stdin.buffer, "peek", bytes)()
    if word := misread_word(head):
        line = 1 + head.count(b"\n", 0, head.index(word.encode()))
        raise UserError(
            f"{name}, line {line}: {word[:20]} is neither Mongolian nor Chinese. If the text is garbled, name its "
            "encoding with --encoding, such as gb18030. If it is right, give --encoding utf-8."
        )


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that may be gzipped."""
    try:
        with path.open("rb") as file:
            opened: Any = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP_SIGNATURE) else file
            yield opened
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UserError(f"{path}: the gzip file is cut short or damaged. Copy it again.") from None
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def byte_chunks(path: Path) -> Iterator[bytes]:
    """Yield the bytes of a file in chunks, unpacking them if it is gzipped."""
    with unpacked(path) as file:
        size, total = path.stat().st_size, 0
        while chunk := file.read(CHUNK):
            total += len(chunk)
            limits.check_expansion(str(path), size, total)
            yield chunk


class TextFile:
    """A text file, perhaps gzipped, that can be read any number of times.

    Creating one chooses its encoding and decodes all of it once, so that a damaged file is refused before any work.

    Args:
        path: The file.
        encoding: The value of --encoding, or None to have it guessed.
        declared: The encoding that the file names for itself, if its format has a place for that.
    """

    def __init__(self, path: Path, encoding: str | None = None, declared: str | None = None) -> None:
        self.path = path
        self.name = str(path)
        head = next(byte_chunks(path), b"")
        for signature, kind in _OTHER_FILES.items():
            if head.startswith(signature):
                raise UserError(f"{path} is {kind}.")
        self.encoding = charsets.choose_encoding(self.name, head, byte_chunks(path), encoding, declared)
        self._has_line_feed = self._check()

    def lines(self, cuts: bool = False) -> Iterator[str]:
        """Yield the lines, as `read_lines` does."""
        with self._opened(newline="\n" if self._has_line_feed else "\r") as file:
            yield from _split(file, self.name, cuts)

    def chunks(self) -> Iterator[str]:
        """Yield the text in at least one chunk, for formats that may put everything on one line."""
        with self._opened(newline=None) as file:
            yield file.read(CHUNK).removeprefix("\ufeff")
            while chunk := file.read(CHUNK):
                yield chunk

    def whole(self) -> str:
        """Return all the text, with its line ends as they are, unless those are CR alone."""
        with self._opened(newline="" if self._has_line_feed else None) as file:
            return file.read().removeprefix("\ufeff")

    @contextmanager
    def _opened(self, newline: str | None) -> Iterator[IO[str]]:
        with unpacked(self.path) as file:
            yield io.TextIOWrapper(file, self.encoding, newline=newline)

    def _check(self) -> bool:
        """Refuse the file, by line, if it does not decode. Return whether it has a line feed."""
        line_feeds = returns = 0
        with _explained(self.encoding, self.name):
            for text in codecs.iterdecode(byte_chunks(self.path), self.encoding, _MARKING):
                sound, damage, _ = text.partition(_UNDECODED)
                line_feeds += sound.count("\n")
                returns += sound.count("\r")
                if damage:
                    raise _not_in(self.encoding, self.name, 1 + (line_feeds or returns))
        return line_feeds > 0


def _not_in(encoding: str, name: str, line: int) -> UserError:
    return UserError(
        f"{name}, line {line}: this is not {encoding.upper()} text. Mend that line, save the file as UTF-8, "
        "or name its encoding with --encoding, such as cp1251, or utf-8,cp1251 for files that differ."
    )


@contextmanager
def _explained(encoding: str, name: str) -> Iterator[None]:
    try:
        yield
    except UnicodeError:  # the codecs of UTF-16 and UTF-32 raise this where the byte-order mark is missing
        raise _not_in(encoding, name, 1) from None


def _split(file: IO[str], name: str, cuts: bool = False, first: str | None = None) -> Iterator[str]:
    """Yield the lines of an open file. `first` is its first line, if that has been read already."""
    number = 1
    read = first or file.readline(_LONGEST_READ)
    while read:
        # Files joined with cat carry a byte-order mark wherever one of them began.
        line = read.removeprefix("\ufeff").removesuffix("\n").rstrip("\r")
        if len(line) > limits.LONGEST_LINE:
            if not cuts:
                raise limits.too_long(name, number)
            logger.warning(f"{name}, line {number}: only the first {limits.LONGEST_LINE:,} characters are read")
            while len(read) == _LONGEST_READ and not read.endswith("\n"):  # skip the rest of the line
                read = file.readline(_LONGEST_READ)
        yield line[: limits.LONGEST_LINE]
        number += 1
        read = file.readline(_LONGEST_READ)


def _streamed_lines(stream: Any, name: str, encoding: str | None, cuts: bool) -> Iterator[str]:
    """Yield the lines of a pipe as they arrive.

    A pipe cannot be read twice, and may be a person typing, so it is UTF-8 unless it is marked or named otherwise.
    """
    if encoding:
        encoding = charsets.named_encodings(encoding)[0]
    else:
        marked_encoding, _ = identify_sig_or_bom(stream.peek(4))
        encoding = codecs.lookup(marked_encoding or charsets.UTF8).name
        if encoding != charsets.UTF8:
            charsets.report_guess(name, encoding)
    file = io.TextIOWrapper(stream, encoding, errors=_MARKING, newline="\n")
    try:
        with _explained(encoding, name):
            first = file.readline(_LONGEST_READ)
        if not first.endswith("\n") and len(first) <= limits.LONGEST_LINE:
            # That was all of the input, and it has no LF, so CR ends its lines.
            lines = _split(io.StringIO(first.replace("\r", "\n")), name, cuts)
        else:
            lines = _split(file, name, cuts, first)
        for number, line in enumerate(lines, 1):
            if _UNDECODED in line:
                raise _not_in(encoding, name, number)
            yield line
    finally:
        if not stream.closed:
            file.detach()  # or the wrapper would close standard input
