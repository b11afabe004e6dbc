"""Converts the endings of what is not respelled itself: numbers, Latin names and abbreviations, as in USB-ээр."""

import re

from ..terms.inflection import last_numeral, numeral_vowel
from .cyrillic_endings import in_harmony
from .letters import in_front_vowels, transliterated, with_suffixes

_LONG = "(?:аа|ээ|оо|өө)"
_N = "(?:[аэоөи]?н)"
# The parts of a Cyrillic ending in the order in which they are tried, each with its suffix.
_SUFFIXES = {
    "н(?:ууд|үүд)": "nugud", "г?(?:ууд|үүд)": "ud", "н?(?:ы|ий)(?![нг])": "u", "гийн|й?н(?![аэоөд])": "yin",
    "ын|ийн": "un", "ыг|г?ийг": "i", f"[гн]?{_LONG}с": "ača", f"г{_LONG}р": "bar", f"{_LONG}р": "iyar",
    "т[аэо]й": "tai", "гүй": "ügei", "д[аэ]хь|дэх": "dahi", f"{_N}?д|[аэоөи]д": "du", "т": "tu",
    f"[гх]?{_LONG}": "iyan", "й?г": "yi", "р|дугаар|дүгээр": "dugar",
}  # fmt: skip
_PART = re.compile("|".join(f"({pattern})" for pattern in _SUFFIXES))
_AFTER_CONSONANT = {"u": "un", "yin": "un", "yi": "i", "tu": "du", "bar": "iyar"}
_ENDINGS = {
    "un": "Iн", "i": "Iг", "du": "д", "ača": "AAс", "iyar": "AAр", "tai": "тY", "iyan": "AA", "ud": "UUд",
    "nugud": "нUUд", "hi": "х", "ügei": "гүй",
}  # fmt: skip
_TERM_END, _LONGEST_TERM_END = re.compile("[\u1820-\u1842][\u1820-\u1842\u180b-\u180e\u202f]*$"), 60


def _suffixes_of(ending: str) -> list[str] | None:
    """Return the traditional suffixes for a Cyrillic ending in lower case, or None if it is no ending."""
    names, found, index = list(_SUFFIXES.values()), [], 0
    while index < len(ending):
        part = _PART.match(ending, index)
        if part is None or part.lastindex is None:
            return None
        found.append(names[part.lastindex - 1])
        index = part.end()
    return found


def traditional_ending(ending: str, stem: str) -> str | None:
    """Return a Cyrillic ending as suffixes in Latin letters, each after its connector, or None if it is no ending."""
    suffixes = _suffixes_of(ending)
    if suffixes is None:
        return None
    if term := _TERM_END.search(stem[-_LONGEST_TERM_END:]):  # a glossary's
        word = transliterated(term[0])
        return with_suffixes(word, (_AFTER_CONSONANT.get(suffix, suffix) for suffix in suffixes))[len(word) :]
    has_front = re.search("[эөү]", ending) is not None
    is_front = has_front or (not re.search("[аоуы]", ending) and _vowel_of_number(stem) in ("э", "ө", None))
    written = "".join(" ügei" if suffix == "ügei" else f"-{suffix}" for suffix in suffixes)
    return in_front_vowels(written) if is_front else written


def cyrillic_ending(suffixes: tuple[str, ...], stem: str, is_front: bool) -> str:
    """Return the Cyrillic ending for the suffixes of a `stem` that stays. `is_front` says how they were typed."""
    number_vowel = _vowel_of_number(stem)
    vowel = number_vowel or ("э" if is_front else "а")
    endings = dict(_ENDINGS)
    if number_vowel and not re.search("[12]$", stem):  # all numerals but one and two grow an н
        endings |= {"un": "нI", "du": "нд"}
    return "-" + in_harmony("".join(endings[suffix] for suffix in suffixes), vowel, False)


def _vowel_of_number(text: str) -> str | None:
    numeral = last_numeral(text)
    return numeral_vowel(numeral[0]) if numeral else None
