"""Lets a model read and write the scripts that it was not trained in."""

import functools
from collections.abc import Callable, Sequence

from ..text.conversion.own_words import OwnWords
from ..text.conversion.pieces import prose_of
from ..text.languages import is_mongolian
from ..text.menksoft.reading import from_menksoft
from ..text.pipeline import Language
from ..text.scripts import CYRILLIC, TRADITIONAL, has_script, main_script, scripts_of
from .converter import Converter

SCRIPT_CODES = {TRADITIONAL: "mn_Mong", CYRILLIC: "mn_Cyrl"}


def to_model_script(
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
    return convert_each(read, wanted, words=words)


def _script_to_read(text: str, language: Language | None) -> str:
    if language is None or not is_mongolian(language.code):
        return ""
    known = [script for script in language.scripts if script in SCRIPT_CODES]
    if len(known) != 1:
        return ""
    (other,) = set(SCRIPT_CODES) - set(known)
    return SCRIPT_CODES[known[0]] if has_script(text, other) and main_script(prose_of(text)) == other else ""


def output_script_writer(language: Language, written_as: str) -> Callable[[str, bool], str]:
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


def convert_each(
    texts: Sequence[str], codes: Sequence[str], suffixes: str = "nnbsp", words: OwnWords | None = None
) -> list[str]:
    """Return each text in the script of its code, or as it is if its code is empty."""
    result = list(texts)
    for code in set(codes) - {""}:
        indices = [index for index, own in enumerate(codes) if own == code]
        written = Converter(words, suffixes).convert([texts[index] for index in indices], code)
        for index, text in zip(indices, written, strict=True):
            result[index] = text
    return result
