"""Holds the rule that normalises Cyrillic Mongolian: letters of other alphabets inside a word become Mongolian ones."""

import re

from ..scripts import CYRILLIC_LETTERS
from .rules import Rule

# Keyboards and fonts without ө and ү made people type v, є, ї and others for them.
_STAND_INS = dict(zip("vVєЄїЇѳѲɵƟθΘ", "үҮөӨүҮөӨөӨөӨ", strict=True))
# These Latin letters have the shapes of Cyrillic ones.
_LOOK_ALIKES = dict(zip("aceopxykABCEHKMOPTXYë", "асеорхукАВСЕНКМОРТХҮё", strict=True))
_TO_CYRILLIC = str.maketrans(_LOOK_ALIKES | _STAND_INS)

_FOREIGN = "A-Za-zëɵƟθΘ"
# A quick test for text that may need mending: a Cyrillic stand-in, or a foreign letter beside a Cyrillic one.
_SUSPECT = re.compile(f"[єЄїЇѳѲ]|[{_FOREIGN}](?:[{CYRILLIC_LETTERS}]|(?<=[{CYRILLIC_LETTERS}].))")
# A whole word of those letters. One that starts just after %, \ or $ belongs to a placeholder, and is not matched.
_WORD = re.compile(f"(?<![{_FOREIGN}{CYRILLIC_LETTERS}%\\\\$])[{_FOREIGN}{CYRILLIC_LETTERS}]+")
_ACRONYM_WITH_SUFFIX = re.compile("[A-Z]{2,}[а-яёөү]+")  # as in PCээс
_MONGOLIAN = re.compile("[а-яёөү]", re.IGNORECASE)


def _mended_word(match: re.Match[str]) -> str:
    """Respell a word in Mongolian letters, if all of it can be and it was at least as Cyrillic as it was Latin."""
    word = match[0]
    respelled = word.translate(_TO_CYRILLIC)
    is_wholly_mended = len(_MONGOLIAN.findall(respelled)) == len(respelled)
    if not is_wholly_mended or _ACRONYM_WITH_SUFFIX.fullmatch(word):
        return word
    mongolian_letters = len(_MONGOLIAN.findall(word))
    look_alikes = sum(letter in _LOOK_ALIKES for letter in word)
    return respelled if mongolian_letters >= max(1, look_alikes) else word


def mended(text: str) -> str:
    """Return a text with Mongolian letters in place of the look-alikes inside its Cyrillic words."""
    return _WORD.sub(_mended_word, text) if _SUSPECT.search(text) else text


RULES = (Rule("look-alike letters in a Cyrillic word", mended),)
