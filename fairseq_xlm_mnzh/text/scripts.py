"""Which script a text is written in, and which ones a language can be."""

import re

from .languages import is_chinese, is_mongolian, subtags

TRADITIONAL, CYRILLIC, HAN, LATIN = "traditional Mongolian", "Cyrillic", "Han", "Latin"
MENKSOFT, OTHER = "Menksoft private-use codes", "other letters"

# The insides of character classes, for building patterns.
TRADITIONAL_LETTERS = "\u1820-\u1878\u1880-\u18aa"
CYRILLIC_LETTERS = "\u0400-\u0481\u048a-\u052f"
HAN_LETTERS = "\u3007\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U000323af"
LATIN_LETTERS = "A-Za-z\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
MENKSOFT_LETTERS = "\ue234-\ue34f"

_CLASSES = {
    TRADITIONAL: TRADITIONAL_LETTERS,
    CYRILLIC: CYRILLIC_LETTERS,
    HAN: HAN_LETTERS,
    LATIN: LATIN_LETTERS,
    MENKSOFT: MENKSOFT_LETTERS,
}
_RUNS = {script: re.compile(f"[{letters}]+") for script, letters in _CLASSES.items()}
_RUNS[OTHER] = re.compile(rf"[^\W\d_{''.join(_CLASSES.values())}]+")
_NATIVE = (TRADITIONAL, CYRILLIC, HAN, MENKSOFT)

HAN_WEIGHT = 3  # a Chinese character says about as much as three letters


def has_script(text: str, script: str) -> bool:
    return _RUNS[script].search(text) is not None


def main_script(text: str) -> str | None:
    """The script that most of a text is in. Latin letters turn up in every language, so they count last."""
    present = [script for script in _NATIVE if _RUNS[script].search(text)]
    present = present or [script for script in (LATIN, OTHER) if _RUNS[script].search(text)]
    if len(present) < 2:
        return present[0] if present else None
    return max(present, key=lambda script: weighted_length("".join(_RUNS[script].findall(text))))


def weighted_length(text: str) -> int:
    """A length that can be compared between scripts."""
    return len(text) + (HAN_WEIGHT - 1) * sum(map(len, _RUNS[HAN].findall(text)))


def scripts_of(language: str) -> tuple[str, ...]:
    """The scripts that a language code stands for, or none where we do not know."""
    if is_chinese(language):
        return (HAN,)
    if not is_mongolian(language):
        return ()
    named = {"mong": (TRADITIONAL,), "cyrl": (CYRILLIC,), "latn": (LATIN,)}
    return next((named[tag] for tag in subtags(language) if tag in named), (TRADITIONAL, CYRILLIC))
