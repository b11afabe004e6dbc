"""dropped.tsv: every row that was left out, in a form that a spreadsheet shows as text."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .spool import Spool

HEADER_LINE = "file\tline\treason\ttext\n"
MARK = "'"
# A spreadsheet would read these as a formula, a quotation, a number or a date, or would end the cell in them.
_NOT_PLAIN = re.compile(r"""\A\s*[-=+@＝＋－＠"']|\A[\s($.]*[0-9][-+0-9\s.,:/%)eE]*\Z|[\t\n\r]""")
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_UNESCAPED = {"\\": "\\", "t": "\t", "n": "\n", "r": "\r"}


def as_cell(text: str) -> str:
    """The text itself or, if it is not plain, an apostrophe and the text with backslash escapes."""
    return MARK + text.translate(_ESCAPES) if _NOT_PLAIN.search(text) else text


def from_cell(cell: str) -> str:
    """Undo `as_cell`."""
    if not cell.startswith(MARK):
        return cell
    return re.sub(r"\\([\\tnr])", lambda escape: _UNESCAPED[escape[1]], cell.removeprefix(MARK))


def write_dropped(path: Path, spools: Sequence[Spool]) -> None:
    """Write a line for each dropped row, with its file, its line and the reason."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(HEADER_LINE)
        for spool in spools:
            rows = np.flatnonzero(spool.reasons).tolist()
            for row, texts in zip(rows, spool.originals(spool.reasons > 0), strict=True):
                place = [as_cell(spool.origin(row)), str(spool.line_numbers[row]), spool.reason(row)]
                file.write("\t".join([*place, *map(as_cell, texts)]) + "\n")
