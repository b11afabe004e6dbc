"""Writes dropped.tsv, which lists every row that was left out, in a form that a spreadsheet shows as text."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from .staged_corpus import StagedCorpus

HEADER_LINE = "file\tline\treason\ttext\n"
MARK = "'"  # a spreadsheet takes a cell that starts with this for text
# This finds text that a spreadsheet would not show as it is.
_NOT_PLAIN = re.compile(
    r"""\A\s*[-=+@＝＋－＠"']"""  # it starts like a formula or a quotation
    r"|\A[\s($.]*[0-9][-+0-9\s.,:/%)eE]*\Z"  # it is like a number or a date
    r"|[\t\n\r]"  # it would end the cell
)
_ESCAPES = str.maketrans({"\\": "\\\\", "\t": "\\t", "\n": "\\n", "\r": "\\r"})
_UNESCAPED = {"\\": "\\", "t": "\t", "n": "\n", "r": "\r"}


def as_cell(text: str) -> str:
    """Return plain text as it is, and any other with an apostrophe in front and with backslash escapes."""
    return MARK + text.translate(_ESCAPES) if _NOT_PLAIN.search(text) else text


def from_cell(cell: str) -> str:
    """Return the text from which `as_cell` made a cell."""
    if not cell.startswith(MARK):
        return cell
    return re.sub(r"\\([\\tnr])", lambda escape: _UNESCAPED[escape[1]], cell.removeprefix(MARK))


def write_dropped(path: Path, corpora: Sequence[StagedCorpus]) -> None:
    """Write a line for each dropped row, with its file, its line and the reason."""
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.write(HEADER_LINE)
        for corpus in corpora:
            is_dropped = corpus.reasons > 0
            for row, texts in zip(np.flatnonzero(is_dropped).tolist(), corpus.originals(is_dropped), strict=True):
                origin = [as_cell(corpus.origin(row)), str(corpus.line_numbers[row]), corpus.reason(row)]
                file.write("\t".join([*origin, *map(as_cell, texts)]) + "\n")
