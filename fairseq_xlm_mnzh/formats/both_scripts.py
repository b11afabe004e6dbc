"""Reads files that hold both Mongolian scripts, for a run in which each script is a language, as mn_Mong and mn_Cyrl.

Each row goes to the language of its script, so one file may become several sources.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..progress import shown
from ..text.scripts import CYRILLIC, TRADITIONAL, main_script, scripts_of
from . import headers
from .entries import CorpusEntry
from .sources import CorpusSource, ReadingOptions, aligned_file

Reader = Callable[[str, ReadingOptions], CorpusSource]
EITHER = "mn"  # the name for a column or a file in either script


def sources_by_script(arguments: Sequence[str], read: Reader, options: ReadingOptions) -> list[CorpusSource]:
    """Read each of the user's arguments with `read`. A file that mixes scripts becomes a source for each script."""
    if not script_languages(options.languages):
        return [read(argument, options) for argument in arguments]
    sources: list[CorpusSource] = []
    for argument in arguments:
        parts = _parts(partial(read_either_script, argument, read, options), options)
        if len(parts) > 1:  # the user may have named the file once for each script, and it must not be read twice
            parts = [part for part in parts if not any(_is_same(part, earlier) for earlier in sources)]
        sources += parts
    return sources


def script_languages(languages: Sequence[str]) -> dict[str | None, str]:
    """Return the language code of each Mongolian script, or nothing unless `languages` has a code for each."""
    traditional = [code for code in languages if scripts_of(code) == (TRADITIONAL,)]
    cyrillic = [code for code in languages if scripts_of(code) == (CYRILLIC,)]
    if not traditional or not cyrillic or EITHER in languages:
        return {}
    return {TRADITIONAL: traditional[0], CYRILLIC: cyrillic[0]}


def read_either_script(argument: str, read: Reader, options: ReadingOptions) -> CorpusSource:
    """Read a source in which a single Mongolian column or file may be in either script, and may be called mn.

    Such a column has the language `EITHER` in the result. A source with a column for each script is read as usual.
    """
    script_codes = set(script_languages(options.languages).values())
    if not script_codes:
        return read(argument, options)
    if Path(argument).is_file():
        source = read(argument, options)
        if len(script_codes.intersection(source.languages)) != 1:
            return source
    elif not _names_either_script(argument, script_codes):
        return read(argument, options)
    merged = dict.fromkeys(EITHER if code in script_codes else code for code in options.languages)
    return read(argument, replace(options, languages=list(merged)))


def _names_either_script(argument: str, script_codes: set[str]) -> bool:
    """Return whether an argument has mn=FILE or mn,zh=FILE, or is a prefix whose only Mongolian file is PREFIX.mn."""
    if re.search(rf"(?:^|,){EITHER}(?:,[\w,-]*)?=", argument):
        return True
    if aligned_file(argument, EITHER) is None:
        return False
    return not any(aligned_file(argument, code) for code in script_codes)


def _is_mongolian_column(column: str, by_script: dict[str | None, str]) -> bool:
    return column == EITHER or column in by_script.values()


def texts_by_language(
    entry: CorpusEntry, columns: Sequence[str], by_script: dict[str | None, str], keeps_other: bool = False
) -> dict[str, str]:
    """Return a row's sentences by language. A Mongolian one goes by its script, whichever column it is in.

    Args:
        entry: The row.
        columns: The language of each of its texts.
        by_script: The result of `script_languages`.
        keeps_other: What to do with a Mongolian cell in neither script, such as a name in Latin letters. It is left
            out unless this is true, when it serves each language that its column may hold.
    """
    texts: dict[str, str] = {}
    for column, text in zip(columns, entry.texts, strict=True):
        if not by_script or not _is_mongolian_column(column, by_script):
            texts[column] = text
            continue
        language = by_script.get(main_script(text))
        if language:
            texts.setdefault(language, text)
        elif keeps_other and text:
            served = by_script.values() if column == EITHER else [column]
            texts = dict.fromkeys(served, text) | texts
    return texts


def _is_same(first: CorpusSource, second: CorpusSource) -> bool:
    return (first.paths, first.languages) == (second.paths, second.languages)


def _parts(read_again: Callable[[], CorpusSource], options: ReadingOptions) -> list[CorpusSource]:
    """Make a source for each set of languages that the rows have. The first also takes the rows that fit none."""
    whole = read_again()
    found = set()
    for entry in shown(whole.entries, f"telling the scripts of {whole.name}"):
        texts = _routed(entry, whole.languages, options.languages)
        if texts:
            found.add(tuple(texts))
    # The sets with most languages come first, and the order of --langs settles the rest.
    language_sets = sorted(found, key=lambda codes: (-len(codes), [options.languages.index(code) for code in codes]))
    if not language_sets:
        default = script_languages(options.languages)[TRADITIONAL]
        language_sets = [tuple(default if code == EITHER else code for code in whole.languages)]

    parts: list[CorpusSource] = []
    for wanted in language_sets:
        part = CorpusSource(whole.name, whole.paths, options)
        part.languages = wanted
        part.entries = _rows_of(read_again(), wanted, options.languages, takes_rest=not parts)
        parts.append(part)
    parts[0].notes.update(whole.notes)
    return parts


def _routed(entry: CorpusEntry, columns: Sequence[str], languages: Sequence[str]) -> dict[str, str]:
    """Return a row's sentences in the order of `languages`, or none if the row is faulty or has an empty side."""
    if entry.fault:
        return {}
    by_script = script_languages(languages)
    texts = texts_by_language(entry, columns, by_script)
    other_columns = [column for column in columns if not _is_mongolian_column(column, by_script)]
    expects_mongolian = len(other_columns) < len(columns)
    if expects_mongolian and len(texts) <= len(other_columns):
        return {}
    least_sides = min(2, len(columns))
    if len(headers.filled(list(texts.values()))) < max(len(texts), least_sides):
        return {}
    return {language: texts[language] for language in languages if language in texts}


def _rows_of(
    whole: CorpusSource, wanted: tuple[str, ...], languages: Sequence[str], takes_rest: bool
) -> Iterator[CorpusEntry]:
    """Yield the rows that have exactly the `wanted` languages and, if `takes_rest`, those that fit no source."""
    for entry in whole.entries:
        texts = _routed(entry, whole.languages, languages)
        if tuple(texts) == wanted:
            yield entry._replace(texts=list(texts.values()))
        elif takes_rest and entry.fault:
            yield entry
        elif takes_rest and not texts:
            yield entry._replace(texts=_as_row_of(wanted, entry, whole.languages))


def _as_row_of(wanted: tuple[str, ...], entry: CorpusEntry, columns: Sequence[str]) -> list[str]:
    """Arrange a row that fits no source under the `wanted` languages, so that cleaning can drop it with its reason."""
    cells = dict(zip(columns, entry.texts, strict=True))
    spare = next((text for column, text in cells.items() if column not in wanted and text), "")
    return [cells.get(language, spare) for language in wanted]
