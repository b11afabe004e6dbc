"""Normalises text by the rules of its language. Normalising twice changes nothing, and no letter is lost."""

import functools
import itertools
import re
import unicodedata

from ..languages import is_chinese, is_mongolian, is_traditional_chinese
from ..scripts import CYRILLIC_LETTERS, LATIN_LETTERS
from . import chinese, cyrillic, traditional
from .rules import LATEST_RULES, Rule, replacing
from .suffixes import NNBSP

_LAST_SPACE = 0x3000  # Unicode has no whitespace after the ideographic space
_SPACES = "".join(chr(code) for code in range(_LAST_SPACE + 1) if chr(code).isspace()).replace(NNBSP, "")
_ODD_SPACES = _SPACES.replace(" ", "")
# Controls that are not whitespace, the soft hyphen, zero-width spaces, marks of direction and the byte-order mark.
_INVISIBLE = "[\0-\x08\x0e-\x1b\x7f-\x84\x86-\x9f\xad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]+"
_DOUBLED_OR_ODD_SPACE = f"[{_SPACES}](?:[{_SPACES}]+|(?<=[{_ODD_SPACES}]))"
_LETTER_WITH_ACCENTS = f"[{LATIN_LETTERS}{CYRILLIC_LETTERS}][\u0300-\u036f]+"
_HYPHENATION = re.compile(
    r"(?<=[\w\u180b-\u180f])(?:[\xad\u200b\u2060\ufeff]|&shy;|&#173;|&#x[Aa][Dd];){1,9}(?=[\w\u180e])"
)
_MOST_PASSES = 20  # one repair can uncover another, so the rules are applied until nothing changes


def trim(text: str) -> str:
    """Strip whitespace from both ends, except the Mongolian suffix connector."""
    return text.strip(_SPACES)


def without_hyphenation(text: str) -> str:
    """Remove the invisible marks within words that only say where a line may break, such as the soft hyphen."""
    return _HYPHENATION.sub("", text)


def _composed(match: re.Match[str]) -> str:
    """Join a letter with its accents. They are sorted first, because NFC would take quadratic time to sort them."""
    runs = itertools.groupby(match[0], key=lambda character: unicodedata.combining(character) > 0)
    ordered = "".join("".join(sorted(run, key=unicodedata.combining)) for _, run in runs)
    return unicodedata.normalize("NFC", ordered)


_ALL_LANGUAGES = (
    replacing("control or invisible characters", _INVISIBLE, ""),
    replacing("doubled or unusual spaces", _DOUBLED_OR_ODD_SPACE, " "),
    Rule("spaces at the ends", trim),
    replacing("letters and accents typed apart", _LETTER_WITH_ACCENTS, _composed),
)


@functools.cache
def _rules(language: str, version: int) -> tuple[Rule, ...]:
    if is_mongolian(language):
        return _ALL_LANGUAGES + cyrillic.RULES + traditional.rules_of_version(version)
    if is_traditional_chinese(language):
        return _ALL_LANGUAGES + chinese.SPACES_AND_MARKS
    if is_chinese(language):
        simplifying = chinese.SIMPLIFYING_EVERYTHING if version == 1 else chinese.SIMPLIFYING
        return (*_ALL_LANGUAGES, *chinese.SPACES_AND_MARKS, simplifying)
    return _ALL_LANGUAGES


def normalize_with_repairs(text: str, language: str, rules: int = LATEST_RULES) -> tuple[str, set[str]]:
    """Return the normalised form of a text, and the names of the rules that changed it."""
    repairs = set()
    for _ in range(_MOST_PASSES):
        before = text
        for name, apply in _rules(language, rules):
            repaired = apply(text)
            if repaired != text:
                repairs.add(name)
                text = repaired
        if text == before:
            break
    return text, repairs


def normalize(text: str, language: str, rules: int = LATEST_RULES) -> str:
    """Return the normalised form of a text, by a version of the `rules` for a language code such as mn or zh."""
    return normalize_with_repairs(text, language, rules)[0]


def normalize_with_spaced_suffixes(text: str) -> str:
    """Normalise Mongolian, but leave each suffix that follows a plain space where it is."""
    for rule in _rules("mn", LATEST_RULES):
        if rule.name != traditional.JOINING_NAME:
            text = rule.apply(text)
    return text
