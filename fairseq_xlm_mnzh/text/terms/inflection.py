"""Takes a case ending off a Mongolian word, and puts one on a term that the model never saw.

A Cyrillic ending has many spellings, and the stem decides among them. The model cannot see the stem behind a slot, so
after a slot each case is spelled in one way, and `attach` respells it to fit the term.
"""

import functools
import re
from typing import NamedTuple

from ..normalising.suffixes import MVS, NNBSP, SUFFIX, is_suffix, spelled, without_selectors
from ..scripts import CYRILLIC, CYRILLIC_LETTERS, TRADITIONAL, has_script

# Each case, as it is spelled after a slot.
_GENITIVE = "ын"
_ACCUSATIVE = "ыг"
_DATIVE = "д"
_ABLATIVE = "аас"
_INSTRUMENTAL = "аар"
_COMITATIVE = "тай"
_DIRECTIVE = " руу"

_LONG = "(?:аа|ээ|оо|өө)"
_N = "(?:[аэоөи]?н)"  # the n that many stems grow before an ending
# The real spellings of each case.
_CASES = {
    _GENITIVE: "ын|г?ийн|н?ы|н?ий|н|йн",
    _ACCUSATIVE: "ыг|г?ийг|г|йг",
    _DATIVE: f"т|[аэоөи]?д|{_N}д",
    _ABLATIVE: f"(?:[гн]?{_LONG}|н?и?[аэо])с",
    _INSTRUMENTAL: f"(?:г?{_LONG}|и?[аэо])р",
    _COMITATIVE: "т[аэо]й",
    _DIRECTIVE: "[рл](?:уу|үү)",
}
_PLURAL = "(?:[нгч]?(?:ууд|үүд))"
_REFLEXIVE = f"(?:[гх]?{_LONG}|и[ао])"  # "one's own"
_AFTER_CASE = f"(?:{_REFLEXIVE}|х(?:[аэоө]н)?|[аэ]?хь|эх)"  # that, or "the one of" and "the one at"
# Each whole ending, with its case. A pattern's two groups are the plural before the case, and whatever follows it.
_ENDINGS = [
    *((re.compile(f"({_PLURAL}?)(?:{forms})({_AFTER_CASE}?)"), case) for case, forms in _CASES.items()),
    (re.compile(f"({_PLURAL})()"), ""),
    (re.compile(f"({_PLURAL}?)({_REFLEXIVE})"), _ACCUSATIVE),  # with no case, the reflexive marks an object
]
# A pattern for any whole ending, without groups.
ENDING = f"(?:{_PLURAL}?(?:(?:{'|'.join(_CASES.values())}){_AFTER_CASE}?|{_REFLEXIVE})|{_PLURAL})"
_VOWELS = "аэиоөуүыеёюя"
_SHORTEST_STEM = 2
_LONGEST_ENDING = 12
_LONGEST_TRADITIONAL_SUFFIX = 8


class Reading(NamedTuple):
    """One way to cut a Cyrillic word into a stem and an ending."""

    stem: str
    ending: str  # as it is spelled after a slot
    is_plain: bool  # a case ending and nothing more


@functools.lru_cache(maxsize=1 << 14)
def read_ending(ending: str) -> tuple[str, bool] | None:
    """Return how a lower-case Cyrillic ending is spelled after a slot, and whether it is a case and nothing more.

    The result is None if the letters are no ending.
    """
    for pattern, case in _ENDINGS:
        match = pattern.fullmatch(ending)
        if match:
            plural, after_case = match.groups()
            return plural + case, not plural and not after_case
    return None


def _can_follow(stem: str, ending: str) -> bool:
    """Return whether the rules of spelling allow an ending after a stem. Short endings would otherwise fit anywhere."""
    last = stem[-1]
    if ending == "г" and last == "н":
        return True
    if ending in ("н", "г") or ending.startswith(("нх", "нд")):
        return last in _VOWELS + "йь"
    if ending.startswith("й"):
        return last == "и"
    if re.match("[аэо][ср]", ending):  # the stem gives the first half of the long vowel
        return last in "иеёяю" + ending[0]
    if re.match("[аэоө]д", ending):  # the dative takes a vowel only where д could not be said without one
        return last in "дтзцхсквфпб" or stem[-2] not in _VOWELS
    if ending in ("ы", "ий"):
        return last in "нм"
    return True


def readings(word: str) -> list[Reading]:
    """Return every way to cut a lower-case Cyrillic word into a stem and an ending, with the longest stem first."""
    found = []
    shortest_stem = max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)
    for cut in reversed(range(shortest_stem, len(word))):
        stem, written = word[:cut], word[cut:]
        ending = read_ending(written)
        if ending and _can_follow(stem, written):
            found.append(Reading(stem, *ending))
    return found


def lemmas(word: str, stem: str) -> list[str]:
    """Return the dictionary forms for which the `stem` of a Cyrillic `word` may stand."""
    forms = [stem]
    if stem[-1] not in _VOWELS and word[len(stem)] in _VOWELS:
        # An ending that starts with a vowel can take away the final vowel, or the one before the last consonant.
        forms += [stem + vowel for vowel in "ьаэоөие"]
        if stem[-2] not in _VOWELS:
            forms += [stem[:-1] + vowel + stem[-1] for vowel in "аэоөи"]
    if stem[-1] == "и":  # this is what remains of ия, ий or ь
        forms += [stem + "я", stem + "й", stem[:-1] + "ь"]
    return forms


def glued_suffixes(word: str) -> list[tuple[str, str]]:
    """Return every way to read a word of traditional script as a stem and a suffix that lacks its connector."""
    shortest_stem = max(_SHORTEST_STEM + 1, len(word) - _LONGEST_TRADITIONAL_SUFFIX)
    cuts = reversed(range(shortest_stem, len(word)))
    return [(word[:cut], word[cut:]) for cut in cuts if word[cut].isalpha() and is_suffix(word[cut:])]


# People also type a space beside the hyphen, or in its place before an ending that is no word.
_HYPHENATED = re.compile(
    f"(?: ?- ?| (?=(?i:г?ий[нг]|ы[нг]|[гн]?{_LONG}с|д)(?![{CYRILLIC_LETTERS}.])))([{CYRILLIC_LETTERS}]+)"
)


def hyphenated_ending(text: str, position: int) -> tuple[str, int]:
    """Read an ending that follows a hyphen at `position`, as in АНУ-ын or 5-д.

    Return its spelling after a slot and the position at which it stops, or "" and `position` if there is none.
    """
    match = _HYPHENATED.match(text, position)
    if match:
        ending = read_ending(match[1].lower())
        is_dash = match[0].startswith(" - ") and match[1].lower() not in ("ийн", "ын", "ийг", "ыг")
        if ending and not is_dash:
            return ending[0], match.end()
    return "", position


# What the model may write just after a slot.
_JOINED_LETTERS = re.compile(f"-?([{CYRILLIC_LETTERS}]+)")
_SPACED_DIRECTIVE = re.compile(f" [рл](?:уу|үү)(?![{CYRILLIC_LETTERS}])")
_TRADITIONAL_ENDING = re.compile(f"{NNBSP}({SUFFIX})")


def attach(term: str, following: str) -> str:
    """Join a term to the text that the model wrote after its slot, and fit any ending there to the term."""
    is_cyrillic_word = has_script(term[-1:], CYRILLIC) and term[-1].islower()

    joined = _JOINED_LETTERS.match(following)
    if joined:
        written, rest = joined[1], following[joined.end() :]
        if not is_cyrillic_word:  # an acronym, a number or a foreign word takes its ending after a hyphen
            return f"{term}-{written}{rest}"
        case, is_plain = read_ending(written) or ("", False)
        if is_plain:
            return _inflected(term, case) + rest

    directive = _SPACED_DIRECTIVE.match(following)
    if directive and is_cyrillic_word:
        return _inflected(term, _DIRECTIVE) + following[directive.end() :]

    suffix = _TRADITIONAL_ENDING.match(following)
    if suffix and has_script(without_selectors(term)[-1:], TRADITIONAL):
        return term + NNBSP + _fitted_suffix(term, suffix[1]) + following[suffix.end() :]
    return term + following


# The vowel that an ending takes after each vowel of a stem. The others, such as и, are neutral.
_HARMONY = {"а": "а", "у": "а", "ю": "а", "я": "а", "о": "о", "ё": "о", "э": "э", "ү": "э", "е": "э", "ө": "ө"}


def harmonic_vowel(word: str) -> str:
    """Return the vowel that vowel harmony gives a word's endings. Its last vowel that is not neutral decides."""
    for letter in reversed(word):
        if letter in _HARMONY:
            return _HARMONY[letter]
    return "э"


def _dative(last: str, vowel: str) -> str:
    """Return the dative ending for a word with this last letter and harmonic vowel."""
    if last in "грсв":
        return "т"
    if last in "жчш":
        return "ид"
    if last in "дтзцхк":
        return vowel + "д"
    return "д"


def _inflected(term: str, case: str) -> str:
    """Put a Cyrillic term in a case, by the regular rules: its stem loses no vowel and grows no н."""
    word = term.lower().split()[-1]
    last = word[-1]
    vowel = harmonic_vowel(word)
    is_front = vowel in "эө"

    if case == _DIRECTIVE:
        consonant = "л" if last == "р" else "р"
        long_vowel = "үү" if is_front else "уу"
        return f"{term} {consonant}{long_vowel}"
    if case == _COMITATIVE:
        return f"{term}т{vowel.replace('ө', 'э')}й"
    if case == _DATIVE:
        return term + _dative(last, vowel)

    # The other endings start with a vowel. It replaces a final и or ь, and is parted from any other vowel by г.
    is_soft = last in "иь"
    ends_in_vowel = last in _VOWELS + "й" and not is_soft
    stem = term[:-1] if is_soft else term
    i_vowel = "ий" if is_front or is_soft or last in "жчшгк" else "ы"
    if case == _GENITIVE:
        if last == "й":
            return stem + "н"
        if ends_in_vowel:
            return stem + "гийн"
        if last == "н":
            return stem + i_vowel
        return stem + i_vowel + "н"
    if case == _ACCUSATIVE:
        if ends_in_vowel:
            return stem + "г"
        return stem + i_vowel + "г"

    consonant = "с" if case == _ABLATIVE else "р"  # the instrumental is the only other case
    if ends_in_vowel:
        return f"{stem}г{vowel}{vowel}{consonant}"
    if is_soft:
        return f"{stem}и{vowel}{consonant}"
    return f"{stem}{vowel}{vowel}{consonant}"


# The forms of each suffix of traditional script, with back vowels, by the last letters of the stems that take them.
_ANY_OTHER = ""
_ALLOMORPHS = [
    {"aeiouöüēy": "yin", "n": "u", _ANY_OTHER: "un"},  # genitive
    {"aeiouöüēy": "yi", _ANY_OTHER: "i"},  # accusative
    {"aeiouöüēynŋlm": "du", _ANY_OTHER: "tu"},  # dative
    {"aeiouöüēy": "bar", _ANY_OTHER: "iyar"},  # instrumental
    {"aeiouöüēy": "ban", _ANY_OTHER: "iyan"},  # reflexive
    {_ANY_OTHER: "ača"},  # ablative
    {_ANY_OTHER: "tai"},  # comitative
]
_TO_FRONT = str.maketrans(spelled("au"), spelled("eü"))
_TO_BACK = str.maketrans(spelled("eüj"), spelled("auy"))


def _fitted_suffix(term: str, suffix: str) -> str:
    """Return the form of a suffix that suits the last letter and the vowels of a term in traditional script."""
    word = without_selectors(term.split()[-1]).replace(MVS, "")
    written = without_selectors(suffix).translate(_TO_BACK)
    forms = next((forms for forms in _ALLOMORPHS if written in map(spelled, forms.values())), None)
    if forms is None:
        return suffix
    fitting = (form for last_letters, form in forms.items() if word[-1] in spelled(last_letters))
    form = spelled(next(fitting, forms[_ANY_OTHER]))
    has_back_vowel = any(vowel in word for vowel in spelled("aou"))
    return form if has_back_vowel else form.translate(_TO_FRONT)
