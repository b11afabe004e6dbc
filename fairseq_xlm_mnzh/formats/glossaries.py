"""Reads glossary files, which can be in any format that pairs can.

Wherever a function takes an `argument`, it names the file in any way that `sources.parallel_source` accepts.
"""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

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


class PairTable(NamedTuple):
    """A whole file of pairs in memory. A row in one Mongolian script has an empty cell for the other."""

    name: str
    languages: list[str]
    rows: list[list[str]]

    @classmethod
    def read(cls, argument: str, languages: Sequence[str], encoding: str | None = None) -> "PairTable":
        """Read the columns that a file has in any of the `languages`."""
        source = both_scripts.read_either_script(argument, parallel_source, ReadingOptions(languages, encoding))
        by_script = both_scripts.script_languages(languages)
        rows = []
        for entry in source.entries:
            refuse_fault(entry)
            if not entry.fault:
                rows.append(both_scripts.texts_by_language(entry, source.languages, by_script, keeps_other=True))
        found = set(source.languages).union(*rows)
        columns = [language for language in languages if language in found]
        return cls(source.name, columns, [[row.get(language, "") for language in columns] for row in rows])

    def pairs(self, source: str, target: str, kind: str) -> list[tuple[str, str]]:
        """Return the pairs from `source` to `target` that have both sides. `kind` is what messages call the file."""
        if not {source, target} <= set(self.languages):
            raise UserError(f"{self.name} has {' and '.join(self.languages)}. Give a {kind} of {source} and {target}.")
        pairs = _columns(self.languages, self.rows, source, target)
        complete = [pair for pair in pairs if all(map(trim, pair))]
        if lacking := len(pairs) - len(complete):
            logger.warning(f"{self.name}: {lacking:,} entries lack {source} or {target}, and are not used")
        return complete


def read_glossary(
    argument: str, languages: Sequence[str], source: str, target: str, encoding: str | None = None
) -> list[tuple[str, str]]:
    """Read a glossary as (term, translation) entries from `source` to `target`, which are among the `languages`."""
    return _entries(PairTable.read(argument, languages, encoding).pairs(source, target, "glossary"), target)


def read_glossary_rows(argument: str, languages: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """Read a glossary for saving as TSV. Return its languages and its rows, with no tab or line end in a cell."""
    table = PairTable.read(argument, languages)
    return table.languages, [[re.sub("[\t\r\n]", " ", cell) for cell in row] for row in table.rows]


def read_dictionary(argument: str, languages: Sequence[str]) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """Read a glossary's entries for every (source, target) direction among those of the `languages` that it has."""
    _, columns, rows = PairTable.read(argument, languages)
    return {direction: saved_entries([(columns, rows)], *direction) for direction in itertools.permutations(columns, 2)}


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


def saved_entries(
    glossaries: Iterable[tuple[Sequence[str], Iterable[Sequence[str]]]], source: str, target: str
) -> list[tuple[str, str]]:
    """Return the entries from `source` to `target` in all the glossaries, each a (languages, rows), that have both."""
    entries = []
    for languages, rows in glossaries:
        if source in languages and target in languages:
            entries += _entries(_columns(languages, rows, source, target), target)
    return entries


def _columns(
    languages: Sequence[str], rows: Iterable[Sequence[str]], source: str, target: str
) -> list[tuple[str, str]]:
    return [(row[languages.index(source)], row[languages.index(target)]) for row in rows]


def _entries(pairs: Iterable[tuple[str, str]], target: str) -> list[tuple[str, str]]:
    """Make a term of each alternative in a pair's first cell. The first one in its second cell is their translation."""
    entries = []
    for terms, translations in pairs:
        if translation := _as_output(alternatives(translations)[0], target):
            entries += [(term, translation) for term in alternatives(terms) if trim(term)]
    return entries


def _as_output(translation: str, language: str) -> str:
    """Return a translation as it was given, but on one line.

    Traditional script that may have suffixes is normalised, so that they can be written in the convention in use.
    """
    if not translation.isalpha() and is_mongolian(language) and has_script(translation, TRADITIONAL):
        return normalize(translation, language)
    return " ".join(translation.split())
