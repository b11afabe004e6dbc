"""Lets a model read and write the scripts that it was not trained in, through conversion."""

import functools
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from ..conversion.converter import Converter
from ..errors import UserError
from ..text.conversion.chinese import CHARACTERS_BY_REGION
from ..text.conversion.own_words import OwnWords
from ..text.conversion.pieces import prose_of
from ..text.languages import is_chinese, is_mongolian, is_traditional_chinese, subtags
from ..text.menksoft.reading import from_menksoft
from ..text.pipeline import Language
from ..text.scripts import CYRILLIC, HAN, TRADITIONAL, has_script, main_script, scripts_of
from .engine import Result
from .path import Output, Sentence

SCRIPT_CODES = {TRADITIONAL: "mn_Mong", CYRILLIC: "mn_Cyrl"}
_CODES_BY_NAME = {
    "traditional": "mn_Mong for traditional Mongolian script, or zh_Hant for traditional Chinese characters",
    "mong": "mn_Mong",
    "cyrillic": "mn_Cyrl",
    "cyrl": "mn_Cyrl",
    "menksoft": "mn_Mong, and then run mnzh convert --to menksoft on the translation",
    "simplified": "zh_Hans",
}


class Named(NamedTuple):
    """What a user's code means to a model: one of its languages, and any code to convert its translations into."""

    language: str | None
    written_as: str = ""


def named_source(code: str | None, languages: Mapping[str, Language]) -> str | None:
    """Return the model's language for a source's code, or None if each text's script must tell it."""
    first, *others = _fitting(code, languages)
    return None if others else first.language


def named_target(code: str | None, languages: Mapping[str, Language]) -> Named:
    """Return what a target's code means."""
    if code not in languages and (meant := _CODES_BY_NAME.get(str(code).lower())):
        raise UserError(f"'{code}' is not the code of a language. Give {meant}.")
    first, *others = _fitting(code, languages)
    if others:
        codes = " or ".join(str(named.language) for named in (first, *others))
        raise UserError(f"The model writes {code} in several ways. Name the target as {codes}.")
    return first


def _fitting(code: str | None, languages: Mapping[str, Language]) -> list[Named]:
    """Return the languages that a code may stand for. One that stands for none comes back, to be refused by name."""
    if code is None or code in languages:
        return [Named(code)]
    related = [own for own in languages if subtags(own)[0] == subtags(code)[0]]
    same = [own for own in related if subtags(own) == subtags(code)]
    written = same or [own for own in related if _writes(languages[own], code)]
    if written:
        return [Named(own) for own in written]
    if related and (is_chinese(code) or scripts_of(code)[0] in SCRIPT_CODES):
        return [Named(related[0], _usual_code(code))]
    return [Named(code)]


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


def as_model_reads(
    texts: Sequence[str], languages: Sequence[Language | None], words: OwnWords | None = None
) -> list[str]:
    """Return texts of a model's languages in Unicode, and in a Mongolian script that the model knows.

    Any `words` overrule the converter's spellings.
    """
    read = [
        from_menksoft(text) if own and is_mongolian(own.code) else text
        for text, own in zip(texts, languages, strict=True)
    ]
    wanted = [_script_to_read(text, own) for text, own in zip(read, languages, strict=True)]
    return converted(read, wanted, words=words)


def _script_to_read(text: str, language: Language | None) -> str:
    if language is None or not is_mongolian(language.code):
        return ""
    known = [script for script in language.scripts if script in SCRIPT_CODES]
    if len(known) != 1:
        return ""
    (other,) = set(SCRIPT_CODES) - set(known)
    return SCRIPT_CODES[known[0]] if has_script(text, other) and main_script(prose_of(text)) == other else ""


def stored_in_script(language: Language, written_as: str) -> Callable[[str, bool], str]:
    """Return a function that gives a glossary's term or a memory's translation the script of the translations.

    One in that script already stays as the user spelled it. Its second argument says whether the text is a term.
    """
    known = [
        script for script in (scripts_of(written_as) if written_as else language.scripts) if script in SCRIPT_CODES
    ]
    if not is_mongolian(language.code) or len(known) != 1:
        return lambda text, is_term: text
    code, (other,) = SCRIPT_CODES[known[0]], set(SCRIPT_CODES) - set(known)

    @functools.lru_cache(maxsize=1 << 14)
    def in_script(text: str, is_term: bool) -> str:
        if not has_script(text, other) or main_script(prose_of(text)) != other:
            return text
        return Converter().convert_term(text, code) if is_term else Converter().convert(text, code)

    return in_script


def as_asked(outputs: list[list[Output[Result]]], sentences: Sequence[Sentence]) -> list[list[Output[Result]]]:
    """Return each sentence's outputs in the script that its direction is to be written in."""
    result = list(outputs)
    for direction in {sentence.direction for sentence in sentences if sentence.direction.written_as}:
        places = [place for place, sentence in enumerate(sentences) if sentence.direction is direction]
        texts = [output.text for place in places for output in outputs[place]]
        capitals = [sentences[place].has_capital for place in places for _ in outputs[place]]
        written = iter(Converter(suffixes=direction.suffixes).convert_sentences(texts, direction.written_as, capitals))
        for place in places:
            result[place] = [Output(next(written), output.hypothesis) for output in outputs[place]]
    return result


def converted(
    texts: Sequence[str], codes: Sequence[str], suffixes: str = "nnbsp", words: OwnWords | None = None
) -> list[str]:
    """Return each text in the script of its code, or as it is if its code is empty."""
    result = list(texts)
    for code in set(codes) - {""}:
        places = [place for place, own in enumerate(codes) if own == code]
        written = Converter(words, suffixes).convert([texts[place] for place in places], code)
        for place, text in zip(places, written, strict=True):
            result[place] = text
    return result
