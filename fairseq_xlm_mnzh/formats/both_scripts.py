"""Files that hold both Mongolian scripts, where each script is a language of its own, as mn_Mong and mn_Cyrl are."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from ..progress import shown
from ..text.scripts import CYRILLIC, MENKSOFT, TRADITIONAL, main_script, scripts_of
from . import headers
from .entries import Entry
from .sources import ReadingOptions, Source, aligned_file

Reader = Callable[[str, ReadingOptions], Source]
EITHER = "mn"  # the name for a column or a file in either script


def sources_by_script(arguments: Sequence[str], read: Reader, options: ReadingOptions) -> list[Source]:
    """The sources that `read` makes of the arguments. One that mixes scripts becomes a source for each."""
    if not script_languages(options.languages):
        return [read(argument, options) for argument in arguments]
    sources: list[Source] = []
    for argument in arguments:
        parts = _parts(partial(read_either_script, argument, read, options), options)
        if len(parts) > 1:  # the file may be named once for each script
            parts = [part for part in parts if not any(_is_same(part, earlier) for earlier in sources)]
        sources += parts
    return sources


def script_languages(languages: Sequence[str]) -> dict[str | None, str]:
    """The language of each Mongolian script, if the list has one for each."""
    found = {scripts_of(code): code for code in reversed(languages)}
    if (TRADITIONAL,) not in found or (CYRILLIC,) not in found or EITHER in languages:
        return {}
    return {TRADITIONAL: found[TRADITIONAL,], MENKSOFT: found[TRADITIONAL,], CYRILLIC: found[CYRILLIC,]}


def read_either_script(argument: str, read: Reader, options: ReadingOptions) -> Source:
    """Read a source, in which a single Mongolian column or file may be in either script, and may be called mn."""
    own = set(script_languages(options.languages).values())
    merged = list(dict.fromkeys(EITHER if code in own else code for code in options.languages))
    if not own:
        return read(argument, options)
    if Path(argument).is_file():
        source = read(argument, options)
        if len(own.intersection(source.languages)) != 1:
            return source
    elif not _names_either_script(argument, own):
        return read(argument, options)
    return read(argument, replace(options, languages=merged))


def _names_either_script(argument: str, own: set[str]) -> bool:
    """Whether an argument has mn=FILE, or is the prefix of PREFIX.mn and of no file for one script."""
    if re.search(rf"(?:^|,){EITHER}(?:,[\w,-]*)?=", argument):
        return True
    return aligned_file(argument, EITHER) is not None and not any(aligned_file(argument, code) for code in own)


def texts_by_language(
    entry: Entry, columns: Sequence[str], by_script: dict[str | None, str], keeps_other: bool = False
) -> dict[str, str]:
    """A row's sentences. Mongolian ones go by their script.

    One in neither script is left out or, if `keeps_other`, serves each language that its column may hold.
    """
    texts: dict[str, str] = {}
    for column, text in zip(columns, entry.texts, strict=True):
        if not by_script or (column != EITHER and column not in by_script.values()):
            texts[column] = text
        elif language := by_script.get(main_script(text)):
            texts.setdefault(language, text)
        elif keeps_other and text:
            texts = dict.fromkeys(by_script.values() if column == EITHER else [column], text) | texts
    return texts


def _is_same(first: Source, second: Source) -> bool:
    return (first.paths, first.languages) == (second.paths, second.languages)


def _parts(read_again: Callable[[], Source], options: ReadingOptions) -> list[Source]:
    """A source for each set of languages that rows have. The first also has the rows that fit none."""
    whole = read_again()
    sizes: Counter[tuple[str, ...]] = Counter()
    for entry in shown(whole.entries, f"telling the scripts of {whole.name}"):
        if texts := _routed(entry, whole.languages, options.languages):
            sizes[tuple(texts)] += 1
    default = script_languages(options.languages)[TRADITIONAL]
    kinds = sorted(sizes, key=lambda kind: (-len(kind), list(map(options.languages.index, kind))))
    kinds = kinds or [tuple(default if code == EITHER else code for code in whole.languages)]
    parts = []
    for kind in kinds:
        part = Source(whole.name, whole.paths, options)
        part.languages = kind
        part.entries = _rows_of(read_again(), kind, options.languages, takes_rest=kind == kinds[0])
        parts.append(part)
    parts[0].notes.update(whole.notes)
    return parts


def _routed(entry: Entry, columns: Sequence[str], languages: Sequence[str]) -> dict[str, str]:
    """A row's sentences in the order of `languages`, or none if it is faulty or has an empty side."""
    if entry.fault:
        return {}
    by_script = script_languages(languages)
    texts = texts_by_language(entry, columns, by_script)
    others = [column for column in columns if column != EITHER and column not in by_script.values()]
    has_mongolian = len(texts) > len(others) or len(others) == len(columns)
    if not has_mongolian or len(headers.filled(list(texts.values()))) < max(len(texts), min(2, len(columns))):
        return {}
    return {language: texts[language] for language in languages if language in texts}


def _rows_of(whole: Source, kind: tuple[str, ...], languages: Sequence[str], takes_rest: bool) -> Iterator[Entry]:
    for entry in whole.entries:
        texts = _routed(entry, whole.languages, languages)
        if tuple(texts) == kind:
            yield entry._replace(texts=list(texts.values()))
        elif takes_rest and entry.fault:
            yield entry
        elif takes_rest and not texts:
            yield entry._replace(texts=_as_row_of(kind, entry, whole.languages))


def _as_row_of(kind: tuple[str, ...], entry: Entry, columns: Sequence[str]) -> list[str]:
    """The cells of a row that fits no source, so that cleaning can drop it with its reason."""
    cells = dict(zip(columns, entry.texts, strict=True))
    spare = next((text for column, text in cells.items() if column not in kind and text), "")
    return [cells.get(language, spare) for language in kind]
