"""One form for text that people type in many. Normalising twice changes nothing, and no letter is lost."""

import functools
import itertools
import re
import unicodedata

from ..languages import is_chinese, is_mongolian, is_traditional_chinese
from ..scripts import CYRILLIC_LETTERS, LATIN_LETTERS
from . import chinese, cyrillic, traditional
from .rules import Rule, replacing
from .suffixes import NNBSP

_SPACES = "".join(re.findall(r"\s", "".join(map(chr, range(0x3001))))).replace(NNBSP, "")
_ODD_SPACES = _SPACES.replace(" ", "")
_MOST_PASSES = 20


def trim(text: str) -> str:
    """Strip whitespace from both ends, except the Mongolian suffix connector."""
    return text.strip(_SPACES)


def _composed(match: re.Match[str]) -> str:
    """A letter joined with its accents. NFC would put them in order itself, but in quadratic time."""
    runs = itertools.groupby(match[0], key=lambda character: unicodedata.combining(character) > 0)
    ordered = "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
    return unicodedata.normalize("NFC", ordered)


_ALL_LANGUAGES = (
    replacing(
        "control or invisible characters",
        "[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]+",
        "",
    ),
    replacing("doubled or unusual spaces", f"[{_SPACES}](?:[{_SPACES}]+|(?<=[{_ODD_SPACES}]))", " "),
    Rule("spaces at the ends", trim),
    replacing(
        "letters and accents typed apart",
        f"[{LATIN_LETTERS}{CYRILLIC_LETTERS}][\u0300-\u036f]+",
        _composed,
    ),
)


@functools.cache
def _rules(language: str) -> tuple[Rule, ...]:
    if is_mongolian(language):
        return _ALL_LANGUAGES + cyrillic.RULES + traditional.RULES
    if is_chinese(language):
        return (
            _ALL_LANGUAGES
            + chinese.SPACES_AND_MARKS
            + (() if is_traditional_chinese(language) else (chinese.SIMPLIFYING,))
        )
    return _ALL_LANGUAGES


def normalize_with_repairs(text: str, language: str) -> tuple[str, set[str]]:
    """The normalised text, and the names of the repairs that it took."""
    repairs = set()
    for _ in range(_MOST_PASSES):  # one repair can uncover another
        before = text
        for name, apply in _rules(language):
            repaired = apply(text)
            if repaired != text:
                repairs.add(name)
                text = repaired
        if text == before:
            break
    return text, repairs


def normalize(text: str, language: str) -> str:
    return normalize_with_repairs(text, language)[0]


def normalize_with_spaced_suffixes(text: str) -> str:
    """Normalise Mongolian, but leave each suffix that follows a plain space where it is."""
    for rule in _rules("mn"):
        text = text if rule is traditional.JOINING else rule.apply(text)
    return text
