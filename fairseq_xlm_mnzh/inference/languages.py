"""Tells what a text's script and a user's language codes mean to a model. It needs none of the model's weights."""

import functools
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from ..conversion.for_models import SCRIPT_CODES
from ..errors import UserError
from ..text.conversion.chinese import CHARACTERS_BY_REGION
from ..text.languages import is_chinese, is_mongolian, is_traditional_chinese, subtags
from ..text.pipeline import Language
from ..text.protecting.literals import LITERAL
from ..text.scripts import HAN, LATIN, main_script, scripts_of

_LONGEST_NAME = 6  # words
_CODES_BY_NAME = {
    "traditional": "mn_Mong for traditional Mongolian script, or zh_Hant for traditional Chinese characters",
    "mong": "mn_Mong",
    "cyrillic": "mn_Cyrl",
    "cyrl": "mn_Cyrl",
    "menksoft": "mn_Mong, and then run mnzh convert --to menksoft on the translation",
    "simplified": "zh_Hans",
}
_script_of_letter = functools.lru_cache(maxsize=1 << 14)(main_script)


class DirectionChoice(NamedTuple):
    """The directions that a user has left open, and how their translations are to be written."""

    target_of: dict[str, str]  # the target of each language that a text may be in
    written_as: str = ""  # the code of a script into which translations are converted
    passed_through: str | None = None  # a text in this language needs no translation
    suffixes: str | None = None  # a convention that overrules the translator's


class ModelLanguages:
    """A model's `languages`, by their codes, and the (source, target) `directions` that it translates."""

    def __init__(self, languages: Mapping[str, Language], directions: Sequence[tuple[str, str]]) -> None:
        self.languages, self.directions = languages, list(directions)

    def detect(self, text: str) -> str | None:
        """Return the model's language that the text's script points to, or None if there is none."""
        return language_of(text, self.languages)

    def chosen(self, source: str | None, target: str | None) -> DirectionChoice:
        """Return the directions that a user's codes leave open, and refuse codes that leave none."""
        sources = _matching(source, self.languages)
        own_source = sources[0].language if len(sources) == 1 else None  # Otherwise each text's script must tell it.

        if target not in self.languages and (meant := _CODES_BY_NAME.get(str(target).lower())):
            raise UserError(f"'{target}' is not the code of a language. Give {meant}.")
        targets = _matching(target, self.languages)
        if len(targets) > 1:
            codes = " or ".join(str(match.language) for match in targets)
            raise UserError(f"The model writes {target} in several ways. Name the target as {codes}.")
        own_target, written_as = targets[0]

        target_of = directions_by_source(self.directions, own_source, own_target)
        return DirectionChoice(target_of, written_as, own_target if own_source is None else None)


def language_of(text: str, languages: Mapping[str, Language]) -> str | None:
    """Return the language that was trained in the text's script or, failing that, one that can be written in it."""
    script = main_script(LITERAL.sub(" ", text))
    trained = [code for code, language in languages.items() if script in language.scripts]
    possible = [code for code in languages if script in scripts_of(code)]
    return next(iter(trained + possible), None)


def percent_in_language(text: str, code: str, languages: Mapping[str, Language]) -> float:
    """Return the percentage of the text's letters that are in the scripts of the language `code`."""
    letters = Counter(filter(str.isalpha, text))
    scripts = {*languages[code].scripts, *scripts_of(code)}
    in_scripts = sum(count for letter, count in letters.items() if _script_of_letter(letter) in scripts)
    return 100 * in_scripts / max(1, letters.total())


def directions_by_source(trained: Sequence[Sequence[str]], source: str | None, target: str | None) -> dict[str, str]:
    """Return the target language for each source language that the user's `source` and `target` leave open."""
    fitting = [(own, other) for own, other in trained if source in (None, own) and target in (None, other)]
    if not fitting:
        known = ", ".join(f"{own} to {other}" for own, other in trained)
        raise UserError(
            f"The model does not translate {source or 'anything'} to {target or 'anything'}. It knows {known}."
        )
    target_of = dict(fitting)
    if len(target_of) < len(fitting):
        targets = ", ".join(sorted({other for _, other in fitting}))
        raise UserError(f"The model has several target languages. Name one of {targets}.")
    return target_of


def prose_script(text: str) -> str | None:
    """Return the script of a text's words, or None if it has only literals, or may be a name in Latin letters."""
    prose = LITERAL.sub(" ", text)
    script = main_script(prose)
    words = [word for word in prose.split() if any(map(str.isalpha, word))]
    has_capitals = 2 * sum(word.islower() for word in words) < len(words)
    is_name = len(words) <= 1 or (len(words) <= _LONGEST_NAME and has_capitals)
    return None if script == LATIN and is_name else script


class _CodeMatch(NamedTuple):
    """What a user's code means to a model: one of its languages, and any code to convert its translations into."""

    language: str | None
    written_as: str = ""


def _matching(code: str | None, languages: Mapping[str, Language]) -> list[_CodeMatch]:
    """Return the languages that a code may stand for. One that stands for none comes back, to be refused by name."""
    if code is None or code in languages:
        return [_CodeMatch(code)]
    related = [own for own in languages if subtags(own)[0] == subtags(code)[0]]
    same = [own for own in related if subtags(own) == subtags(code)]
    written = same or [own for own in related if _writes(languages[own], code)]
    if written:
        return [_CodeMatch(own) for own in written]
    if related and (is_chinese(code) or scripts_of(code)[0] in SCRIPT_CODES):
        return [_CodeMatch(related[0], _usual_code(code))]
    return [_CodeMatch(code)]


def _usual_code(code: str) -> str:
    if is_mongolian(code):
        return SCRIPT_CODES[scripts_of(code)[0]]
    region = next((tag.upper() for tag in subtags(code) if tag in CHARACTERS_BY_REGION), None)
    return f"zh_{region or ('Hant' if is_traditional_chinese(code) else 'Hans')}"


def _writes(language: Language, code: str) -> bool:
    if is_chinese(code):
        return len(subtags(code)) == 1 or is_traditional_chinese(code) == is_traditional_chinese(language.code)
    # A model that learned both scripts under one code may write either.
    written = set(language.scripts) & set(SCRIPT_CODES) or set(language.scripts)
    return not is_mongolian(code) or len(subtags(code)) == 1 or written <= set(scripts_of(code))


def other_ways(language: Language) -> list[tuple[str, str]]:
    """Return the code and the script of each way in which conversion can write a model's language."""
    if is_chinese(language.code):
        return [("zh-Hans" if is_traditional_chinese(language.code) else "zh-Hant", HAN)]
    if not is_mongolian(language.code):
        return []
    codes = {script: code.replace("_", "-") for script, code in SCRIPT_CODES.items()}
    return [(code, script) for script, code in codes.items() if not _writes(language, code)]
