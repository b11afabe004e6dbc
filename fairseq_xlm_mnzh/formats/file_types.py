"""Tells a file's format, by its content where that is plain and otherwise by its name, and has it read.

To add a format, write a module that defines a `TextFormat`, as `po` does, and add that to `FORMATS`.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import UserError
from . import delimited, json_lines, markup, po, po_syntax, segs, spreadsheet, tmx, xliff
from .plain_text import TextFile, byte_chunks
from .table import Table
from .text_format import TextFormat, TextInput

_DECLARATION_BYTES = 4000  # a file names its encoding within so many

# The first format that recognises a file reads it.
FORMATS: list[TextFormat] = [
    tmx.TMX,
    xliff.XLIFF,
    segs.SEGS,
    markup.OTHER_XML,  # refuses any XML that is left, so a format that is XML goes above it
    po.PO,
    json_lines.JSON_LINES,
    delimited.PLAIN_LINES,  # these two take any file that is left, so every other format goes above them
    delimited.DELIMITED,
]


def read_tables(
    path: Path, encoding: str | None, one_language: bool, notes: Counter[str], languages: Sequence[str] = ()
) -> Iterator[Table]:
    """Read a file of any format as tables: one for each sheet of a workbook, and one for any other file.

    Args:
        path: The file, which may be gzipped.
        encoding: The value of --encoding, or None to have it guessed.
        one_language: Whether the caller wants the text of one language. Lines are then not split into columns.
        notes: Counts, by description, whatever is left unread or is otherwise worth a line in the report.
        languages: The codes that the user asked for, which help to name the columns of XML formats.
    """
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a folder or a pipe. Give a file.")
    if spreadsheet.is_workbook(path, next(byte_chunks(path), b"")):
        return spreadsheet.sheet_tables(path)

    file = open_text(path, encoding)
    if not file.encoding.startswith("utf"):
        notes[f"file read as {file.encoding}"] += 1
    text = TextInput(file, notes, languages, one_language)
    if markup.is_xml(text):
        markup.check_entities(file.name, text.head)
    text_format = next(candidate for candidate in FORMATS if candidate.recognises(text))
    return iter([text_format.read(text)])


def open_text(path: Path, encoding: str | None, declared: str | None = None) -> TextFile:
    """Open a file that may be XML or PO, which name their encodings. `declared` is the one that HTML names."""
    head = next(byte_chunks(path), b"")[:_DECLARATION_BYTES]
    return TextFile(path, encoding, declared or markup.declared_encoding(head) or po_syntax.declared_encoding(head))
