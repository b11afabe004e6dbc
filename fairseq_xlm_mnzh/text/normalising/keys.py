"""Makes keys, which are equal for all the spellings of a word that look alike.

In traditional script many letters share a shape and are typed for one another, so a word's key is its shape, as
mongol-norm gives it. Keys are for comparing. They are not real spellings, and are never shown or given to a model.
"""

import functools
import re
from typing import Any

from ..languages import is_mongolian
from ..scripts import TRADITIONAL_LETTERS
from . import suffixes
from .rules import LATEST_RULES
from .suffixes import MVS, NNBSP, WORD


@functools.cache
def unit_pattern(rules: int = LATEST_RULES) -> re.Pattern[str]:
    """Return the pattern of a unit: a word of traditional script, with any gap before it that could join a suffix."""
    return re.compile(f"(?:{NNBSP}|(?<=[{suffixes.stem_end(rules)}]) )?{WORD}")


UNIT = unit_pattern()
# mongol-norm deletes Todo, Sibe and Manchu letters, so it gets only runs without them.
# Its time can grow with the square of a run's length, so a run far longer than any word goes in pieces.
_SHAPEABLE = re.compile(f"[\u1820-\u1842\u180a-\u180f\u200d{NNBSP}]{{1,100}}")
_LETTER = re.compile(f"[{TRADITIONAL_LETTERS}]")


@functools.cache
def shaper() -> Any:
    """Return mongol-norm's shaper, which is made at the first call."""
    from mongol_norm import MongolianShaper

    return MongolianShaper(locale="MNG")


def key_version(rules: int = LATEST_RULES) -> str:
    """Return the version of the rules for keys. Stored keys are good only while it stays the same."""
    return f"{rules}/{shaper().canonical_version}"


def _shaped(text: str) -> str:
    """Respell traditional script in mongol-norm's one spelling for each shape."""
    if not _LETTER.search(text):
        return text
    return _SHAPEABLE.sub(lambda run: shaper().normalize(run[0], strict=False), text)


@functools.cache
def _suffix_keys(rules: int) -> frozenset[str]:
    return frozenset(_shaped(MVS + form) for form in suffixes.known_suffixes(rules))


@functools.lru_cache(maxsize=1 << 20)
def unit_key(unit: str, rules: int = LATEST_RULES) -> str:
    """Return the key of a match of `UNIT`. The key of a suffix starts with NNBSP, however the suffix was attached."""
    word = unit.lstrip(" " + NNBSP)
    may_be_suffix = unit[0] == NNBSP or (unit[0] == " " and suffixes.is_suffix(word, rules))
    if may_be_suffix:
        suffix = suffixes.usual_spelling(word, rules)
        key = _shaped(MVS + (suffix or word))  # a suffix takes its own shapes after a connector
        if suffix or key in _suffix_keys(rules):
            return NNBSP + key[1:]
    return _shaped(word)


def is_suffix_key(key: str) -> bool:
    """Return whether a key is that of a suffix, rather than of a word."""
    return key.startswith(NNBSP)


def gap_before(unit: str, key: str) -> str:
    """Return the space to put before whatever replaces a unit with this key.

    A unit takes in the space before it, which must be put back. A suffix needs none, as its key and its spellings
    include their connector.
    """
    if unit[0] in " " + NNBSP and key[0] != NNBSP:
        return " "
    return ""


def _spaced_key(match: re.Match[str], rules: int) -> str:
    key = unit_key(match[0], rules)
    return gap_before(match[0], key) + key


def text_key(normalized: str, language: str, rules: int = LATEST_RULES) -> str:
    """Return the key of a normalised sentence, which ignores look-alike letters, case, and how suffixes attach."""
    if is_mongolian(language):
        return unit_pattern(rules).sub(functools.partial(_spaced_key, rules=rules), normalized).lower()
    return normalized.lower()
