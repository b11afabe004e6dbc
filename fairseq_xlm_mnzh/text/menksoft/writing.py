"""Turns Unicode's traditional script into Menksoft's glyphs, choosing each one's variant by its neighbours."""

import functools
import re

from ..normalising.suffixes import MVS, NNBSP, SELECTORS, spelled
from ..scripts import TRADITIONAL_LETTERS
from . import glyphs
from .glyphs import FINAL, ISOLATED, MARKS, NIRUGU, SHAPES
from .shaping import Shaped, shaped

_LONGEST_WORD = 100  # a longer run goes in pieces
_WORD = re.compile(f"[{NNBSP}{MVS}]?[{TRADITIONAL_LETTERS}{SELECTORS}{MVS}{NIRUGU}\u200d]{{1,{_LONGEST_WORD}}}")
_OTHER_LETTERS = re.compile("[\u1843-\u18aa]")  # Todo, Sibe and Manchu have no glyphs here
_CODES_OF_MARKS = {mark: code for code, mark in MARKS.items() if mark not in (" ", NIRUGU)}
_MARK = re.compile("|".join(sorted(_CODES_OF_MARKS, key=len, reverse=True)))
_CONNECTOR = "\ue263"
_SHAPES = {shape[:3]: shape for shape in SHAPES}

_VOWELS, _ROUND_VOWELS = spelled("aeiouöüē"), spelled("ouöü")
_BOWED_UNITS = ("B", "P", "F", "K", "K2", "G", "Gx")
_STEMMED = spelled("ouöübpfkḳčjcz")  # these letters open with the bare stem, and the others with a tooth
_TAILED = spelled("ml")


def to_menksoft(text: str) -> str:
    """Return a text with Menksoft's codes in place of its traditional script and the marks that Menksoft has."""
    text = _MARK.sub(lambda mark: _CODES_OF_MARKS[mark[0]], text)
    return _WORD.sub(lambda word: _word(word[0]), text)


@functools.lru_cache(maxsize=1 << 18)
def _word(word: str) -> str:
    if _OTHER_LETTERS.search(word):
        return word
    letters = shaped(word)
    is_lone = sum(bool(letter.units) for letter in letters) == 1  # then its glyph shows its position with no nirugu
    written = []
    for before, letter, after in zip([None, *letters], letters, [*letters[1:], None], strict=False):
        if letter.letter == MVS:
            is_before_vowel = before is not None and after is not None and after.units == "Aa"
            written.append("" if is_before_vowel else _CONNECTOR)
        elif letter.units:
            codes = _SHAPES[letter].codes
            written.append(codes[next(name for name in _variants(before, letter, after) if name in codes)])
        elif letter.letter == NIRUGU and not is_lone:
            written.append("\ue23e")
    return "".join(written)


def _variants(before: Shaped | None, letter: Shaped, after: Shaped | None) -> list[str]:
    """Return the variants that suit a letter between its neighbours, best first."""
    variants = []
    if before is not None and before.units in _BOWED_UNITS:
        variants.append(glyphs.AFTER_BOW)
    if letter.position == FINAL and after is not None:
        variants.append(glyphs.DETACHED)
    if letter.position == ISOLATED or after is None or not after.units:
        is_bowed = letter.units in (*_BOWED_UNITS, "AG") and letter.position == ISOLATED
        return [*variants, *([] if is_bowed else [glyphs.BEFORE_STEM]), glyphs.USUAL]
    if letter.units in _BOWED_UNITS:
        return [*variants, *_of_bow(after), glyphs.USUAL]
    if letter.units == "AG" and after.units in _BOWED_UNITS:
        variants.append(glyphs.BEFORE_ROUND)
    is_tail = after.position == FINAL and after.letter in spelled("aemt")
    are_both_tailed = letter.letter in _TAILED and (after.letter in _TAILED or after.units == "G")
    if after.letter in _STEMMED or is_tail or are_both_tailed or after.units == "T":
        variants.append(glyphs.BEFORE_STEM)
    return [*variants, glyphs.USUAL]


def _of_bow(after: Shaped) -> list[str]:
    """A bow takes a vowel, m or l into itself."""
    if after.letter in _ROUND_VOWELS:
        return [glyphs.BEFORE_ROUND]
    if after.letter in _VOWELS or (after.letter in (*_TAILED, spelled("n")) and after.position != FINAL):
        return []
    return [glyphs.BEFORE_STEM] if after.letter in _STEMMED or after.position == FINAL else [glyphs.BEFORE_CONSONANT]
