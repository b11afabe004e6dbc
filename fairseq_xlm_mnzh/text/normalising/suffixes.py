"""Knows the case suffixes of traditional Mongolian, and the three ways in which people attach them.

A suffix is written apart from its stem, after a connector: the narrow no-break space (NNBSP), the Mongolian vowel
separator (MVS) or a plain space. Normalised text uses NNBSP.
"""

import functools
import re
from collections import Counter

from ..scripts import TRADITIONAL_LETTERS
from .rules import LATEST_RULES

NNBSP, MVS = "\u202f", "\u180e"
SELECTORS = "\u180b-\u180d\u180f"  # the free variation selectors, each of which picks a shape for the letter before it
CONVENTIONS = {"nnbsp": NNBSP, "mvs": MVS, "space": " "}

# A final a or e that stands apart from its word. MVS before it is spelling, and not a suffix's connector.
FINAL_VOWEL = f"[\u1820\u1821][{SELECTORS}]?(?![{TRADITIONAL_LETTERS}{SELECTORS}])"
IN_WORD = f"{TRADITIONAL_LETTERS}{SELECTORS}\u180a\u200c\u200d"  # with the stem extender (nirugu) and the joiners
WORD = f"[{IN_WORD}]+(?:[{MVS}{NNBSP}]{FINAL_VOWEL})*"


def stem_end(rules: int = LATEST_RULES) -> str:
    """Return the inside of a character class of what a suffix can follow: a word, a number or a closing mark."""
    first_version = f"{IN_WORD}A-Za-z0-9\u1810-\u1819%)\\]}}〉》】”"
    return first_version if rules == 1 else f"{first_version}」』〕»›’"


STEM_END = stem_end()

LATIN_FOR_LETTERS = "aeiouöüēnŋbphgmlsštdčjyrwfkḳczḥžłẑĉ"  # from U+1820 on
_TO_SCRIPT = str.maketrans(LATIN_FOR_LETTERS, "".join(map(chr, range(0x1820, 0x1820 + len(LATIN_FOR_LETTERS)))))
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

# Version 2 of the rules adds the other particles of Unicode Technical Note 57.
_LATER_NEVER_WORDS = _forms("duni düni tuni tüni nugun nügen")
_ORDINALS = _forms("dugar düger")  # these are suffixes after a number, and otherwise a word or a name
_LATER_MAYBE_WORDS = _ORDINALS | _forms("dür tür ču čü hü yüm yümsen yum yumsan dag da")
# After a syllable that ends in n or ng, these would have another form, so they are syllables of a Chinese name.
_AFTER_VOWELS = _forms("yin yi ji")
_CASES_AFTER_YIN = _forms("u ü i du dü ača iyar")  # no genitive takes one of these, but a name that ends in yin does
_NEXT_WORD = re.compile(f"[ {NNBSP}{MVS}]([{IN_WORD}]+)")


@functools.lru_cache(maxsize=1 << 12)
def is_suffix(word: str, rules: int = LATEST_RULES) -> bool:
    """Return whether a word is spelled like a suffix. It may still be a word of its own."""
    return _bare(word) in known_suffixes(rules)


def cannot_be_word(word: str, before: str, after: str = "", rules: int = LATEST_RULES) -> bool:
    """Return whether `word`, which follows a plain space, must be a suffix of the text that ends in `before`.

    `after` is the start of the text that follows it.
    """
    bare = _bare(word)
    last = without_selectors(before)[-1:]
    has_selector = without_selectors(word) != word  # it shows that the typist wanted the shape of a suffix
    if bare in _AFTER_N_ONLY:
        return last == spelled("n") or last.isdigit() or has_selector
    if bare in _LIKE_YEAR and last.isdigit():
        return has_selector
    if rules == 1:
        return bare in _NEVER_WORDS
    if bare in _ORDINALS:
        return last.isdigit()
    if bare in _AFTER_VOWELS and not has_selector and _is_syllable_of_name(bare, last, after):
        return False
    return bare in _NEVER_WORDS or bare in _LATER_NEVER_WORDS


def _is_syllable_of_name(bare: str, last: str, after: str) -> bool:
    if last in (spelled("n"), spelled("ŋ")):
        return True
    following = _NEXT_WORD.match(after)
    return bare == spelled("yin") and following is not None and _bare(following[1]) in _CASES_AFTER_YIN


def usual_spelling(word: str, rules: int = LATEST_RULES) -> str | None:
    """Return one spelling for all that people type for a suffix, or None if the word is no suffix."""
    plain = without_selectors(word).translate(str.maketrans(spelled("oö"), spelled("uü")))
    plain = re.sub(spelled("^[ij](?=i)"), spelled("y"), plain)  # ii and ji are typed for yi
    if not is_suffix(plain, rules):
        return None
    if re.search(spelled("[gh]"), plain):  # the shape of g or h shows whether a or e follows, so the two stay distinct
        return plain
    return _bare(plain)


@functools.cache
def known_suffixes(rules: int = LATEST_RULES) -> frozenset[str]:
    """Return every suffix that we know, without selectors and with a for e."""
    first_version = _NEVER_WORDS | _MAYBE_WORDS
    return first_version if rules == 1 else first_version | _LATER_NEVER_WORDS | _LATER_MAYBE_WORDS


def _suffix_pattern(rules: int) -> str:
    """Return a pattern for any whole suffix, with e or a, and with or without a selector after each letter."""
    forms = []
    for suffix in sorted(known_suffixes(rules)):
        letters = [spelled("[ae]") if letter == spelled("a") else letter for letter in suffix]
        forms.append("".join(f"{letter}[{SELECTORS}]?" for letter in letters))
    word_ends = f"(?![{IN_WORD}]|[{MVS}{NNBSP}]{FINAL_VOWEL})"
    return f"(?:{'|'.join(forms)}){word_ends}"


@functools.cache
def spaced_suffix(rules: int = LATEST_RULES) -> re.Pattern[str]:
    """Return the pattern of a plain space between a stem and a suffix. Its group is the suffix."""
    return re.compile(f" (?<=[{stem_end(rules)}] )({_suffix_pattern(rules)})")


@functools.cache
def suffix_or_final_vowel(rules: int = LATEST_RULES) -> re.Pattern[str]:
    """Return the pattern of whatever a connector can stand before."""
    return re.compile(f"{_suffix_pattern(rules)}|{FINAL_VOWEL}")


SUFFIX = _suffix_pattern(LATEST_RULES)
SPACED_SUFFIX = spaced_suffix()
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
