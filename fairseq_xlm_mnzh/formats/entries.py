"""Turns the rows of a table into entries: sentences in known languages, with their document and label."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ..errors import UserError
from ..text.scripts import main_script, scripts_of
from . import headers, limits
from .columns import Columns, NoColumnsError
from .table import FURTHER, Row, Table, is_further_reference

SAMPLE_ROWS = 1000  # so many rows with text decide what the columns hold
# The faults that an entry can have.
HEADER, MISSING_COLUMN, EXTRA_COLUMN = "header or title", "too few columns", "too many columns"


class CorpusEntry(NamedTuple):
    """One row of a user's file, as it was typed."""

    origin: str  # the name of the file or sheet
    line: int
    texts: list[str]  # a sentence for each language or, if the row has a fault, all of its cells
    document: str = ""
    label: str = ""
    key: str = ""  # as in `Row`
    fault: str = ""  # why the row cannot be used, if it cannot


class Entries:
    """The entries of one table, which can be iterated once. Creating this reads a sample and chooses the columns.

    Args:
        table: The table.
        languages: The codes to look for. The attribute of this name has those that were found.
        declared: The user's own list of the table's columns, if there is one.
        least: How many of the languages the table must have.
        notes: Counts the blank rows, which are skipped.
    """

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
        if declared:
            self._columns = columns.declared(declared, languages)
        else:
            self._columns = columns.choose(languages, least)
        self.languages = tuple(self._columns)
        self._document = _column_with_role(headers.DOCUMENT, declared, columns)
        self._label = _column_with_role(headers.LABEL, declared, columns)
        self._width = max(len(names), len(declared or ()), usual_width(data))
        self._scripts = {script for language in self.languages for script in scripts_of(language)}
        self.further_references = [index for index, name in enumerate(names) if is_further_reference(name)]

    def __iter__(self) -> Iterator[CorpusEntry]:
        name, indices = self.table.name, list(self._columns.values())
        last = max(indices)
        for row in self._sample[: self._leading]:
            yield CorpusEntry(name, row.line, row.cells, fault=HEADER)
        for line, cells, document, key in itertools.chain(self._sample[self._leading :], self._rows):
            if len(cells) <= last and self.table.columns is None:
                yield CorpusEntry(name, line, cells, fault=MISSING_COLUMN)
            elif len(cells) > self._width and self._has_spilled(cells):
                yield CorpusEntry(name, line, cells, fault=EXTRA_COLUMN)
            else:
                texts = [_cell(cells, index) for index in indices]
                if max(map(len, texts)) > limits.LONGEST_LINE:
                    raise limits.too_long(name, line)
                yield CorpusEntry(
                    name, line, texts, _cell(cells, self._document) or document, _cell(cells, self._label), key
                )

    def _has_spilled(self, cells: list[str]) -> bool:
        """Return whether a separator inside a sentence has pushed text past the last column."""
        if self.table.columns is not None:  # such a format has no separators
            return False
        beyond = headers.filled(cells[self._width :])
        ends_with_label = self._label == self._width - 1
        if ends_with_label or not self._scripts:  # no script tells spilled text from a note
            return bool(beyond)
        return any(main_script(cell) in self._scripts for cell in beyond)

    def _without_blank_rows(self) -> Iterator[Row]:
        for row in self.table.rows:
            if headers.filled(row.cells):
                yield row
            else:
                self._notes["blank rows"] += 1

    def _take_sample(self) -> list[Row]:
        sample = []
        rows_with_text = 0
        for row in self._rows:
            sample.append(row)
            if headers.filled(row.cells):
                rows_with_text += 1
            if rows_with_text == SAMPLE_ROWS:
                break
        return sample

    def _leading_rows(self, languages: Sequence[str]) -> tuple[int, list[str]]:
        """Return how many rows come before the data, and the names of the columns."""
        if self.table.columns is not None or self.table.is_plain_text:
            return 0, list(self.table.columns or ())
        one_column = all(len(row.cells) == 1 for row in self._sample)
        header = headers.find_header(self._sample, languages, one_column)
        if header is not None:
            return header + 1, [cell.strip().replace(FURTHER, "") for cell in self._sample[header].cells]
        if one_column:
            return 0, []
        return headers.count_titles(self._sample, languages), []


def usual_width(rows: Sequence[Row]) -> int:
    """Return the commonest number of cells in a row."""
    width, _ = Counter(len(row.cells) for row in rows).most_common(1)[0]
    return width


def _column_with_role(role: str, declared: Sequence[str] | None, columns: Columns) -> int | None:
    if declared and role in declared:
        return declared.index(role)
    return columns.named(role)


def _cell(cells: list[str], index: int | None) -> str:
    return cells[index] if index is not None and index < len(cells) else ""


def refuse_fault(entry: CorpusEntry) -> None:
    """Refuse a row with too few or too many columns. This is for files from which no row may be dropped."""
    if entry.fault in (MISSING_COLUMN, EXTRA_COLUMN):
        raise UserError(
            f"{entry.origin}, line {entry.line}: this row has {entry.fault} ({len(entry.texts)}). "
            "Put one separator between columns, and none inside a sentence."
        )
