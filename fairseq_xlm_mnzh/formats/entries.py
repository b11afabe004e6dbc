"""A table's rows as sentences in known languages."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import UserError
from ..text.scripts import main_script, scripts_of
from . import headers, limits
from .columns import Columns, NoColumnsError
from .table import FURTHER, Row, Table

SAMPLE_ROWS = 1000
HEADER, MISSING_COLUMN, EXTRA_COLUMN = "header or title", "too few columns", "too many columns"


class Entry(NamedTuple):
    origin: str
    line: int
    texts: list[str]
    document: str = ""
    label: str = ""
    key: str = ""
    fault: str = ""  # why the row cannot be used


class Entries:
    """The rows of one table. `declared` is the user's list of its columns, and `least` how many languages it needs."""

    def __init__(
        self, table: Table, languages: Sequence[str], declared: Sequence[str] | None, least: int, notes: Counter[str]
    ) -> None:
        self.table = table
        self._notes = notes
        self._rows = table.rows if table.is_plain_text else self._without_blank_rows()
        self._sample = self._take_sample()
        self._leading, names = self._leading_rows(languages)
        data = [row for row in self._sample[self._leading :] if headers.filled(row.cells)]
        if not data:
            raise NoColumnsError(f"{table.name} has no text. Check the file, or leave it out.")
        columns = Columns(table.name, data, names, languages)
        self._columns = columns.declared(declared, languages) if declared else columns.choose(languages, least)
        self.languages = tuple(self._columns)
        self._document, self._label = (
            declared.index(role) if declared and role in declared else columns.named(role)
            for role in (headers.DOCUMENT, headers.LABEL)
        )
        self._width = max(len(names), len(declared or ()), Counter(len(row.cells) for row in data).most_common(1)[0][0])
        self._scripts = {script for language in self.languages for script in scripts_of(language)}
        self.further_references = [index for index, name in enumerate(names) if FURTHER in name[1:]]

    def __iter__(self) -> Iterator[Entry]:
        name, indices = self.table.name, list(self._columns.values())
        last = max(indices)
        for row in self._sample[: self._leading]:
            yield Entry(name, row.line, row.cells, fault=HEADER)
        for line, cells, document, key in itertools.chain(self._sample[self._leading :], self._rows):
            if len(cells) <= last and self.table.columns is None:
                yield Entry(name, line, cells, fault=MISSING_COLUMN)
            elif len(cells) > self._width and self._has_spilled(cells):
                yield Entry(name, line, cells, fault=EXTRA_COLUMN)
            else:
                texts = [_cell(cells, index) for index in indices]
                if max(map(len, texts)) > limits.LONGEST_LINE:
                    raise limits.too_long(name, line)
                yield Entry(name, line, texts, _cell(cells, self._document) or document, _cell(cells, self._label), key)

    def _has_spilled(self, cells: list[str]) -> bool:
        """Whether a separator inside a sentence has pushed text past the last column."""
        beyond = headers.filled(cells[self._width :]) if self.table.columns is None else []
        takes_any = not self._scripts or self._label == self._width - 1  # a label has no script to tell it by
        return any(takes_any or main_script(cell) in self._scripts for cell in beyond)

    def _without_blank_rows(self) -> Iterator[Row]:
        for row in self.table.rows:
            if headers.filled(row.cells):
                yield row
            else:
                self._notes["blank rows"] += 1

    def _take_sample(self) -> list[Row]:
        sample, with_text = [], 0
        for row in self._rows:
            sample.append(row)
            with_text += bool(headers.filled(row.cells))
            if with_text == SAMPLE_ROWS:
                break
        return sample

    def _leading_rows(self, languages: Sequence[str]) -> tuple[int, list[str]]:
        """How many rows come before the data, and the names of the columns."""
        if self.table.columns is not None or self.table.is_plain_text:
            return 0, list(self.table.columns or ())
        one_column = all(len(row.cells) == 1 for row in self._sample)
        header = headers.find_header(self._sample, languages, one_column)
        if header is not None:
            return header + 1, [cell.strip().replace(FURTHER, "") for cell in self._sample[header].cells]
        return 0 if one_column else headers.count_titles(self._sample, languages), []


def _cell(cells: list[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""


def refuse_fault(entry: Entry) -> None:
    """For files of which no row may be lost."""
    if entry.fault in (MISSING_COLUMN, EXTRA_COLUMN):
        raise UserError(
            f"{entry.origin}, line {entry.line}: this row has {entry.fault} ({len(entry.texts)}). "
            "Put one separator between columns, and none inside a sentence."
        )
