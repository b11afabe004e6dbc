"""Taking a case ending off a Mongolian word, and putting one on a term that the model never saw."""

import functools
import re
from typing import NamedTuple

from ..normalising.suffixes import MVS, NNBSP, SUFFIX, is_suffix, spelled, without_selectors
from ..scripts import CYRILLIC, CYRILLIC_LETTERS, TRADITIONAL, has_script

_LONG = "(?:аа|ээ|оо|өө)"
_N = "(?:[аэоөи]?н)"  # the n that many stems grow before an ending
# After a slot each case is spelled in one way, since the model cannot see the stem that decides the real one.
_CASES = {
    "ын": "ын|г?ийн|н?ы|н?ий|н|йн",
    "ыг": "ыг|г?ийг|г|йг",
    "д": f"т|[аэоөи]?д|{_N}д",
    "аас": f"(?:[гн]?{_LONG}|н?и?[аэо])с",
    "аар": f"(?:г?{_LONG}|и?[аэо])р",
    "тай": "т[аэо]й",
    " руу": "[рл](?:уу|үү)",
}
_PLURAL = "(?:[нгч]?(?:ууд|үүд))"
_OWN = f"(?:[гх]?{_LONG}|и[ао])"  # reflexive possessive
_AFTER_CASE = f"(?:{_OWN}|х(?:[аэоө]н)?|[аэ]?хь|эх)"
_ENDINGS = [(re.compile(f"({_PLURAL}?)(?:{forms})({_AFTER_CASE}?)"), case) for case, forms in _CASES.items()]
_ENDINGS += [(re.compile(f"({_PLURAL})()"), ""), (re.compile(f"({_PLURAL}?)({_OWN})"), "ыг")]
_VOWELS = "аэиоөуүыеёюя"
_SHORTEST_STEM = 2


class Reading(NamedTuple):
    stem: str
    ending: str  # as it is spelled after a slot
    is_plain: bool  # a case ending and nothing more


@functools.lru_cache(maxsize=1 << 14)
def read_ending(ending: str) -> tuple[str, bool] | None:
    for pattern, case in _ENDINGS:
        if match := pattern.fullmatch(ending):
            return match[1] + case, not any(match.groups())
    return None


def _can_follow(stem: str, ending: str) -> bool:
    if ending in ("н", "г") or ending.startswith(("нх", "нд")):
        return stem[-1] in _VOWELS + "йь" or (ending, stem[-1]) == ("г", "н")
    if ending.startswith("й"):
        return stem[-1] == "и"
    if re.match("[аэо][ср]", ending):
        return stem[-1] in "иеёяю" + ending[0]
    if re.match("[аэоө]д", ending):
        return stem[-1] in "дтзцхсквфпб" or stem[-2] not in _VOWELS
    return ending not in ("ы", "ий") or stem[-1] in "нм"


def readings(word: str) -> list[Reading]:
    """Every way to cut a lower-case Cyrillic word into a stem, as written, and an ending. Longest stems first."""
    found = []
    for cut in range(len(word) - 1, max(_SHORTEST_STEM, len(word) - 12) - 1, -1):
        if (ending := read_ending(word[cut:])) and _can_follow(word[:cut], word[cut:]):
            found.append(Reading(word[:cut], *ending))
    return found


def lemmas(word: str, stem: str) -> list[str]:
    """The dictionary forms that `stem` may stand for: an ending can take a final or an inner vowel away."""
    forms = [stem]
    if stem[-1] not in _VOWELS and word[len(stem)] in _VOWELS:
        forms += [stem + vowel for vowel in "ьаэоөие"]
        if stem[-2] not in _VOWELS:
            forms += [stem[:-1] + vowel + stem[-1] for vowel in "аэоөи"]
    if stem[-1] == "и":
        forms += [stem + "я", stem + "й", stem[:-1] + "ь"]
    return forms


def glued_suffixes(word: str) -> list[tuple[str, str]]:
    """Every way to read a word of traditional script as a stem and a suffix that lacks its connector."""
    cuts = range(len(word) - 1, max(_SHORTEST_STEM, len(word) - 9), -1)
    return [(word[:cut], word[cut:]) for cut in cuts if word[cut].isalpha() and is_suffix(word[cut:])]


_HYPHENATED = re.compile(f"-([{CYRILLIC_LETTERS}]+)")


def hyphenated_ending(text: str, position: int) -> tuple[str, int]:
    """The ending at `position` as in АНУ-ын or 5-д, as it is spelled after a slot, and where it stops."""
    match = _HYPHENATED.match(text, position)
    ending = match and read_ending(match[1].lower())
    return (ending[0], match.end()) if match and ending else ("", position)


_CYRILLIC_ENDING = re.compile(f"-?([{CYRILLIC_LETTERS}]+)|( [рл](?:уу|үү))(?![{CYRILLIC_LETTERS}])")
_TRADITIONAL_ENDING = re.compile(f"{NNBSP}({SUFFIX})")


def attach(term: str, following: str) -> str:
    """Join a term to the text that the model wrote after its slot, fitting the ending to the term."""
    if match := _CYRILLIC_ENDING.match(following):
        written = match[1] or match[2]
        case, is_plain = (read_ending(written) or ("", False)) if match[1] else (" руу", True)
        is_word = has_script(term[-1], CYRILLIC) and term[-1].islower()
        if is_plain and is_word:
            return _inflected(term, case) + following[match.end() :]
        if match[1] and not is_word:
            return f"{term}-{written}{following[match.end() :]}"
    if (match := _TRADITIONAL_ENDING.match(following)) and has_script(without_selectors(term)[-1:], TRADITIONAL):
        return term + NNBSP + _fitted_suffix(term, match[1]) + following[match.end() :]
    return term + following


def _inflected(term: str, case: str) -> str:
    word = term.lower().split()[-1]
    last = word[-1]
    decisive = next((letter for letter in reversed(word) if letter in "аэоөуүеёюя"), "э")
    vowel = next((vowel for vowel, alike in (("о", "оё"), ("э", "эүе"), ("ө", "ө")) if decisive in alike), "а")
    is_front, is_soft = vowel in "эө", last in "иь"
    ends_in_vowel = last in _VOWELS + "й" and not is_soft
    i = "ий" if is_front or is_soft or last in "жчшгк" else "ы"
    if case == " руу":
        return f"{term} {'л' if last == 'р' else 'р'}{'үү' if is_front else 'уу'}"
    if case == "тай":
        return f"{term}т{vowel.replace('ө', 'э')}й"
    if case == "д":
        return term + ("т" if last in "грсв" else "ид" if last in "жчш" else vowel + "д" if last in "дтзцхк" else "д")
    stem = term[:-1] if is_soft else term
    if case == "ын":
        return stem + ("н" if last == "й" else "гийн" if ends_in_vowel else i if last == "н" else i + "н")
    if case == "ыг":
        return stem + ("г" if ends_in_vowel else i + "г")
    return stem + ("г" + vowel if ends_in_vowel else "и" if is_soft else vowel) + vowel + case[-1]


# For each case: the last letters that call for a form, and the form for back vowels. "" stands for the rest.
_ALLOMORPHS = [
    {"aeiouöüēy": "yin", "n": "u", "": "un"},
    {"aeiouöüēy": "yi", "": "i"},
    {"aeiouöüēynŋlm": "du", "": "tu"},
    {"aeiouöüēy": "bar", "": "iyar"},
    {"aeiouöüēy": "ban", "": "iyan"},
    {"": "ača"},
    {"": "tai"},
]
_TO_FRONT = str.maketrans(spelled("au"), spelled("eü"))
_TO_BACK = str.maketrans(spelled("eüj"), spelled("auy"))


def _fitted_suffix(term: str, suffix: str) -> str:
    word = without_selectors(term.split()[-1]).replace(MVS, "")
    written = without_selectors(suffix).translate(_TO_BACK)
    for forms in _ALLOMORPHS:
        if written in map(spelled, forms.values()):
            form = spelled(next(form for last, form in forms.items() if not last or word[-1] in spelled(last)))
            return form if any(vowel in word for vowel in spelled("aou")) else form.translate(_TO_FRONT)
    return suffix
