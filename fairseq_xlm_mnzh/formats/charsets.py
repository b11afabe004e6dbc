"""Chooses the encoding of a file: the one that the user names, or else charset-normalizer's guess."""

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
# The codecs to try for a name. GB18030 is a superset of the two older Chinese encodings.
_ALIASES = {"gb2312": ["gb18030"], "gbk": ["gb18030"], "utf-8-sig": [UTF8], "utf-16": ["utf-16", *_UNMARKED]}
# This ends at a space or a line end, but not at such a byte inside a UTF-16 surrogate.
_WHOLE_CHARACTERS = re.compile(rb".*[ \r\n](?=[^\xd8-\xdf])", re.DOTALL)


def named_encodings(option: str) -> list[str]:
    """Return the codecs that a value of --encoding allows. The value is one name, or several with commas between."""
    try:
        return [codec for name in option.split(",") for codec in _codecs_of(name.strip())]
    except LookupError:
        raise UserError(f"--encoding {option} is unknown. Give a name such as gb18030 or cp1251.") from None


def choose_encoding(name: str, head: bytes, chunks: Iterator[bytes], option: str | None, declared: str | None) -> str:
    """Return the encoding of a file. Where none fits, it is the first one allowed, so that decoding names the fault.

    Args:
        name: The file's name, for the warning that a guess gets.
        head: Its first bytes.
        chunks: All of its bytes, of which only as many are read as the guess needs.
        option: The value of --encoding, if the user gave one.
        declared: The encoding that the file names for itself, as the parser of its format has read it.
    """
    # Almost any bytes pass for UTF-16, damaged UTF-8 among them. Real UTF-16 has a NUL in each space and line end.
    allowed = _USUAL + _UNMARKED if b"\0" in head else _USUAL
    if option:
        allowed = named_encodings(option)
    elif declared and not declared.lower().startswith("utf"):
        with contextlib.suppress(LookupError):  # a PO template has the word CHARSET in place of a name
            allowed = [UTF8, *_codecs_of(declared)]  # an editor may have saved the file as UTF-8 since
    if len(allowed) == 1:
        return allowed[0]
    # Mongolian looks like noise to the library, so no reading is excluded for that.
    matches = charset_normalizer.from_bytes(
        _sample(chunks) or head, cp_isolation=allowed, threshold=math.inf, preemptive_behaviour=False
    )
    ranked = [codecs.lookup(match.encoding).name for match in matches] or allowed[:1]
    best = ranked[0]
    if UTF8 in ranked and not best.startswith("utf"):  # the library ranks a few words of Cyrillic as Chinese
        return UTF8
    if matches and best not in (UTF8, option) and (option or not declared):
        report_guess(name, best)
    return best


@functools.cache
def report_guess(name: str, encoding: str) -> None:
    """Warn that a file's encoding was guessed, only once however often the file is read.

    It prints to standard error itself, because fairseq sends the log to standard output.
    """
    print(f"warning: {name} is read as {encoding}. If that is wrong, give --encoding or use UTF-8.", file=sys.stderr)


def _codecs_of(name: str) -> list[str]:
    "".encode(name)  # this refuses codecs that are not for text, such as zip
    codec = codecs.lookup(name).name
    return _ALIASES.get(codec, [codec])


def _sample(chunks: Iterator[bytes]) -> bytes:
    """Return two chunks from where the file stops being ASCII, cut so that they end with a whole character."""
    telling = itertools.dropwhile(bytes.isascii, chunks)
    sample = b"".join(itertools.islice(telling, 2))
    if next(telling, None) is None:  # the file ends here, so no character is cut
        return sample
    whole = _WHOLE_CHARACTERS.match(sample)
    if whole is None:
        return sample
    # In UTF-16 and UTF-32 the last space or line end has further bytes, which are NUL.
    padding = b"\0" * (-whole.end() % 4)
    return whole[0] + padding
