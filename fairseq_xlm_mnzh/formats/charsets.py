"""Choosing the encoding of a file: the one that the user names, or else charset-normalizer's guess."""

import codecs
import contextlib
import functools
import itertools
import math
import re
import sys
from collections.abc import Iterator

import charset_normalizer

from ..errors import UserError

UTF8 = "utf-8"
_USUAL = [UTF8, "gb18030", "utf-16", "utf-32"]  # the last two are those with a byte-order mark
_UNMARKED = ["utf-16-le", "utf-16-be"]
_ALIASES = {"gb2312": ["gb18030"], "gbk": ["gb18030"], "utf-8-sig": [UTF8], "utf-16": ["utf-16", *_UNMARKED]}
# Only the XML declaration and the PO header name an encoding.
_DECLARED = re.compile(rb"""\A\s*<\?xml[^>]*encoding=["']([\w-]+)|^"Content-Type:.*charset=([\w-]+)""", re.MULTILINE)
# This ends at a space or a line end, but not at such a byte inside a UTF-16 surrogate.
_WHOLE_CHARACTERS = re.compile(rb".*[ \r\n](?=[^\xd8-\xdf])", re.DOTALL)


def named_encodings(option: str) -> list[str]:
    """The codecs that a value of --encoding allows: one name, or several with commas between."""
    try:
        return [codec for name in option.split(",") for codec in _codecs_of(name.strip())]
    except LookupError:
        raise UserError(f"--encoding {option} is unknown. Give a name such as gb18030 or cp1251.") from None


def choose_encoding(name: str, head: bytes, chunks: Iterator[bytes], option: str | None) -> str:
    """The encoding of a file that starts with `head`. Where none fits it is the first allowed, which then fails."""
    allowed = named_encodings(option) if option else _likely_encodings(head)
    if len(allowed) == 1:
        return allowed[0]
    # Mongolian looks like noise to the library, so no reading is excluded for that.
    matches = charset_normalizer.from_bytes(
        _sample(chunks) or head, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False
    )
    ranked = [codecs.lookup(match.encoding).name for match in matches] or allowed[:1]
    if UTF8 in ranked and not ranked[0].startswith("utf"):  # it ranks a few words of Cyrillic as Chinese
        return UTF8
    if matches and ranked[0] != UTF8 and ranked[0] != option:
        report_guess(name, ranked[0])
    return ranked[0]


@functools.cache
def report_guess(name: str, encoding: str) -> None:
    """Say so once, however often the file is read. fairseq's log would go to standard output."""
    print(f"warning: {name} is read as {encoding}. If that is wrong, give --encoding or use UTF-8.", file=sys.stderr)


def _codecs_of(name: str) -> list[str]:
    "".encode(name)  # this refuses codecs that are not for text, such as zip
    codec = codecs.lookup(name).name
    return _ALIASES.get(codec, [codec])


def _likely_encodings(head: bytes) -> list[str]:
    declared = _DECLARED.search(head[:4000])
    if declared and not declared[declared.lastindex or 0].lower().startswith(b"utf"):
        with contextlib.suppress(LookupError):  # a template says CHARSET
            return [UTF8, *_codecs_of(declared[declared.lastindex or 0].decode())]
    # Almost any bytes pass for UTF-16, damaged UTF-8 among them. Real UTF-16 has a NUL in each space and line end.
    return _USUAL + _UNMARKED if b"\0" in head else _USUAL


def _sample(chunks: Iterator[bytes]) -> bytes:
    """Whole characters, from where the file stops being ASCII."""
    telling = itertools.dropwhile(bytes.isascii, chunks)
    sample = b"".join(itertools.islice(telling, 2))
    if next(telling, None) is None or not (whole := _WHOLE_CHARACTERS.match(sample)):
        return sample
    return whole[0] + b"\0" * (-whole.end() % 4)  # the rest of a wide line end
