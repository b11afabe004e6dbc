"""Users' files as rows of sentences."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ..errors import UserError
from ..files import read_lines
from ..text.languages import parse_languages
from ..text.pipeline import trim

_LABELLED = re.compile(r"([A-Za-z0-9_,-]+)=(.+)", re.DOTALL)


@dataclass(frozen=True)
class Source:
    """One file with a column for each language, or one file for each language."""

    name: str
    languages: tuple[str, ...]
    paths: tuple[Path, ...]

    def rows(self) -> Iterator[list[str]]:
        """Yield a cell for each language, line by line. A blank line gives blank cells."""
        if len(self.paths) < len(self.languages):
            return self._table_rows()
        return self._aligned_rows()

    def _table_rows(self) -> Iterator[list[str]]:
        width = len(self.languages)
        for number, line in enumerate(read_lines(self.paths[0]), 1):
            cells = line.split("\t") if trim(line) else [""] * width
            if len(cells) < width or any(map(trim, cells[width:])):
                raise UserError(
                    f"{self.name}, line {number}: expected {width} tab-separated columns "
                    f"({', '.join(self.languages)}) but found {len(cells)}. "
                    "Put one tab between columns, and none inside a sentence."
                )
            yield cells[:width]

    def _aligned_rows(self) -> Iterator[list[str]]:
        for cells in itertools.zip_longest(*map(read_lines, self.paths)):
            if None in cells:
                counts = [f"{path} has {sum(1 for _ in read_lines(path)):,} lines" for path in self.paths]
                raise UserError(
                    f"{' but '.join(counts)}. Line-aligned files need one translation on each line; "
                    "find where they part and mend it."
                )
            yield list(cells)


def parallel_source(argument: str, languages: list[str]) -> Source:
    """Read FILE or PREFIX, either of which may follow the names of its languages: mn,en=FILE."""
    named, name = _split_label(argument, languages)
    if named is not None and len(named) < 2:
        raise UserError(f"{argument}: pairs need two languages, as in mn,zh=FILE. Use --mono for one.")
    if len(languages) < 2:
        raise UserError(f"{argument}: pairs need two languages, but --langs has one. Add the other.")
    if Path(name).is_file():
        return Source(name, tuple(named or languages[: _table_width(name, len(languages))]), (Path(name),))
    wanted = {language: Path(f"{name}.{language}") for language in named or languages}
    found = {language: path for language, path in wanted.items() if path.is_file()}
    if len(found) < (len(named) if named else 2):
        missing = " or ".join(str(path) for language, path in wanted.items() if language not in found)
        raise UserError(
            f"{name}: there is no such file, and no {missing}. "
            "Give a TSV file, or the shared prefix of line-aligned files."
        )
    return Source(name, tuple(found), tuple(found.values()))


def monolingual_source(argument: str, languages: list[str]) -> Source:
    """Read LANGUAGE=FILE."""
    named, name = _split_label(argument, languages)
    if named is None or len(named) != 1:
        raise UserError(f"--mono {argument}: name the file's one language, as in --mono {languages[0]}={name}")
    return Source(name, tuple(named), (Path(name),))


def _split_label(argument: str, languages: list[str]) -> tuple[list[str] | None, str]:
    match = _LABELLED.fullmatch(argument)
    if match is None or Path(argument).exists():
        return None, argument
    named = parse_languages(match[1])
    for language in named:
        if language not in languages:
            raise UserError(f"{argument}: {language} is not in --langs {','.join(languages)}. Add it there.")
    return named, str(Path(match[2]).expanduser())


def _table_width(path: str, most: int) -> int:
    first = next((line for line in read_lines(path) if trim(line)), "")
    return max(2, min(most, first.count("\t") + 1))
