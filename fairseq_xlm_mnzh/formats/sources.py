"""What the user names on the command line: a file of pairs, a file for each language, or monolingual text."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from . import headers
from .columns import SKIP, NoColumnsError
from .entries import HEADER, Entries, Entry
from .file_types import read_tables
from .joining import joined
from .plain_text import read_lines

_LABELLED = re.compile(r"([A-Za-z0-9_,-]+)=(.+)", re.DOTALL)
_ALIGNED_ENDINGS = [kind + packing for kind in ("", ".txt", ".xml", ".sgm", ".po", ".xlf") for packing in ("", ".gz")]
_DOCUMENT_FILE = "docid"


@dataclass(frozen=True)
class ReadingOptions:
    languages: Sequence[str]
    encoding: str | None = None
    label_extension: str = "label"


class Source:
    """Rows of sentences in `languages`. They can be read once."""

    def __init__(self, name: str, paths: list[Path], options: ReadingOptions) -> None:
        self.name = name
        self.paths = paths
        self.options = options
        self.notes: Counter[str] = Counter()
        self.languages: tuple[str, ...] = ()
        self.entries: Iterator[Entry] = iter(())


def parallel_source(argument: str, options: ReadingOptions) -> Source:
    """Read FILE or PREFIX, either of which may follow the names of its columns, or LANG=FILE,LANG=FILE."""
    if len(options.languages) < 2:
        raise UserError(f"{argument}: pairs need two languages, but --langs has one. Add the other.")
    if files := _files_by_language(argument, options.languages):
        return _aligned(argument, files, None, options)
    declared, name = _split_label(argument, options.languages)
    named = [code for code in declared or options.languages if code in options.languages]
    if len(named) < 2:
        raise UserError(f"{argument}: pairs need two languages, as in mn,zh=FILE or mn=FILE,zh=FILE.")
    if Path(name).is_file():
        source = Source(name, [Path(name)], options)
        source.languages, entries = file_entries(Path(name), named, declared, 2, source)
        source.entries = with_side_files(entries, Path(name.removesuffix(".gz")).with_suffix(""), source)
        return source
    found = {code: path for code in named if (path := aligned_file(name, code))}
    if len(found) < (len(named) if declared else 2):
        missing = " or ".join(f"{name}.{code}" for code in named if code not in found)
        raise UserError(
            f"{name}: there is no such file, and no {missing}. Give a file of pairs, "
            "the shared prefix of line-aligned files, or mn=FILE,zh=FILE."
        )
    return _aligned(name, found, Path(name), options)


def monolingual_source(argument: str, options: ReadingOptions) -> Source:
    """Read LANG=FILE."""
    declared, name = _split_label(argument, options.languages)
    named = [code for code in declared or () if code in options.languages]
    if declared is None or len(named) != 1:
        raise UserError(f"--mono {argument}: name the file's one language, as in --mono {options.languages[0]}={name}")
    source = Source(name, [Path(name)], options)
    source.languages, entries = file_entries(Path(name), named, declared if len(declared) > 1 else None, 1, source)
    source.entries = _in_documents(entries)
    return source


def _split_label(argument: str, languages: Sequence[str]) -> tuple[list[str] | None, str]:
    match = _LABELLED.fullmatch(argument)
    if match is None or Path(argument).exists():
        return None, argument
    declared = match[1].split(",")
    for name in declared:
        if name not in (*languages, SKIP, headers.DOCUMENT, headers.LABEL) or (
            name != SKIP and declared.count(name) > 1
        ):
            raise UserError(
                f"{argument}: {name} is not in --langs {','.join(languages)}, or is given twice. "
                f"A column is one of the languages, {headers.DOCUMENT}, {headers.LABEL}, or {SKIP} to skip it."
            )
    return declared, str(Path(match[2]).expanduser())


def _files_by_language(argument: str, languages: Sequence[str]) -> dict[str, Path]:
    start, *parts = re.split(f"(?:^|,)({'|'.join(map(re.escape, languages))})=", argument)
    if start or len(set(parts[::2])) < 2 or Path(argument).exists():
        return {}
    files = dict(zip(parts[::2], parts[1::2], strict=True))
    return {code: Path(files[code]).expanduser() for code in languages if code in files}


def aligned_file(prefix: str, language: str) -> Path | None:
    """The file of a language among line-aligned files with a shared prefix."""
    return next(filter(Path.is_file, (Path(f"{prefix}.{language}{ending}") for ending in _ALIGNED_ENDINGS)), None)


def file_entries(
    path: Path, languages: Sequence[str], declared: Sequence[str] | None, least: int, source: Source
) -> tuple[tuple[str, ...], Iterator[Entry]]:
    """The languages and rows of a file. Sheets that lack the languages of the first usable one are counted."""
    usable, refusals = usable_tables(path, languages, declared, least, source)
    if refusals:
        source.notes["sheets without these languages, not read"] += refusals
    return usable[0].languages, itertools.chain.from_iterable(usable)


def usable_tables(
    path: Path, languages: Sequence[str], declared: Sequence[str] | None, least: int, source: Source
) -> tuple[list[Entries], int]:
    usable: list[Entries] = []
    refusals = []
    for table in read_tables(path, source.options.encoding, least == 1 and not declared, source.notes, languages):
        try:
            usable.append(Entries(table, languages, declared, least, source.notes))
        except NoColumnsError as refusal:
            refusals.append(refusal)
        else:
            languages, least = usable[0].languages, len(usable[0].languages)
            if usable[-1].further_references:
                source.notes["references after the first, not read"] += len(usable[-1].further_references)
    if not usable:
        raise refusals[0] if refusals else UserError(f"{path} has no sheet. Check the file, or leave it out.")
    return usable, len(refusals)


def _aligned(name: str, files: dict[str, Path], prefix: Path | None, options: ReadingOptions) -> Source:
    source = Source(name, list(files.values()), options)
    source.languages = tuple(files)
    sides = [usable_tables(path, [code], None, 1, source)[0] for code, path in files.items()]
    source.entries = joined(name, sides, source.languages, source.notes)
    if prefix is not None:
        source.entries = with_side_files(source.entries, prefix, source)
    return source


def with_side_files(entries: Iterator[Entry], prefix: Path, source: Source) -> Iterator[Entry]:
    """PREFIX.docid and PREFIX.label, where they exist, have a line for each row."""
    for field, extension in (("document", _DOCUMENT_FILE), ("label", source.options.label_extension.lstrip("."))):
        path = Path(f"{prefix}.{extension}")
        if path.is_file():
            source.paths.append(path)
            source.notes[f"file of {field}s read: {path.name}"] += 1
            entries = _beside(entries, path, field, source)
    return entries


def _beside(entries: Iterator[Entry], path: Path, field: str, source: Source) -> Iterator[Entry]:
    values = (line.strip() for line in read_lines(path, source.options.encoding))
    filled, rows, unmatched = filter(None, values), 0, 0
    for entry in entries:
        if entry.fault != HEADER:
            value = next(filled, None)
            rows, unmatched = rows + 1, unmatched + (value is None)
            entry = entry._replace(**{field: value or ""})  # type: ignore[arg-type]
        yield entry
    lines = rows - unmatched + sum(1 for _ in filled)
    if lines != rows:
        raise UserError(f"{path} has {lines:,} lines but {source.name} has {rows:,} rows. Give one for each row.")


def _in_documents(entries: Iterator[Entry]) -> Iterator[Entry]:
    """In plain text, a blank line ends a document."""
    breaks = 0
    for entry in entries:
        if headers.filled(entry.texts) or entry.document:
            yield entry if entry.document else entry._replace(document=str(breaks))
        else:
            breaks += 1
