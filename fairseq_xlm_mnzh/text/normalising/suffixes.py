"""Knows the case suffixes of traditional Mongolian, and the three ways in which people attach them.

A suffix is written apart from its stem, after a connector: the narrow no-break space (NNBSP), the Mongolian vowel
separator (MVS) or a plain space. Normalised text uses NNBSP.
"""

import functools
import re
from collections import Counter

from ..scripts import TRADITIONAL_LETTERS

NNBSP, MVS = "\u202f", "\u180e"
SELECTORS = "\u180b-\u180d\u180f"  # the free variation selectors, each of which picks a shape for the letter before it
CONVENTIONS = {"nnbsp": NNBSP, "mvs": MVS, "space": " "}

# A final a or e that stands apart from its word. MVS before it is spelling, and not a suffix's connector.
FINAL_VOWEL = f"[\u1820\u1821][{SELECTORS}]?(?![{TRADITIONAL_LETTERS}{SELECTORS}])"
IN_WORD = f"{TRADITIONAL_LETTERS}{SELECTORS}\u180a\u200c\u200d"  # with the stem extender (nirugu) and the joiners
WORD = f"[{IN_WORD}]+(?:[{MVS}{NNBSP}]{FINAL_VOWEL})*"
# What a suffix can follow: a word, a number, a placeholder or a closing mark.
STEM_END = f"{IN_WORD}A-Za-z0-9\u1810-\u1819%)\\]}}\u3009\u300b\u3011\u201d"

_LATIN_FOR_LETTERS = "aeiouöüēnŋbphgmlsštdčjyrw"  # from U+1820 on
_TO_SCRIPT = str.maketrans(_LATIN_FOR_LETTERS, "".join(map(chr, range(0x1820, 0x1820 + len(_LATIN_FOR_LETTERS)))))
_SELECTOR = re.compile(f"[{SELECTORS}]")


def spelled(latin: str) -> str:
    """Return the traditional script for a transliteration, which is easier to read in code."""
    return latin.translate(_TO_SCRIPT)


def without_selectors(text: str) -> str:
    """Return a text without its variation selectors."""
    return _SELECTOR.sub("", text)


def _bare(word: str) -> str:
    """Return a word without selectors and with a for e, which is the form in which suffixes are compared."""
    return without_selectors(word).replace(spelled("e"), spelled("a"))


def _forms(latin: str) -> frozenset[str]:
    return frozenset(_bare(spelled(form)) for form in latin.split())


# These can only be suffixes.
# "ji", "jin" and "iin" are typed for yi and yin, to get the suffix's shape after a plain space.
_NEVER_WORDS = _forms("yin iin un ün u ü yi ji i du dü tu tü ača iyar iyan luga lüge ačagan yugan yügen")
# Each of these is also a word, or looks like one: bar is a tiger, and jin a weight.
_MAYBE_WORDS = _forms("jin bar ban tai tay dagan tagan dahi tahi dur tur nar ud üd nugud nügüd")
# Unless it follows n, this can be the question particle, or a syllable of a Chinese name.
_AFTER_N_ONLY = _forms("u ü")
_LIKE_YEAR = _forms("un")  # after a number this can be on, "year", which looks the same


@functools.lru_cache(maxsize=1 << 12)
def is_suffix(word: str) -> bool:
    """Return whether a word is spelled like a suffix. It may still be a word of its own."""
    return _bare(word) in _NEVER_WORDS or _bare(word) in _MAYBE_WORDS


def cannot_be_word(word: str, before: str) -> bool:
    """Return whether `word`, which follows a plain space, must be a suffix of the text that ends in `before`."""
    bare = _bare(word)
    last = without_selectors(before)[-1:]
    has_selector = word != bare  # for u and un, it shows that the typist wanted the shape of the suffix
    if bare in _AFTER_N_ONLY:
        return last == spelled("n") or last.isdigit() or has_selector
    if bare in _LIKE_YEAR and last.isdigit():
        return has_selector
    return bare in _NEVER_WORDS


def usual_spelling(word: str) -> str | None:
    """Return one spelling for all that people type for a suffix, or None if the word is no suffix."""
    plain = without_selectors(word).translate(str.maketrans(spelled("oö"), spelled("uü")))
    plain = re.sub(spelled("^[ij](?=i)"), spelled("y"), plain)  # ii and ji are typed for yi
    if not is_suffix(plain):
        return None
    if re.search(spelled("[gh]"), plain):  # the shape of g or h shows whether a or e follows, so the two stay distinct
        return plain
    return _bare(plain)


def known_suffixes() -> frozenset[str]:
    """Return every suffix that we know, without selectors and with a for e."""
    return _NEVER_WORDS | _MAYBE_WORDS


def _suffix_pattern() -> str:
    """Return a pattern for any whole suffix, with e or a, and with or without a selector after each letter."""
    forms = []
    for suffix in sorted(known_suffixes()):
        letters = [spelled("[ae]") if letter == spelled("a") else letter for letter in suffix]
        forms.append("".join(f"{letter}[{SELECTORS}]?" for letter in letters))
    word_ends = f"(?![{IN_WORD}]|[{MVS}{NNBSP}]{FINAL_VOWEL})"
    return f"(?:{'|'.join(forms)}){word_ends}"


SUFFIX = _suffix_pattern()
SPACED_SUFFIX = re.compile(f" (?<=[{STEM_END}] )({SUFFIX})")  # after a stem and a plain space
_CONNECTOR = re.compile(f"{NNBSP}(?=[{TRADITIONAL_LETTERS}])(?!{FINAL_VOWEL})")
_MVS_CONNECTOR = re.compile(f"{MVS}(?=[{TRADITIONAL_LETTERS}])(?!{FINAL_VOWEL})")


def in_convention(normalized: str, convention: str) -> str:
    """Return normalised text with its suffixes attached in the way that a key of `CONVENTIONS` names."""
    return _CONNECTOR.sub(CONVENTIONS[convention], normalized).lstrip(" ")


def count_conventions(raw: str) -> Counter[str]:
    """Count the suffixes that raw text attaches in each of the `CONVENTIONS`. An unused one is left out."""
    counts: Counter[str] = Counter()
    for convention, pattern in (("nnbsp", _CONNECTOR), ("mvs", _MVS_CONNECTOR), ("space", SPACED_SUFFIX)):
        found = pattern.findall(raw)
        if found:
            counts[convention] = len(found)
    return counts
