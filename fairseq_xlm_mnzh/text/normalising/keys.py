"""Keys: equal for the spellings of a word that look alike. They are for comparing, and not fit to show."""

import functools
import re
from typing import Any

from ..languages import is_mongolian
from ..scripts import TRADITIONAL_LETTERS
from . import suffixes
from .suffixes import MVS, NNBSP, STEM_END, WORD

# A word of traditional script, with the connector or space before it wherever it could be a suffix.
UNIT = re.compile(f"(?:{NNBSP}|(?<=[{STEM_END}]) )?{WORD}")
# mongol-norm deletes Todo, Sibe and Manchu letters, so it gets only runs without them.
# Its time can grow with the square of a run's length, so a run far longer than any word goes in pieces.
_SHAPEABLE = re.compile(f"[\u1820-\u1842\u180a-\u180f\u200d{NNBSP}]{{1,100}}")
_LETTER = re.compile(f"[{TRADITIONAL_LETTERS}]")


@functools.cache
def _shaper() -> Any:
    from mongol_norm import MongolianShaper

    return MongolianShaper(locale="MNG")


def key_version() -> str:
    """Stored keys are good only while this stays the same."""
    return f"1/{_shaper().canonical_version}"


def _shaped(text: str) -> str:
    return _SHAPEABLE.sub(lambda run: _shaper().normalize(run[0], strict=False), text) if _LETTER.search(text) else text


@functools.cache
def _suffix_keys() -> frozenset[str]:
    return frozenset(_shaped(MVS + form) for form in suffixes.known_suffixes())


@functools.lru_cache(maxsize=1 << 20)
def unit_key(unit: str) -> str:
    """The key of a match of `UNIT`. That of a suffix starts with NNBSP, however it was attached."""
    word = unit.lstrip(" " + NNBSP)
    if unit[0] == NNBSP or (unit[0] == " " and suffixes.is_suffix(word)):
        suffix = suffixes.usual_spelling(word)
        key = _shaped(MVS + (suffix or word))
        if suffix or key in _suffix_keys():
            return NNBSP + key[1:]
    return _shaped(word)


def is_suffix_key(key: str) -> bool:
    return key.startswith(NNBSP)


def gap_before(unit: str, key: str) -> str:
    """The space that a unit takes with it, unless it is a suffix, whose key and spellings hold their connector."""
    return " " if unit[0] in " " + NNBSP and key[0] != NNBSP else ""


def _spaced_key(match: re.Match[str]) -> str:
    key = unit_key(match[0])
    return gap_before(match[0], key) + key


def text_key(normalized: str, language: str) -> str:
    """The key of a sentence: blind to look-alike letters, to the way suffixes are attached, and to case."""
    return (UNIT.sub(_spaced_key, normalized) if is_mongolian(language) else normalized).lower()
