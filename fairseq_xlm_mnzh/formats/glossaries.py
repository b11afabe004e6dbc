"""Glossary files, which can be in any format that pairs can."""

import itertools
import logging
import re
from collections.abc import Iterable, Iterator, Sequence

from ..errors import UserError
from ..text.languages import is_mongolian
from ..text.normalising.normalize import normalize, trim
from ..text.scripts import TRADITIONAL, has_script
from . import both_scripts
from .entries import Entry, refuse_fault
from .sources import ReadingOptions, Source, parallel_source

logger = logging.getLogger(__name__)

# A semicolon parts alternatives, unless it stands in brackets or ends an entity such as &amp;.
_ALTERNATIVE = re.compile(r"(?:\([^()]*\)|（[^（）]*）|&#?[A-Za-z0-9]{1,10};|[^;；︔])+")


def read_glossary(
    argument: str, languages: Sequence[str], source: str, target: str, encoding: str | None = None
) -> list[tuple[str, str]]:
    """The entries from `source` to `target`."""
    name, own, rows = _read(argument, ReadingOptions(languages, encoding))
    if not {source, target} <= set(own):
        raise UserError(f"{name} has {' and '.join(own)}. Give a glossary of {source} and {target}.")
    first, second = own.index(source), own.index(target)
    if unused := sum(not (trim(row[first]) and trim(row[second])) for row in rows):
        logger.warning(f"{name}: {unused:,} entries lack {source} or {target}, and are not used")
    return directed(rows, own, source, target)


def read_glossary_rows(argument: str, languages: Sequence[str]) -> tuple[list[str], list[list[str]]]:
    """Its languages and its rows, with no tab or line end inside a cell."""
    _, own, rows = _read(argument, ReadingOptions(languages))
    return own, [[re.sub("[\t\r\n]", " ", cell) for cell in row] for row in rows]


def read_dictionary(argument: str, languages: Sequence[str]) -> dict[tuple[str, str], list[tuple[str, str]]]:
    """The entries in every direction among those of the `languages` that the file has."""
    _, own, rows = _read(argument, ReadingOptions(languages))
    return {pair: directed(rows, own, *pair) for pair in itertools.permutations(own, 2)}


def glossary_source(argument: str, options: ReadingOptions) -> Source:
    """A glossary as pairs to train on. Each further alternative in a cell gets a row after that of the first."""
    source = parallel_source(argument, options)
    source.entries = (row for entry in source.entries for row in _one_alternative_each(entry))
    return source


def alternatives(cell: str) -> list[str]:
    """The words that a cell offers, as in `хурал; уулзалт`. Most cells hold one, and stay as they are."""
    if ";" not in cell and "；" not in cell and "︔" not in cell:
        return [cell]
    return list(filter(None, map(trim, _ALTERNATIVE.findall(cell)))) or [cell]


def _one_alternative_each(entry: Entry) -> Iterator[Entry]:
    if entry.fault:
        yield entry
        return
    choices = list(map(alternatives, entry.texts))
    firsts = [words[0] for words in choices]
    yield entry._replace(texts=firsts)
    for column, words in enumerate(choices):
        for word in words[1:]:
            yield entry._replace(texts=[*firsts[:column], word, *firsts[column + 1 :]])


def _read(argument: str, options: ReadingOptions) -> tuple[str, list[str], list[list[str]]]:
    """The file's name, its languages and its rows. A row in one Mongolian script has an empty cell for the other."""
    source = both_scripts.read_either_script(argument, parallel_source, options)
    by_script = both_scripts.script_languages(options.languages)
    rows = []
    for entry in source.entries:
        refuse_fault(entry)
        if not entry.fault:
            rows.append(both_scripts.texts_by_language(entry, source.languages, by_script, keeps_other=True))
    found = set(source.languages).union(*rows)
    own = [language for language in options.languages if language in found]
    return source.name, own, [[row.get(language, "") for language in own] for row in rows]


def saved_entries(
    glossaries: Iterable[tuple[Sequence[str], Iterable[Sequence[str]]]], source: str, target: str
) -> list[tuple[str, str]]:
    """The entries from `source` to `target`, of those of the (languages, rows) that have both."""
    having = [(languages, rows) for languages, rows in glossaries if {source, target} <= set(languages)]
    return [entry for languages, rows in having for entry in directed(rows, languages, source, target)]


def directed(
    rows: Iterable[Sequence[str]], languages: Sequence[str], source: str, target: str
) -> list[tuple[str, str]]:
    """The entries from `source` to `target`. Of alternatives, any matches, and the first is written."""
    first, second = languages.index(source), languages.index(target)
    entries = []
    for row in rows:
        if translation := _as_output(alternatives(row[second])[0], target):
            entries += [(term, translation) for term in alternatives(row[first]) if trim(term)]
    return entries


def _as_output(translation: str, language: str) -> str:
    """A translation comes out as it was given, but on one line, and with its suffixes in the convention in use."""
    if translation.isalpha() or not (is_mongolian(language) and has_script(translation, TRADITIONAL)):
        return " ".join(translation.split())
    return normalize(translation, language)
