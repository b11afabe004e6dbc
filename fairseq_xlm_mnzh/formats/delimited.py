"""TSV, CSV and plain lines."""

import csv
import itertools
import re
from collections import Counter
from collections.abc import Iterator

from ..errors import UserError
from . import limits
from .plain_text import TextFile
from .table import Row, Table

_SAMPLE_LINES = 500
_MOST_LINES_IN_CELL = 100
_BARS = " ||| "
_QUOTED = r'"[^"\t]*(?:""[^"\t]*)*"'
_QUOTED_ROW = re.compile(rf'(?:{_QUOTED}|[^"\t\n]*)(?:\t(?:{_QUOTED}|[^"\t\n]*))*')


def plain_table(file: TextFile) -> Table:
    return Table(file.name, (Row(number, [line]) for number, line in enumerate(file.lines(), 1)), is_plain_text=True)


def delimited_table(file: TextFile, extension: str) -> Table:
    sample = [line for line in itertools.islice(file.lines(), _SAMPLE_LINES) if line.strip()]
    stated = re.fullmatch("sep=(.)", sample[0]) if sample else None
    delimiter = stated[1] if stated else _delimiter(sample, extension)
    rows: Iterator[Row]
    if delimiter == _BARS or (delimiter == "\t" and not _is_quoted(file)):
        rows = (Row(number, line.split(delimiter)) for number, line in enumerate(file.lines(), 1))
    else:
        rows = _quoted_rows(file, delimiter)
    return Table(file.name, itertools.islice(rows, 1 if stated else 0, None))


def _delimiter(sample: list[str], extension: str) -> str:
    """The one that gives most rows the same number of columns. Sentences hold commas, but seldom tabs."""

    def regularity(delimiter: str) -> float:
        try:
            widths = Counter(map(len, csv.reader(sample, delimiter=delimiter)))
        except csv.Error:
            return 0
        return max((count for width, count in widths.items() if width > 1), default=0) / widths.total()

    for delimiter in ("\t", _BARS):
        if 2 * sum(delimiter in line for line in sample) >= len(sample):
            return delimiter
    best = max(";|,", key=regularity)
    return best if regularity(best) > 0.5 else "," if extension == ".csv" else "\t"


def _is_quoted(file: TextFile) -> bool:
    """Whether a spreadsheet wrote this TSV file. In any other, quotation marks are part of the text."""
    is_certain, is_all_quoted, row = False, True, ""
    for line in file.lines():
        if not row and '"' not in line:
            is_all_quoted &= not line.strip()
            continue
        row = f"{row}\n{line}" if row else line
        if row.count('"') % 2 and row.count("\n") < _MOST_LINES_IN_CELL:
            continue
        if not _QUOTED_ROW.fullmatch(row):
            return False
        cells = [cell for cell in row.split("\t") if cell]
        is_certain |= "\n" in row or any('""' in cell[1:-1] for cell in cells)
        is_all_quoted &= all(cell.startswith('"') or cell.isdigit() for cell in cells)
        row = ""
    return not row and (is_certain or is_all_quoted)


def _quoted_rows(file: TextFile, delimiter: str) -> Iterator[Row]:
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
