"""Tells which script a text is written in, and which scripts a language can be written in."""

import re

from .languages import is_chinese, is_mongolian, subtags

# The scripts, by the names that messages give them.
TRADITIONAL, CYRILLIC, HAN, LATIN = "traditional Mongolian", "Cyrillic", "Han", "Latin"
OTHER = "other letters"
MENKSOFT = "Menksoft private-use codes"  # no text is said to be in this, since those codes count as traditional script

# The insides of character classes, for building patterns.
TRADITIONAL_LETTERS = "\u1820-\u1878\u1880-\u18aa"
CYRILLIC_LETTERS = "\u0400-\u0481\u048a-\u052f"
HAN_LETTERS = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
LATIN_LETTERS = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
MENKSOFT_LETTERS = "\ue234-\ue34f"

_CLASSES = {
    TRADITIONAL: TRADITIONAL_LETTERS + "\ue264-\ue34f",  # with Menksoft's glyphs of letters
    CYRILLIC: CYRILLIC_LETTERS,
    HAN: HAN_LETTERS,
    LATIN: LATIN_LETTERS,
}
_RUNS = {script: re.compile(f"[{letters}]+") for script, letters in _CLASSES.items()}
_RUNS[OTHER] = re.compile(rf"[^\W\d_{''.join(_CLASSES.values())}]+")  # letters of none of those classes
_NATIVE = (TRADITIONAL, CYRILLIC, HAN)  # the scripts of Mongolian and Chinese
_MONGOLIAN_SCRIPT_SUBTAGS = {"mong": TRADITIONAL, "cyrl": CYRILLIC, "latn": LATIN}

HAN_WEIGHT = 3  # a Chinese character says about as much as three letters


def has_script(text: str, script: str) -> bool:
    """Return whether a text has at least one letter of a script."""
    return _RUNS[script].search(text) is not None


def main_script(text: str) -> str | None:
    """Return the script that most of a text is in, or None if it has no letters.

    Latin and other letters turn up in every language, so they count only in a text with no Mongolian or Chinese.
    """
    present = [script for script in _NATIVE if _RUNS[script].search(text)]
    if not present:
        present = [script for script in (LATIN, OTHER) if _RUNS[script].search(text)]
    if not present:
        return None
    if len(present) == 1:
        return present[0]
    return max(present, key=lambda script: weighted_length("".join(_RUNS[script].findall(text))))


def weighted_length(text: str) -> int:
    """Return a length that can be compared between scripts, in which a Chinese character counts `HAN_WEIGHT` times."""
    han_characters = sum(map(len, _RUNS[HAN].findall(text)))
    return len(text) + (HAN_WEIGHT - 1) * han_characters


def scripts_of(language: str) -> tuple[str, ...]:
    """Return the scripts that a language code stands for. There are none for a language that we do not know."""
    if is_chinese(language):
        return (HAN,)
    if not is_mongolian(language):
        return ()
    for subtag in subtags(language):
        if subtag in _MONGOLIAN_SCRIPT_SUBTAGS:
            return (_MONGOLIAN_SCRIPT_SUBTAGS[subtag],)
    return (TRADITIONAL, CYRILLIC)
