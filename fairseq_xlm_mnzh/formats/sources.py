"""Opens what the user names on the command line: a file of pairs, a file for each language, or monolingual text."""

import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from . import headers
from .columns import SKIP, NoColumnsError
from .entries import HEADER, CorpusEntry, Entries
from .file_types import read_tables
from .joining import joined
from .plain_text import read_lines

_COLUMNS_AND_PATH = re.compile(r"([A-Za-z0-9_,-]+)=(.+)", re.DOTALL)  # as in mn,_,zh=FILE
# What may follow PREFIX.LANG in the name of a line-aligned file.
_ALIGNED_ENDINGS = [kind + packing for kind in ("", ".txt", ".xml", ".sgm", ".po", ".xlf") for packing in ("", ".gz")]
_DOCUMENT_EXTENSION = "docid"


@dataclass(frozen=True)
class ReadingOptions:
    """The options that hold for every file of a command."""

    languages: Sequence[str]
    encoding: str | None = None  # the value of --encoding, or None to have it guessed
    label_extension: str = "label"  # that of the side file that holds labels


class CorpusSource:
    """One corpus as the user gave it, in one file or several. The functions that open it fill in its rows.

    Attributes:
        name: What messages and the report call it.
        paths: Every file that it reads.
        notes: Counts, by description, whatever is left unread. It is complete once the entries have been read.
        languages: The language of each text in an entry.
        entries: The rows, which can be read once.
        is_converted: Whether any row that was read has been converted from the other Mongolian script.
    """

    def __init__(self, name: str, paths: list[Path], options: ReadingOptions) -> None:
        self.name = name
        self.paths = paths
        self.options = options
        self.notes: Counter[str] = Counter()
        self.languages: tuple[str, ...] = ()
        self.entries: Iterator[CorpusEntry] = iter(())
        self.is_converted = False

    @classmethod
    def of_file(
        cls,
        name: str,
        path: Path,
        languages: Sequence[str],
        declared: Sequence[str] | None,
        least: int,
        options: ReadingOptions,
    ) -> "CorpusSource":
        """Open all the `usable_tables` of one file, whose other sheets are counted in the notes."""
        source = cls(name, [path], options)
        usable, refusals = source.usable_tables(path, languages, declared, least)
        if refusals:
            source.notes["sheets without these languages, not read"] += refusals
        source.languages, source.entries = usable[0].languages, itertools.chain.from_iterable(usable)
        return source

    def usable_tables(
        self, path: Path, languages: Sequence[str], declared: Sequence[str] | None, least: int
    ) -> tuple[list[Entries], int]:
        """Return the tables of a file that have enough of the languages, and the number of those that do not.

        Args:
            path: The file. It is refused if none of its tables is usable.
            languages: The codes to look for.
            declared: The user's own list of its columns, if there is one.
            least: How many of the languages a table must have.
        """
        usable: list[Entries] = []
        refusals = []
        one_language = least == 1 and not declared
        for table in read_tables(path, self.options.encoding, one_language, self.notes, languages):
            try:
                entries = Entries(table, languages, declared, least, self.notes)
            except NoColumnsError as refusal:
                refusals.append(refusal)
                continue
            usable.append(entries)
            if entries.further_references:
                self.notes["references after the first, not read"] += len(entries.further_references)
            # Every later sheet must have all the languages of the first.
            languages = usable[0].languages
            least = len(languages)
        if usable:
            return usable, len(refusals)
        if refusals:
            raise refusals[0]
        raise UserError(f"{path} has no sheet. Check the file, or leave it out.")

    def add_side_files(self, prefix: Path) -> None:
        """Give the entries their documents from PREFIX.docid and their labels from PREFIX.label, where those exist."""
        extensions = {"document": _DOCUMENT_EXTENSION, "label": self.options.label_extension.lstrip(".")}
        for field, extension in extensions.items():
            path = Path(f"{prefix}.{extension}")
            if path.is_file():
                self.paths.append(path)
                self.notes[f"file of {field}s read: {path.name}"] += 1
                self.entries = _beside(self.entries, path, field, self)


def parallel_source(argument: str, options: ReadingOptions) -> CorpusSource:
    """Open pairs of sentences.

    The argument is a FILE, the PREFIX of line-aligned files, or LANG=FILE,LANG=FILE. The names of the columns may come
    before a FILE or a PREFIX, as in mn,_,zh=FILE.
    """
    if len(options.languages) < 2:
        raise UserError(f"{argument}: pairs need two languages, but --langs has one. Add the other.")
    files = _files_by_language(argument, options.languages)
    if files:
        return _aligned(argument, files, options)
    declared, name = _columns_and_path(argument, options.languages)
    named = [code for code in declared or options.languages if code in options.languages]
    if len(named) < 2:
        raise UserError(f"{argument}: pairs need two languages, as in mn,zh=FILE or mn=FILE,zh=FILE.")
    if Path(name).is_file():
        source = CorpusSource.of_file(name, Path(name), named, declared, least=2, options=options)
        source.add_side_files(side_file_prefix(Path(name)))
        return source

    candidates = {code: aligned_file(name, code) for code in named}
    found = {code: path for code, path in candidates.items() if path is not None}
    needed = len(named) if declared else 2
    if len(found) < needed:
        missing = " or ".join(f"{name}.{code}" for code in named if code not in found)
        raise UserError(
            f"{name}: there is no such file, and no {missing}. Give a file of pairs, "
            "the shared prefix of line-aligned files, or mn=FILE,zh=FILE."
        )
    source = _aligned(name, found, options)
    source.add_side_files(Path(name))
    return source


def monolingual_source(argument: str, options: ReadingOptions) -> CorpusSource:
    """Open text in one language. The argument is LANG=FILE, or names the columns, as in _,zh,doc=FILE."""
    declared, name = _columns_and_path(argument, options.languages)
    named = [code for code in declared or () if code in options.languages]
    if declared is None or len(named) != 1:
        raise UserError(f"--mono {argument}: name the file's one language, as in --mono {options.languages[0]}={name}")
    columns = declared if len(declared) > 1 else None  # a language alone does not say which column it is in
    source = CorpusSource.of_file(name, Path(name), named, columns, least=1, options=options)
    source.entries = _in_documents(source.entries)
    return source


def _columns_and_path(argument: str, languages: Sequence[str]) -> tuple[list[str] | None, str]:
    """Split COLUMNS=PATH. An argument that is only a path has None for its columns."""
    match = _COLUMNS_AND_PATH.fullmatch(argument)
    if match is None or Path(argument).exists():
        return None, argument
    declared = match[1].split(",")
    for name in declared:
        is_known = name in (*languages, SKIP, headers.DOCUMENT, headers.LABEL)
        is_repeated = name != SKIP and declared.count(name) > 1
        if not is_known or is_repeated:
            raise UserError(
                f"{argument}: {name} is not in --langs {','.join(languages)}, or is given twice. "
                f"A column is one of the languages, {headers.DOCUMENT}, {headers.LABEL}, or {SKIP} to skip it."
            )
    return declared, str(Path(match[2]).expanduser())


def _files_by_language(argument: str, languages: Sequence[str]) -> dict[str, Path]:
    """Split LANG=FILE,LANG=FILE, whose paths may hold commas. Return nothing for any other kind of argument."""
    any_language = "|".join(map(re.escape, languages))
    before, *codes_and_paths = re.split(f"(?:^|,)({any_language})=", argument)
    files = dict(zip(codes_and_paths[::2], codes_and_paths[1::2], strict=True))
    if before or len(files) < 2 or Path(argument).exists():
        return {}
    return {code: Path(files[code]).expanduser() for code in languages if code in files}


def aligned_file(prefix: str, language: str) -> Path | None:
    """Return the file of a language among line-aligned files with a shared prefix, or None if there is none."""
    for ending in _ALIGNED_ENDINGS:
        path = Path(f"{prefix}.{language}{ending}")
        if path.is_file():
            return path
    return None


def side_file_prefix(path: Path) -> Path:
    """Return the prefix of a file's side files: its path without its extension, and without .gz."""
    return Path(str(path).removesuffix(".gz")).with_suffix("")


def _aligned(name: str, files: dict[str, Path], options: ReadingOptions) -> CorpusSource:
    """Open a file for each language as one source."""
    source = CorpusSource(name, list(files.values()), options)
    source.languages = tuple(files)
    sides = [source.usable_tables(path, [language], declared=None, least=1)[0] for language, path in files.items()]
    source.entries = joined(name, sides, source.languages, source.notes)
    return source


def _beside(entries: Iterator[CorpusEntry], path: Path, field: str, source: CorpusSource) -> Iterator[CorpusEntry]:
    """Fill a field of each entry from a side file, which must have a filled line for each row of data."""
    values = (line.strip() for line in read_lines(path, source.options.encoding) if line.strip())
    rows = lines = 0
    for entry in entries:
        if entry.fault != HEADER:
            rows += 1
            value = next(values, "")
            if value:
                lines += 1
            entry = entry._replace(**{field: value})  # type: ignore[arg-type]
        yield entry
    lines += sum(1 for _ in values)
    if lines != rows:
        raise UserError(f"{path} has {lines:,} lines but {source.name} has {rows:,} rows. Give one for each row.")


def _in_documents(entries: Iterator[CorpusEntry]) -> Iterator[CorpusEntry]:
    """Number the documents of text that has no document ids. A blank line ends a document, and is not yielded."""
    blank_lines = 0
    for entry in entries:
        if entry.document:
            yield entry
        elif headers.filled(entry.texts):
            yield entry._replace(document=str(blank_lines))
        else:
            blank_lines += 1
