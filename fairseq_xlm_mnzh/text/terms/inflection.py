"""Takes a case ending off a Mongolian word, and puts one on a term that the model never saw.

A Cyrillic ending has many spellings, and the stem decides among them. The model cannot see the stem behind a slot, so
after a slot each case is spelled in one way, and `attach` respells it to fit the term.
"""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

from rapidfuzz.distance import Prefix

from ..conversion.cyrillic_endings import harmonic_vowel, in_harmony, inflected_noun, with_unstable_n
from ..conversion.letters import as_read, in_script, transliterated, with_suffix
from ..normalising.suffixes import MVS, NNBSP, SUFFIX, is_suffix, without_selectors
from ..scripts import CYRILLIC_LETTERS, TRADITIONAL, has_script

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


class StemAndEnding(NamedTuple):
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


def readings(word: str) -> list[StemAndEnding]:
    """Return every way to cut a lower-case Cyrillic word into a stem and an ending, with the longest stem first."""
    found = []
    shortest_stem = max(_SHORTEST_STEM, len(word) - _LONGEST_ENDING)
    for cut in reversed(range(shortest_stem, len(word))):
        stem, written = word[:cut], word[cut:]
        ending = read_ending(written)
        if ending and _can_follow(stem, written):
            found.append(StemAndEnding(stem, *ending))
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


# What may follow a term or a number, and agree with it.
_JOINED_LETTERS = re.compile(f"-?([{CYRILLIC_LETTERS}]+)")
_SPACED_PARTICLE = re.compile(f" (?:([рл](?:уу|үү))|(дугаар|дүгээр|дахь|дэх))(?![{CYRILLIC_LETTERS}])")
_TRADITIONAL_ENDING = re.compile(f"([{NNBSP}{MVS} ])({SUFFIX})")
_LAST_WORD = re.compile(f"[{CYRILLIC_LETTERS}]{{1,40}}$")
_LAST_DIGITS = re.compile(r"([0-9]{1,2})(?:</[A-Za-z0-9]{1,20}>|[*~]){0,6}$")
_LOOK_BACK = 60
_LONG_VOWELS = ("аа", "ээ", "оо", "өө", "уу", "үү")
# Each case, as `cyrillic_endings` has it.
_PATTERNS = {
    _GENITIVE: "Iн", _ACCUSATIVE: "Iг", _DATIVE: "д", _ABLATIVE: "AAс", _INSTRUMENTAL: "AAр", _COMITATIVE: "тY", "": "",
}  # fmt: skip
_HARMONIC = {"аа|ээ|оо|өө": "AA", "уу|үү": "UU", "(?<=т)[аэо]й": "Y", "ы|(?<!^г)ий": "I"}
_LOANWORD = re.compile("[кпфщ]|^[рлв]|[^аэиоөуүйьъ]е|[аиуэ].*о|[тс]ор$")  # letters and vowels that native words lack
# The last word of a number in each script, with the н that it has before an ending: 0 to 9, and the tens from 100.
_UNITS = "тэг нэг хоёр гурав дөрөв тав зургаа долоо найм ес"
_TENS = "зуу арав хорь гуч дөч тавь жар дал ная ер"
_TRADITIONAL_UNITS = "teg nigen hoyar gurban dörben tabun jirgugan dologan naiman yisün"
_TRADITIONAL_TENS = "jagun arban horin gučin döčin tabin jiran dalan nayan yeren"


def last_numeral(text: str) -> tuple[str, str] | None:
    """Return the last word of the number that a text ends in, in Cyrillic and in the Latin of traditional script."""
    digits = _LAST_DIGITS.search(text[-_LOOK_BACK:])
    if digits is None:
        return None
    tens, units = divmod(int(digits[1]), 10)
    if units or digits[1] == "0":
        return _UNITS.split()[units], _TRADITIONAL_UNITS.split()[units]
    return _TENS.split()[tens], _TRADITIONAL_TENS.split()[tens]


def numeral_vowel(numeral: str) -> str:
    """Return the vowel of the endings of a Cyrillic numeral."""
    return "ө" if numeral == "ес" else harmonic_vowel(numeral)


def attach(term: str, following: str, count: Callable[[str], int] = lambda word: 0) -> str:
    """Join a term or a number to the text after its slot, and fit any ending there to it.

    `count` tells how often the training text had a word, which shows whether the term's stem changes.
    """
    word, numeral = _LAST_WORD.search(term[-_LOOK_BACK:]), last_numeral(term)
    word = word if term[-1:].islower() else None
    if joined := _JOINED_LETTERS.match(following):
        written, rest = joined[1], following[joined.end() :]
        if word is not None and (parts := _ending_parts(written)):
            form = _inflected(word[0].lower(), *parts, word[0][0].isupper(), count)
            kept = Prefix.similarity(form, word[0].lower())
            return term[: len(term) - len(word[0]) + kept] + form[kept:] + rest
        if word is None:  # an acronym, a number or a foreign word takes its ending after a hyphen
            is_ending = numeral and read_ending(written)
            return f"{term}-{_after_numeral(written, numeral[0]) if numeral and is_ending else written}{rest}"

    particle = _SPACED_PARTICLE.match(following)
    if particle and (numeral or (word and particle[1])):
        last = numeral[0] if numeral else term.lower()
        is_front = harmonic_vowel(last[-_LOOK_BACK:]) in "эө"
        forms = ("луу", "лүү") if last[-1] == "р" else ("руу", "рүү")
        forms = forms if particle[1] else ("дугаар", "дүгээр") if particle[2][-1] == "р" else ("дахь", "дэх")
        return f"{term} {forms[is_front]}{following[particle.end() :]}"

    stem = numeral[1] if numeral else as_read(transliterated((term.rsplit(maxsplit=1) or [""])[-1]))
    if numeral or has_script(without_selectors(term)[-1:], TRADITIONAL):
        return term + _with_fitted_suffixes(stem, following, is_number=numeral is not None)
    return term + following


def _ending_parts(ending: str) -> tuple[str, str, str] | None:
    """Return the plural, the case and what follows the case, as a Cyrillic ending has them."""
    for pattern, case in _ENDINGS:
        if match := pattern.fullmatch(ending):
            is_reflexive_alone = pattern is _ENDINGS[-1][0]
            return match[1], "" if is_reflexive_alone else case, match[2]
    return None


def _as_pattern(ending: str) -> str:
    for spellings, symbol in _HARMONIC.items():
        ending = re.sub(spellings, symbol, ending)
    return ending


def _after_numeral(ending: str, numeral: str) -> str:
    pattern = _as_pattern(ending.removeprefix("г") if len(ending) > 2 else ending)
    return in_harmony(pattern, numeral_vowel(numeral), numeral[-1] in "гчь" and not pattern.startswith("н"))


def _inflected(word: str, plural: str, case: str, after: str, is_name: bool, count: Callable[[str], int]) -> str:
    """Put a Cyrillic word in a case. Of the ways in which its stem might change, the training text's holds."""
    if case == _DIRECTIVE:
        return attach(_inflected(word, plural, "", "", is_name, count), _DIRECTIVE)
    is_reflexive = re.fullmatch(_REFLEXIVE, after) is not None
    pattern = _PATTERNS[case] + ({_GENITIVE: "хAA", _COMITATIVE: "гAA"}.get(case, "AA") if is_reflexive else "")
    if plural:
        first = "чUUд" if plural[0] == "ч" else "нUUд" if word[-2:] in _LONG_VOWELS or word[-1] == "й" else "UUд"
        word, is_name = _commonest_form(word, first, is_name, count), True
    form = _commonest_form(word, pattern, is_name, count) if pattern else word
    if is_reflexive or not after:
        return form
    is_locative = after[-1] == "ь" or after == "эх"
    vowel = harmonic_vowel(form)
    return form + (("эх" if vowel in "эө" else f"{vowel}хь") if is_locative else "х" + f"{vowel}н" * (len(after) > 1))


def _commonest_form(word: str, pattern: str, is_name: bool, count: Callable[[str], int]) -> str:
    def form(own: str, is_fixed: bool, grows: bool) -> str:
        """Some stems grow a г after their н, and others an н before three of the cases."""
        stem, hidden_g = word, grows and word[-1] == "н"
        if grows and not hidden_g and own.startswith(("Iн", "д", "AAс")):
            stem, is_fixed = with_unstable_n(word) if own[0] == "д" or word[-1] == "ь" else word + "н", True
        return inflected_noun(
            stem, own.replace("Iн", "I") if stem[-1] == "н" and not hidden_g else own, hidden_g, is_fixed
        )

    # A name, a loanword and a verbal noun in х keep the vowel that other words drop.
    is_fixed = is_name or word[-1] == "х" or _LOANWORD.search(word) is not None
    kinds = [(is_fixed, False)] if is_name else [(is_fixed, False), (not is_fixed, False), (is_fixed, True)]
    # Its genitive and its ablative show a word's kind, since they are seldom forms of other words.
    return form(pattern, *max(kinds, key=lambda kind: count(form("Iн", *kind)) + count(form("AAс", *kind))))


# Each suffix of traditional script that has several forms, by its forms with back vowels.
_SUFFIX_OF = {
    form: forms.split()[0]
    for forms in ("un yin u", "i yi", "du tu", "iyar bar", "iyan ban", "ača", "tai", "dugar", "dahi", "ud", "nugud")
    for form in forms.split()
}
_TO_BACK = str.maketrans("eüöoj", "auuuy")


def _with_fitted_suffixes(stem: str, following: str, is_number: bool) -> str:
    """Fit the suffixes that open a text to a word of traditional script, which is given in Latin letters."""
    fitted, position = "", 0
    while suffix := _TRADITIONAL_ENDING.match(following, position):
        form = transliterated(without_selectors(suffix[2])).translate(_TO_BACK)
        # After a plain space it may be a word of its own, as is the "year" that looks like a genitive.
        if form not in _SUFFIX_OF or (suffix[1] == " " and not (is_number and form != "un")):
            break
        if is_number and not fitted and form in ("yin", "yi", "bar", "ban"):
            stem = stem.removesuffix("n")
        stem = with_suffix(stem[-_LOOK_BACK:], _SUFFIX_OF[form])
        written = in_script(stem.rpartition("-")[2])
        fitted, position = (
            fitted + suffix[1] + (suffix[2] if without_selectors(suffix[2]) == written else written),
            suffix.end(),
        )
    return fitted + following[position:]
