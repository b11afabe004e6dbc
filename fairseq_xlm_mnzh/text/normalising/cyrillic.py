"""Repairs to Cyrillic Mongolian."""

import re

from ..scripts import CYRILLIC_LETTERS
from .rules import Rule

# Keyboards and fonts without ө and ү made people type v, є, ї and others for them.
_STAND_INS = dict(zip("vVєЄїЇѳѲɵƟθΘ", "үҮөӨүҮөӨөӨөӨ", strict=True))
_LOOK_ALIKES = dict(zip("aceopxykABCEHKMOPTXYë", "асеорхукАВСЕНКМОРТХҮё", strict=True))
_TO_CYRILLIC = str.maketrans(_LOOK_ALIKES | _STAND_INS)

_FOREIGN = "A-Za-zëɵƟθΘ"
_SUSPECT = re.compile(f"[єЄїЇѳѲ]|[{_FOREIGN}](?:[{CYRILLIC_LETTERS}]|(?<=[{CYRILLIC_LETTERS}].))")
# A letter just after %, \ or $ belongs to a placeholder.
_WORD = re.compile(f"(?<![{_FOREIGN}{CYRILLIC_LETTERS}%\\\\$])[{_FOREIGN}{CYRILLIC_LETTERS}]+")
_ACRONYM_WITH_SUFFIX = re.compile("[A-Z]{2,}[а-яёөү]+")
_MONGOLIAN = re.compile("[а-яёөү]", re.IGNORECASE)


def _mended_word(match: re.Match[str]) -> str:
    word = match[0]
    mended = word.translate(_TO_CYRILLIC)
    own = len(_MONGOLIAN.findall(word))
    is_mongolian = (
        len(_MONGOLIAN.findall(mended)) == len(mended)
        and own >= max(1, sum(letter in _LOOK_ALIKES for letter in word))
        and not _ACRONYM_WITH_SUFFIX.fullmatch(word)
    )
    return mended if is_mongolian else word


def _mended(text: str) -> str:
    return _WORD.sub(_mended_word, text) if _SUSPECT.search(text) else text


RULES = (Rule("look-alike letters in a Cyrillic word", _mended),)
