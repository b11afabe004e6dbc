"""The case suffixes of traditional Mongolian, and the three ways in which people attach them."""

import functools
import re
from collections import Counter

from ..scripts import TRADITIONAL_LETTERS

NNBSP, MVS = "\u202f", "\u180e"
SELECTORS = "\u180b-\u180d\u180f"
CONVENTIONS = {"nnbsp": NNBSP, "mvs": MVS, "space": " "}

# A final a or e that stands apart from its word. MVS before it is spelling, and not a suffix's connector.
FINAL_VOWEL = f"[\u1820\u1821][{SELECTORS}]?(?![{TRADITIONAL_LETTERS}{SELECTORS}])"
IN_WORD = f"{TRADITIONAL_LETTERS}{SELECTORS}\u180a\u200c\u200d"
WORD = f"[{IN_WORD}]+(?:[{MVS}{NNBSP}]{FINAL_VOWEL})*"
# What a suffix can follow: a word, a number, a placeholder or a closing mark.
STEM_END = f"{IN_WORD}A-Za-z0-9\u1810-\u1819%)\\]}}\u3009\u300b\u3011\u201d"

_LATIN_FOR_LETTERS = "aeiouöüēnŋbphgmlsštdčjyrw"  # from U+1820 on
_TO_SCRIPT = str.maketrans(_LATIN_FOR_LETTERS, "".join(map(chr, range(0x1820, 0x1820 + len(_LATIN_FOR_LETTERS)))))
_SELECTOR = re.compile(f"[{SELECTORS}]")


def spelled(latin: str) -> str:
    """Traditional script from a transliteration, which is easier to read in code."""
    return latin.translate(_TO_SCRIPT)


def without_selectors(text: str) -> str:
    return _SELECTOR.sub("", text)


def _bare(word: str) -> str:
    return without_selectors(word).replace(spelled("e"), spelled("a"))


def _forms(latin: str) -> frozenset[str]:
    return frozenset(_bare(spelled(form)) for form in latin.split())


# "ji", "jin" and "iin" are typed for yi and yin, to get the suffix's shape after a plain space.
_NEVER_WORDS = _forms("yin iin un ün u ü yi ji i du dü tu tü ača iyar iyan luga lüge ačagan yugan yügen")
# Each of these is also a word, or looks like one: bar is a tiger, and jin a weight.
_MAYBE_WORDS = _forms("jin bar ban tai tay dagan tagan dahi tahi dur tur nar ud üd nugud nügüd")
_AFTER_N_ONLY = _forms("u ü")
_LIKE_YEAR = _forms("un")


@functools.lru_cache(maxsize=1 << 12)
def is_suffix(word: str) -> bool:
    """Whether a word is spelled like a suffix. Joiners aside, it may also be a word of its own."""
    return _bare(word) in _NEVER_WORDS or _bare(word) in _MAYBE_WORDS


def cannot_be_word(word: str, before: str) -> bool:
    """Whether `word` must be a suffix of the text that ends in `before`."""
    bare, last = _bare(word), without_selectors(before)[-1:]
    if bare in _AFTER_N_ONLY:  # elsewhere it can be the question particle, or a syllable of a Chinese name
        return last == spelled("n") or last.isdigit() or word != bare
    if bare in _LIKE_YEAR and last.isdigit():
        return word != bare
    return bare in _NEVER_WORDS


def usual_spelling(word: str) -> str | None:
    """One spelling for all that people type for a suffix, or None if this is none."""
    plain = without_selectors(word).translate(str.maketrans(spelled("oö"), spelled("uü")))
    plain = re.sub(spelled("^[ij](?=i)"), spelled("y"), plain)
    if not is_suffix(plain):
        return None
    return plain if re.search(spelled("[gh]"), plain) else _bare(plain)  # the shape of g shows the vowel


def known_suffixes() -> frozenset[str]:
    return _NEVER_WORDS | _MAYBE_WORDS


def _suffix_pattern() -> str:
    def letters(form: str) -> str:
        either = spelled("[ae]")
        return "".join(f"{either if letter == spelled('a') else letter}[{SELECTORS}]?" for letter in form)

    return f"(?:{'|'.join(map(letters, sorted(known_suffixes())))})(?![{IN_WORD}]|[{MVS}{NNBSP}]{FINAL_VOWEL})"


SUFFIX = _suffix_pattern()
SPACED_SUFFIX = re.compile(f" (?<=[{STEM_END}] )({SUFFIX})")
_CONNECTOR = re.compile(f"{NNBSP}(?=[{TRADITIONAL_LETTERS}])(?!{FINAL_VOWEL})")
_MVS_CONNECTOR = re.compile(f"{MVS}(?=[{TRADITIONAL_LETTERS}])(?!{FINAL_VOWEL})")


def in_convention(normalized: str, convention: str) -> str:
    """Attach the suffixes of normalised text in one of the `CONVENTIONS`."""
    return _CONNECTOR.sub(CONVENTIONS[convention], normalized).lstrip(" ")


def count_conventions(raw: str) -> Counter[str]:
    """How many suffixes raw text attaches in each way."""
    found = {"nnbsp": _CONNECTOR, "mvs": _MVS_CONNECTOR, "space": SPACED_SUFFIX}
    return +Counter({name: len(pattern.findall(raw)) for name, pattern in found.items()})
