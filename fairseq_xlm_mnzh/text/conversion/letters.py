"""The Latin letters in which the converter's models read and write traditional script, and suffixes in those letters.

Besides one for each letter there are - for a suffix's connector, _ before a detached vowel, and 1 to 3 for selectors.
"""

import functools
import re
from collections.abc import Iterable

from ..normalising.suffixes import LATIN_FOR_LETTERS, MVS, NNBSP, spelled

INTO_CYRILLIC, INTO_TRADITIONAL = "into-cyrillic", "into-traditional"  # the names of the two models

_LETTERS = LATIN_FOR_LETTERS.replace("ŋ", "N")
_SIGNS = {"-": NNBSP, "_": MVS, "1": "\u180b", "2": "\u180c", "3": "\u180d"}
_SCRIPT = dict(zip(_LETTERS, spelled(LATIN_FOR_LETTERS), strict=True)) | _SIGNS
_TO_SCRIPT = str.maketrans(_SCRIPT)
_TO_LATIN = str.maketrans({script: latin for latin, script in _SCRIPT.items()})
_SPELLING = re.compile(f"[{_LETTERS}][{_LETTERS}{re.escape(''.join(_SIGNS))}]*")
_SPACE = "+"  # among spaced letters
_VOWELS = "aeiouöüē"
_TO_FRONT = str.maketrans("au", "eü")
_FOLDED = str.maketrans("eoöütgḳ", "auuudhk")
# The forms of a suffix that depend on the stem, by its last letter.
_AFTER_VOWEL = {"un": "yin", "i": "yi", "iyar": "bar", "iyan": "ban"}
_HARD_ENDS = "bgrsdšhkḳpftcčz"


def transliterated(traditional: str) -> str:
    """Return normalised traditional script in Latin letters."""
    return traditional.translate(_TO_LATIN)


def in_script(spelling: str) -> str:
    """Return the traditional script that Latin letters stand for."""
    return spelling.translate(_TO_SCRIPT)


def is_spelling(text: str) -> bool:
    """Tell whether a text is one word in these letters."""
    return _SPELLING.fullmatch(text) is not None


def as_read(spelling: str) -> str:
    """Return a word as the model reads it: without selectors, and with one of the ways to type a diphthong."""
    plain = re.sub(f"[^{_LETTERS} _-]", "", spelling)
    plain = re.sub("(?<=-)[ij](?=in?\\b)", "y", plain)  # ii and ji are typed for the suffix yi
    return re.sub("(?<=[aeouöü])(?:[yi]i|y\\b)", "i", plain)


def folded(spelling: str) -> str:
    """Return a spelling with one letter for all those that can look alike. Unlike a key, it keeps its length."""
    return spelling.translate(_FOLDED)


def spaced(word: str) -> str:
    """Return a word as a line of its characters, which is how the models have it."""
    return " ".join(word.replace(" ", _SPACE))


def joined(characters: str) -> str:
    """Undo `spaced`."""
    return characters.replace(" ", "").replace(_SPACE, " ")


def with_harmony(ending: str, stem: str) -> str:
    """Return an ending, which is given with back vowels, with those that suit a stem. The word ügei never changes."""
    is_back = re.search("[aou]", stem.rpartition(" ")[2]) is not None
    return ending if is_back else in_front_vowels(ending)


def in_front_vowels(ending: str) -> str:
    """Return an ending with front vowels in place of its back ones."""
    return ending.translate(_TO_FRONT)


def with_suffixes(stem: str, suffixes: Iterable[str]) -> str:
    """Attach each of some suffixes, as `with_suffix` does."""
    return functools.reduce(with_suffix, suffixes, stem)


def with_suffix(stem: str, suffix: str) -> str:
    """Attach a suffix, which is given in its form after a consonant and with back vowels."""
    if suffix == "ügei":
        return f"{stem} ügei"
    last = stem.rstrip("123")[-1]
    if last in _VOWELS + "y":
        suffix = _AFTER_VOWEL.get(suffix, suffix)
    elif last == "n" and suffix == "un":
        suffix = "u"
    elif last in _HARD_ENDS and suffix == "du":
        suffix = "tu"
    return f"{stem}-{with_harmony(suffix, stem)}"
