"""Generates the forms of a noun or a verb in both scripts at once.

The traditional side is in the letters of `letters`. Its endings are given with back vowels.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from .cyrillic_endings import VOWELS, inflected_noun, inflected_verb, with_unstable_n
from .letters import with_harmony, with_suffix, with_suffixes


class Form(NamedTuple):
    """A word in both scripts."""

    cyrillic: str
    traditional: str
    ending: str  # it names the form, so that forms can be counted
    is_certain: bool = True  # otherwise only some words have this form, and it counts only if a text has it


# Each has its Cyrillic pattern and its suffixes.
_CASES = {
    "Iн": "un", "Iг": "i", "д": "du", "AAс": "ača", "AAр": "iyar", "тY": "tai", "гүй": "ügei", "AA": "iyan",
    "дAA": "du iyan", "AAсAA": "ača iyan", "AAрAA": "iyar iyan", "тYгAA": "tai iyan", "IнхAA": "un iyan",
    "IгAA": "i iyan", "Iнх": "un hi", "гүйгээр": "ügei iyar",
}  # fmt: skip
_CASES_OF_N_STEM = ("Iн", "д", "AAс", "дAA", "AAсAA", "IнхAA", "Iнх")
_CASES_OF_PLURAL = ("Iн", "Iг", "д", "AAс", "AAр", "тY", "AA", "дAA")
_CASES_OF_PARTICIPLE = ("Iн", "Iг", "д", "AAс", "AAр", "тY", "гүй", "AA", "дAA", "AAсAA", "AAрAA", "IнхAA")
# A capital U stands for the vowel that a stem in a consonant needs before the ending.
_VERB_ENDINGS = {
    "": "", "нA": "Un_a", "лAA": "Ul_a", "в": "ba", "ж": "ju", "жээ": "jai", "AAд": "Ugad", "н": "Un", "вAл": "bal",
    "вч": "baču", "тAл": "tal_a", "мAгц": "Umagča", "мAAр": "Umar", "мAAргүй": "Umar ügei", "J": "Uy_a",
    "AAч": "Ugači", "AAрY": "Ugarai", "AAсY": "Ugasai", "сAAр": "Ugsagar", "AA": "Ug_a", "AAгүй": "Ug_a ügei",
    "лгүй": "Ul ügei", "шгүй": "si ügei", "нгAA": "UNg_a", "тUгY": "tugai", "хлAAр": "hular",
}  # fmt: skip
_PARTICIPLES = {"х": "hu", "сAн": "Ugsan", "дAг": "dag", "гч": "Ugči"}
_DERIVED_VERBS = {"гд": "Ugda", "UUл": "Ugul", "чих": "čiha", "цгAA": "čaga", "лц": "Ulča", "лд": "Uldu"}
_DERIVED_NOUNS = {"л": "Ul", "лт": "Ulta"}
_TRADITIONAL_VOWELS = "aeiouöüē"
_HARD_ENDS = "bgrsd"  # after these, j becomes č


def forms_of(cyrillic: str, traditional: str, only_certain: bool = False) -> Iterator[Form]:
    """Yield the inflected forms of a headword. One that ends as an infinitive does is taken for a verb."""
    forms = (
        _verb_forms(cyrillic, traditional[:-2], "")
        if is_verb(cyrillic, traditional)
        else noun_forms(cyrillic, traditional)
    )
    yield from (form for form in forms if form.is_certain or not only_certain)
    if is_verb(cyrillic, traditional) and not only_certain:
        for pattern, ending in _DERIVED_VERBS.items():
            stem = inflected_verb(cyrillic, pattern)
            infinitive = stem + _vowel_of(stem) + "х"
            forms = _verb_forms(infinitive, _with_ending(traditional[:-2], ending), pattern)
            yield from (form._replace(is_certain=False) for form in forms)


def is_verb(cyrillic: str, traditional: str) -> bool:
    """Tell whether a headword is an infinitive."""
    return bool(re.search(f"[{VOWELS}й]х$", cyrillic)) and traditional[-2:] in ("hu", "hü") and len(traditional) > 3


def _vowel_of(stem: str) -> str:
    return "" if stem[-1] in VOWELS else with_unstable_n(stem)[-2]


def _verb_forms(infinitive: str, stem: str, name: str) -> Iterator[Form]:
    for pattern, ending in _VERB_ENDINGS.items():
        is_hard = stem[-1] in _HARD_ENDS and pattern[:1] == "ж"
        cyrillic = inflected_verb(infinitive, pattern)
        if is_hard and stem[-1] in "bgr":
            cyrillic = re.sub("(?<=[вгр])ж(?=(?:ээ)?$)", "ч", cyrillic)
        if cyrillic.endswith(("ввал", "лвал", "лвол", "лвэл", "лвөл", "мвал", "ввэл", "ввол")):
            cyrillic = cyrillic[:-3] + "б" + cyrillic[-2:]
        yield Form(cyrillic, _with_ending(stem, "č" + ending[1:] if is_hard else ending), f"{name}+{pattern}")
    for pattern, ending in (_PARTICIPLES | _DERIVED_NOUNS).items():
        cyrillic, traditional = inflected_verb(infinitive, pattern), _with_ending(stem, ending)
        is_certain = pattern in _PARTICIPLES
        yield Form(cyrillic, traditional, f"{name}+{pattern}", is_certain)
        for form in _cases(cyrillic, traditional, _CASES_OF_PARTICIPLE, f"{name}+{pattern}"):
            yield form._replace(is_certain=is_certain)
    yield Form(inflected_verb(infinitive, "х") + "гүй", _with_ending(stem, "hu ügei"), f"{name}+хгүй")


def _with_ending(stem: str, ending: str) -> str:
    needs_vowel = stem[-1] not in _TRADITIONAL_VOWELS
    if stem[-1] == "b" and ending[:1] == "b":
        ending = "U" + ending
    return stem + with_harmony(ending.replace("U", "u" if needs_vowel else ""), stem)


def noun_forms(cyrillic: str, traditional: str, is_fixed: bool = False) -> Iterator[Form]:
    """Yield the cases and plurals of a noun. One that `is_fixed`, as a name is, drops no vowel before a case."""
    has_n = traditional.endswith("n") and not cyrillic.endswith("н")
    plain = traditional[:-1] if has_n and traditional[-2:-1] in _TRADITIONAL_VOWELS else traditional
    yield from _cases(cyrillic, plain, tuple(_CASES), "", is_fixed)
    if cyrillic[-1] != "н" and (has_n or traditional[-1] in _TRADITIONAL_VOWELS):
        stem = with_unstable_n(cyrillic), traditional if has_n else traditional.replace("_", "") + "n"
        for form in (Form(*stem, "н"), *_cases(*stem, _CASES_OF_N_STEM, "н")):
            yield form._replace(is_certain=has_n)
    joined = plain.replace("_", "")
    takes_nugud = plain[-1] in _TRADITIONAL_VOWELS
    plurals = [
        (
            inflected_noun(cyrillic, "UUд", traditional.endswith("N")),
            with_suffix(plain, "nugud" if takes_nugud else "ud"),
        ),
        (inflected_noun(cyrillic, "нUUд"), with_suffix(plain, "nugud")),
        (inflected_noun(cyrillic, "чUUд"), joined + with_harmony("čud", plain)),
        (cyrillic + "с", _with_ending(joined, "Us")),
        (cyrillic.removesuffix("н") + "д", joined.removesuffix("n") + "d") if cyrillic.endswith("чин") else None,
        (inflected_noun(cyrillic, "хAн"), joined.removesuffix("n") + with_harmony("han", plain)),
    ]
    for number, plural in enumerate(plurals):
        if plural is not None:
            for form in (Form(*plural, f"plural {number}"), *_cases(*plural, _CASES_OF_PLURAL, f"plural {number}")):
                yield form._replace(is_certain=number == 0)


def _cases(
    cyrillic: str, traditional: str, patterns: tuple[str, ...], name: str, is_fixed: bool = False
) -> Iterator[Form]:
    has_hidden_g = cyrillic.endswith("н") and traditional.endswith("N")
    for pattern in patterns:
        written = with_suffixes(traditional, _CASES[pattern].split())
        after_n = pattern.replace("Iн", "I") if cyrillic.endswith("н") and not has_hidden_g else pattern
        yield Form(
            inflected_noun(cyrillic, after_n, has_hidden_g, is_fixed or name.endswith("+х")),
            written,
            f"{name}+{pattern}",
        )
