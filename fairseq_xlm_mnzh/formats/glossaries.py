"""Reads glossary files, which can be in any format that pairs can.

Wherever a function takes an `argument`, it names the file in any way that `sources.parallel_source` accepts.
"""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from ..errors import UserError
from ..text.languages import is_mongolian
from ..text.normalising.normalize import normalize, trim
from ..text.scripts import TRADITIONAL, has_script
from . import both_scripts
from .entries import CorpusEntry, refuse_fault
from .sources import CorpusSource, ReadingOptions, parallel_source

logger = logging.getLogger(__name__)

# A semicolon parts alternatives, unless it stands in brackets or ends an entity such as &amp;.
_ALTERNATIVE = re.compile(r"(?:\([^()]*\)|（[^（）]*）|&#?[A-Za-z0-9]{1,10};|[^;；︔])+")


def read_glossary(
    argument: str, languages: Sequence[str], source: str, target: str, encoding: str | None = None
) -> list[tuple[str, str]]:
    """Read a glossary as (term, translation) entries from `source` to `target`, which are among the `languages`."""
    name, file_languages, rows = read_rows(argument, ReadingOptions(languages, encoding))
    if not {source, target} <= set(file_languages):
        raise UserError(f"{name} has {' and '.join(file_languages)}. Give a glossary of {source} and {target}.")
    source_column, target_column = file_languages.index(source), file_languages.index(target)
    incomplete = sum(1 for row in rows if not trim(row[source_column]) or not trim(row[target_column]))
    if incomplete:
        logger.warning(f"{name}: {incomplete:,} entries lack {source} or {target}, and are not used")
    return directed(rows, file_languages, source, target)


def read_glossary_rows(argument: str, languages: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """Read a glossary for saving as TSV. Return its languages and its rows, with no tab or line end in a cell."""
    _, file_languages, rows = read_rows(argument, ReadingOptions(languages))
    return file_languages, [[re.sub("[\t\r\n]", " ", cell) for cell in row] for row in rows]


def read_dictionary(argument: str, languages: Sequence[str]) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """Read a glossary's entries for every (source, target) direction among those of the `languages` that it has."""
    _, file_languages, rows = read_rows(argument, ReadingOptions(languages))
    directions = itertools.permutations(file_languages, 2)
    return {(source, target): directed(rows, file_languages, source, target) for source, target in directions}


def glossary_source(argument: str, options: ReadingOptions) -> CorpusSource:
    """Read a glossary as pairs to train on. Each further alternative in a cell gets a row after that of the first."""
    source = parallel_source(argument, options)
    source.entries = (row for entry in source.entries for row in _one_alternative_each(entry))
    return source


def alternatives(cell: str) -> list[str]:
    """Return the alternatives in a cell, as in `хурал; уулзалт`. A cell without a semicolon is returned as it is."""
    if ";" not in cell and "；" not in cell and "︔" not in cell:
        return [cell]
    words = [trim(word) for word in _ALTERNATIVE.findall(cell)]
    return [word for word in words if word] or [cell]


def _one_alternative_each(entry: CorpusEntry) -> Iterator[CorpusEntry]:
    """Yield a row of the first alternatives, and then one for each other alternative, beside the firsts."""
    if entry.fault:
        yield entry
        return
    choices = list(map(alternatives, entry.texts))
    firsts = [words[0] for words in choices]
    yield entry._replace(texts=firsts)
    for column, words in enumerate(choices):
        for word in words[1:]:
            yield entry._replace(texts=[*firsts[:column], word, *firsts[column + 1 :]])


def read_rows(argument: str, options: ReadingOptions) -> tuple[str, list[str], list[list[str]]]:
    """Return the file's name, its languages and its rows.

    A row in one Mongolian script has an empty cell for the other.
    """
    source = both_scripts.read_either_script(argument, parallel_source, options)
    by_script = both_scripts.script_languages(options.languages)
    rows = []
    for entry in source.entries:
        refuse_fault(entry)
        if not entry.fault:
            rows.append(both_scripts.texts_by_language(entry, source.languages, by_script, keeps_other=True))
    found = set(source.languages).union(*rows)
    languages = [language for language in options.languages if language in found]
    return source.name, languages, [[row.get(language, "") for language in languages] for row in rows]


def saved_entries(
    glossaries: Iterable[tuple[Sequence[str], Iterable[Sequence[str]]]], source: str, target: str
) -> list[tuple[str, str]]:
    """Return the entries from `source` to `target` in all the glossaries, each a (languages, rows), that have both."""
    entries = []
    for languages, rows in glossaries:
        if source in languages and target in languages:
            entries += directed(rows, languages, source, target)
    return entries


def directed(
    rows: Iterable[Sequence[str]], languages: Sequence[str], source: str, target: str
) -> list[tuple[str, str]]:
    """Turn rows, whose columns are in `languages`, into (term, translation) entries from `source` to `target`.

    Each alternative in the source cell becomes a term, and the first in the target cell is their translation.
    """
    source_column, target_column = languages.index(source), languages.index(target)
    entries = []
    for row in rows:
        translation = _as_output(alternatives(row[target_column])[0], target)
        if translation:
            entries += [(term, translation) for term in alternatives(row[source_column]) if trim(term)]
    return entries


def _as_output(translation: str, language: str) -> str:
    """Return a translation as it was given, but on one line.

    Traditional script that may have suffixes is normalised, so that they can be written in the convention in use.
    """
    if not translation.isalpha() and is_mongolian(language) and has_script(translation, TRADITIONAL):
        return normalize(translation, language)
    return " ".join(translation.split())
