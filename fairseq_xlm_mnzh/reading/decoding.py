"""Bytes as lines of text. Statistical detectors fail on Mongolian, so encodings are tried in a fixed order."""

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

from ..errors import UserError
from . import limits

logger = logging.getLogger(__name__)

STANDARD_INPUT = "-"
CHUNK = 1 << 20

_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8",
}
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
# Only the XML declaration and the PO header name an encoding.
_DECLARED = re.compile(rb"""\A\s*<\?xml[^>]*encoding=["']([\w-]+)|^"Content-Type:.*charset=([\w-]+)""", re.MULTILINE)
_UNDECODED = re.compile("[\udc80-\udcff]")


def display_name(path: str | Path) -> str:
    return "standard input" if str(path) == STANDARD_INPUT else str(path)


def read_lines(path: str | Path, encoding: str | None = None, cuts: bool = False) -> Iterator[str]:
    """Yield the lines of a file. Only LF, CRLF or, in a file without LF, CR ends a line.

    A line past the limit is refused or, if `cuts`, cut there with a warning.
    """
    if str(path) == STANDARD_INPUT:
        return _streamed_lines(sys.stdin.buffer, display_name(path), encoding, cuts)
    if Path(path).exists() and not Path(path).is_file() and not Path(path).is_dir():
        return _streamed_lines(Path(path).open("rb"), str(path), encoding, cuts)
    return TextFile(Path(path), encoding).lines(cuts)


@contextmanager
def unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Open a file that may be gzipped."""
    try:
        with path.open("rb") as file:
            opened: Any = gzip.GzipFile(fileobj=file) if file.peek(2)[:2] == b"\x1f\x8b" else file
            yield opened
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise UserError(f"{path}: the gzip file is cut short or damaged. Copy it again.") from None
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror}). Check the path.") from None


def byte_chunks(path: Path) -> Iterator[bytes]:
    with unpacked(path) as file:
        size, total = path.stat().st_size, 0
        while chunk := file.read(CHUNK):
            total += len(chunk)
            limits.check_expansion(str(path), size, total)
            yield chunk


class TextFile:
    """A file that is known to decode, whole, in `encoding`."""

    def __init__(self, path: Path, encoding: str | None = None) -> None:
        self.path = path
        self.name = str(path)
        head = next(byte_chunks(path), b"")
        for signature, kind in _OTHER_FILES.items():
            if head.startswith(signature):
                raise UserError(f"{path} is {kind}.")
        self._has_line_feed = False
        self.encoding = self._find_encoding(head, encoding and _known(encoding))

    def lines(self, cuts: bool = False) -> Iterator[str]:
        with self._opened(self.encoding, newline="\n" if self._has_line_feed else "\r") as file:
            yield from _split(file, self.name, cuts)

    def chunks(self) -> Iterator[str]:
        """The text in pieces, for formats that may put everything on one line."""
        with self._opened(self.encoding, newline=None) as file:
            yield file.read(CHUNK).removeprefix("\ufeff")
            yield from iter(lambda: file.read(CHUNK), "")

    @contextmanager
    def _opened(self, encoding: str, newline: str | None, errors: str = "strict") -> Iterator[IO[str]]:
        with unpacked(self.path) as file:
            yield io.TextIOWrapper(file, encoding, errors, newline)

    def _find_encoding(self, head: bytes, given: str | None) -> str:
        marked = _marked_encoding(head)
        if self._decodes(marked or "utf-8"):  # before `given`, so that one option serves a mix of files
            return marked or "utf-8"
        if marked or _is_mostly_utf8(head):
            raise self._undecodable(marked or "utf-8")
        other = given or _declared_encoding(head) or "gb18030"
        if self._decodes(other):
            return other
        raise self._undecodable(other) if given else self._undecodable("utf-8", also=f" or {other.upper()}")

    def _decodes(self, encoding: str) -> bool:
        decoder = codecs.getincrementaldecoder(encoding)()
        try:
            for chunk in byte_chunks(self.path):
                self._has_line_feed |= "\n" in decoder.decode(chunk)
            decoder.decode(b"", final=True)
        except UnicodeError:
            return False
        return True

    def _undecodable(self, encoding: str, also: str = "") -> UserError:
        marker = _UNDECODED if encoding == "utf-8" else re.compile("\ufffd")
        with self._opened(encoding, None, "surrogateescape" if encoding == "utf-8" else "replace") as file:
            number = next((n for n, line in enumerate(_split(file, self.name), 1) if marker.search(line)), 1)
        return _not_in(encoding.upper() + also, self.name, number)


def _is_mostly_utf8(head: bytes) -> bool:
    """A few bad bytes in UTF-8 are damage. Read as anything else, the whole file would be nonsense."""
    text = head.decode(errors="surrogateescape")
    return len(head) - len(text) > 5 * len(_UNDECODED.findall(text))


def _not_in(encoding: str, name: str, line: int) -> UserError:
    return UserError(
        f"{name}, line {line}: this is not {encoding} text. Mend that line, save the file as UTF-8, "
        "or name its encoding with --encoding, such as cp1251."
    )


def _known(encoding: str) -> str:
    try:
        b"".decode(encoding), "".encode(encoding)
        name = codecs.lookup(encoding).name
    except LookupError:
        raise UserError(f"--encoding {encoding} is unknown. Give a name such as gb18030 or cp1251.") from None
    return "gb18030" if name in ("gb2312", "gbk") else name


def _declared_encoding(head: bytes) -> str | None:
    match = _DECLARED.search(head[:4000])
    try:
        name = match and _known((match[1] or match[2]).decode())
    except UserError:
        return None
    return None if name is None or name.startswith("utf") else name


def _marked_encoding(head: bytes) -> str | None:
    """By the byte-order mark or, for UTF-16 without one, by the NUL beside each space and line end."""
    for mark, encoding in _MARKS.items():
        if head.startswith(mark):
            return encoding
    if 0 < head.count(b"\0") >= head.count(b"\n") / 4 and not _is_mostly_utf8(head):
        even = head[: len(head) // 2 * 2]
        spaces = {
            encoding: len(re.findall("[ -~\t\r\n]", even.decode(encoding, "replace")))
            for encoding in ("utf-16-le", "utf-16-be")
        }
        best = max(spaces, key=spaces.__getitem__)
        if 4 * spaces[best] >= head.count(b"\n") + head.count(b" ") / 4 and spaces[best]:
            return best
    return None


def _split(file: IO[str], name: str, cuts: bool = False, first: str | None = None) -> Iterator[str]:
    number = 0
    while read := first or file.readline(limits.LONGEST_LINE + 3):
        number, first = number + 1, None
        # Files joined with cat carry a byte-order mark wherever one of them began.
        line = read.removeprefix("\ufeff").removesuffix("\n").rstrip("\r")
        if len(line) > limits.LONGEST_LINE:
            if not cuts:
                raise limits.too_long(name, number)
            logger.warning(f"{name}, line {number}: only the first {limits.LONGEST_LINE:,} characters are read")
            while len(read) == limits.LONGEST_LINE + 3 and not read.endswith("\n"):
                read = file.readline(limits.LONGEST_LINE + 3)
        yield line[: limits.LONGEST_LINE]


def _streamed_lines(stream: Any, name: str, encoding: str | None, cuts: bool) -> Iterator[str]:
    """A pipe cannot be read twice, and may be a person typing: it is UTF-8 unless marked or named otherwise."""
    head = stream.peek(4)
    marked = next((found for mark, found in _MARKS.items() if head.startswith(mark)), None)
    encoding = marked or (_known(encoding) if encoding else "utf-8")
    file = io.TextIOWrapper(stream, encoding, "replace" if marked not in (None, "utf-8") else "surrogateescape", "\n")
    try:
        first = file.readline(limits.LONGEST_LINE + 3)
        has_only_returns = not first.endswith("\n") and len(first) <= limits.LONGEST_LINE
        source, start = (io.StringIO(first.replace("\r", "\n")), None) if has_only_returns else (file, first)
        for number, line in enumerate(_split(source, name, cuts, start), 1):
            if _UNDECODED.search(line):
                raise _not_in(encoding.upper(), name, number)
            yield line
    finally:
        if not stream.closed:
            file.detach()
