"""Reads TSV, CSV and files of plain lines."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from ..errors import UserError
from . import limits
from .plain_text import TextFile
from .table import Row, Table
from .text_format import TextFormat

_SAMPLE_LINES = 500
_MOST_LINES_IN_CELL = 100
_BARS = " ||| "  # the separator of fast_align and Moses
_QUOTED_CELL = r'"[^"\t]*(?:""[^"\t]*)*"'  # a quotation mark inside it is doubled
_SPREADSHEET_CELL = rf'(?:{_QUOTED_CELL}|[^"\t\n]*)'
_SPREADSHEET_ROW = re.compile(rf"{_SPREADSHEET_CELL}(?:\t{_SPREADSHEET_CELL})*")

PLAIN_LINES = TextFormat(
    recognises=lambda text: text.one_language and text.extension not in (".tsv", ".csv"),
    read=lambda text: _plain_table(text.file),
)
DELIMITED = TextFormat(recognises=lambda text: True, read=lambda text: _delimited_table(text.file, text.extension))


def _plain_table(file: TextFile) -> Table:
    """Read a file as one column, with a row for each line."""
    rows = (Row(number, [line]) for number, line in enumerate(file.lines(), 1))
    return Table(file.name, rows, is_plain_text=True)


def _delimited_table(file: TextFile, extension: str) -> Table:
    """Read a file whose columns have a separator. The `extension` chooses it only where the content does not."""
    sample = [line for line in itertools.islice(file.lines(), _SAMPLE_LINES) if line.strip()]
    stated = re.fullmatch("sep=(.)", sample[0]) if sample else None  # Excel's way to name the separator
    delimiter = stated[1] if stated else _delimiter(sample, extension)
    rows: Iterator[Row]
    if delimiter == _BARS or (delimiter == "\t" and not _is_quoted(file)):
        rows = (Row(number, line.split(delimiter)) for number, line in enumerate(file.lines(), 1))
    else:
        rows = _quoted_rows(file, delimiter)
    if stated:
        rows = itertools.islice(rows, 1, None)
    return Table(file.name, rows)


def _delimiter(sample: list[str], extension: str) -> str:
    """Choose the separator of a sample of lines."""
    for delimiter in ("\t", _BARS):  # sentences seldom hold these, so it is enough that half of the lines do
        if sum(delimiter in line for line in sample) >= len(sample) / 2:
            return delimiter
    best = max(";|,", key=lambda delimiter: _regularity(sample, delimiter))
    if _regularity(sample, best) > 0.5:
        return best
    return "," if extension == ".csv" else "\t"


def _regularity(sample: list[str], delimiter: str) -> float:
    """Return the largest share of rows that a separator splits into the same number of columns, above one."""
    try:
        widths = Counter(map(len, csv.reader(sample, delimiter=delimiter)))
    except csv.Error:
        return 0
    return max((count for width, count in widths.items() if width > 1), default=0) / widths.total()


def _is_quoted(file: TextFile) -> bool:
    """Return whether a spreadsheet wrote this TSV file. In any other, quotation marks are part of the text.

    Every row must follow a spreadsheet's rules for quoting. Since ordinary text may do so by chance, the file must
    also quote all of its text, or have a cell that needs the quotes: one with a line break or a doubled mark.
    """
    needs_quotes = False
    is_all_quoted = True
    row = ""
    for line in file.lines():
        if not row and '"' not in line:
            if line.strip():
                is_all_quoted = False
            continue
        row = f"{row}\n{line}" if row else line
        is_inside_cell = row.count('"') % 2 == 1
        if is_inside_cell and row.count("\n") < _MOST_LINES_IN_CELL:
            continue
        if not _SPREADSHEET_ROW.fullmatch(row):
            return False
        cells = [cell for cell in row.split("\t") if cell]
        if "\n" in row or any('""' in cell[1:-1] for cell in cells):
            needs_quotes = True
        if not all(cell.startswith('"') or cell.isdigit() for cell in cells):
            is_all_quoted = False
        row = ""
    if row:  # the last cell never closes
        return False
    return needs_quotes or is_all_quoted


def _quoted_rows(file: TextFile, delimiter: str) -> Iterator[Row]:
    """Yield rows by the rules of CSV, under which a quoted cell may span lines."""
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_LINE))
    lines = (line.replace("\r", " ").replace("\0", "") + "\n" for line in file.lines())
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=delimiter != "\t", strict=True)
    start = 1
    try:
        for cells in reader:
            yield Row(start, cells)
            start = reader.line_num + 1
    except csv.Error:
        raise UserError(
            f"{file.name}, line {start}: a quotation mark opens a cell and does not close it. "
            "Double the marks inside a quoted cell, or save the file with tabs between columns."
        ) from None
