"""Glossary files, which can be in any format that pairs can."""

import itertools
import logging
import re
from collections.abc import Iterable, Sequence

from ..errors import UserError
from ..text.languages import is_mongolian
from ..text.normalize import normalize, trim
from ..text.scripts import TRADITIONAL, has_script
from .entries import refuse_fault
from .sources import ReadingOptions, Source, parallel_source

logger = logging.getLogger(__name__)


def read_glossary(argument: str, languages: Sequence[str], source: str, target: str) -> list[tuple[str, str]]:
    """The entries from `source` to `target`."""
    glossary = parallel_source(argument, ReadingOptions(languages))
    if not {source, target} <= set(glossary.languages):
        raise UserError(
            f"{glossary.name} has {' and '.join(glossary.languages)}. Give a glossary of {source} and {target}."
        )
    rows = _rows(glossary)
    entries = directed(rows, glossary.languages, source, target)
    if len(entries) < len(rows):
        logger.warning(f"{glossary.name}: {len(rows) - len(entries):,} entries have an empty side, and are not used")
    return entries


def read_glossary_rows(argument: str, languages: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """Its languages and its rows, with no tab or line end inside a cell."""
    glossary = parallel_source(argument, ReadingOptions(languages))
    return list(glossary.languages), [[re.sub("[\t\r\n]", " ", cell) for cell in row] for row in _rows(glossary)]


def read_dictionary(argument: str, languages: Sequence[str]) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """The entries in every direction among those of the `languages` that the file has."""
    dictionary = parallel_source(argument, ReadingOptions(languages))
    rows = _rows(dictionary)
    return {
        pair: directed(rows, dictionary.languages, *pair) for pair in itertools.permutations(dictionary.languages, 2)
    }


def _rows(source: Source) -> list[list[str]]:
    rows = []
    for entry in source.entries:
        refuse_fault(entry)
        if not entry.fault:
            rows.append(entry.texts)
    return rows


def saved_entries(
    glossaries: Iterable[tuple[Sequence[str], Iterable[Sequence[str]]]], source: str, target: str
) -> list[tuple[str, str]]:
    """The entries from `source` to `target`, of those of the (languages, rows) that have both."""
    having = [(languages, rows) for languages, rows in glossaries if {source, target} <= set(languages)]
    return [entry for languages, rows in having for entry in directed(rows, languages, source, target)]


def directed(
    rows: Iterable[Sequence[str]], languages: Sequence[str], source: str, target: str
) -> list[tuple[str, str]]:
    first, second = languages.index(source), languages.index(target)
    entries = ((row[first], _as_output(row[second], target)) for row in rows)
    return [(term, translation) for term, translation in entries if translation and trim(term)]


def _as_output(translation: str, language: str) -> str:
    """A translation comes out as it was given, but on one line, and with its suffixes in the convention in use."""
    if translation.isalpha() or not (is_mongolian(language) and has_script(translation, TRADITIONAL)):
        return " ".join(translation.split())
    return normalize(translation, language)
