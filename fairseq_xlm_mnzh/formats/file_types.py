"""Telling a file's format, by its content where that is plain and otherwise by its name."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..errors import UserError
from . import delimited, markup, records, segs, spreadsheet, xliff
from .plain_text import TextFile, byte_chunks
from .table import Table

_PROLOG = r"\s*(?:<\?[^<>]*>\s*|<!--(?:(?!-->).)*-->\s*|<!DOCTYPE[^\[>]*(?:\[(?:(?!\]\s*>).)*\]\s*)?>\s*)*"
_ROOT = re.compile(rf"{_PROLOG}<(?:\w+:)?([\w-]+)", re.DOTALL)
_SEG_ROOTS = {"srcset", "refset", "tstset", "mteval", "dataset", "doc", "seg"}
_PO = re.compile(r'(?:[ \t]*(?:#.*)?\n)*(?:msgctxt|msgid) "')
_JSON = re.compile(r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:|\s*(?:\[\s*)?\[\s*"[^\n]*"\s*,\s*"')
_XML_EXTENSIONS = (".xml", ".tmx", ".xlf", ".xliff", ".sdlxliff", ".sgm", ".sgml")


def read_tables(
    path: Path, encoding: str | None, one_language: bool, notes: Counter[str], languages: Sequence[str] = ()
) -> Iterator[Table]:
    """A table for each sheet of a workbook, and one for any other file. `notes` counts what is left unread."""
    if path.exists() and not path.is_file():
        raise UserError(f"{path} is a folder or a pipe. Give a file.")
    if spreadsheet.is_workbook(path, next(byte_chunks(path), b"")):
        return spreadsheet.sheet_tables(path)
    file = TextFile(path, encoding)
    if not file.encoding.startswith("utf"):
        notes[f"file read as {file.encoding}"] += 1
    return iter([_text_table(file, one_language, notes, languages)])


def is_seg_file(file: TextFile) -> bool:
    head = next(file.chunks())
    tag = _root_tag(head)
    has_seg = re.search(r"<seg\b", head, re.IGNORECASE) is not None
    return has_seg and tag != "tmx" and (tag in _SEG_ROOTS or head.lstrip().startswith("<?xml"))


def _root_tag(head: str) -> str:
    root = _ROOT.match(head)
    return root[1].lower() if root else ""


def _text_table(file: TextFile, one_language: bool, notes: Counter[str], languages: Sequence[str]) -> Table:
    extension = Path(file.name.lower().removesuffix(".gz")).suffix
    head = next(file.chunks())
    is_xml = extension in _XML_EXTENSIONS or head.lstrip().startswith(("<?xml", "<!DOCTYPE"))
    if is_xml:
        markup.check_entities(file.name, head)
    tag = _root_tag(head)
    if tag == "tmx":
        return Table.of_records(file.name, markup.tmx_records(file, notes, languages))
    if tag == "xliff":
        return Table.of_records(file.name, xliff.xliff_records(file, notes, languages, one_language), is_catalogue=True)
    if is_seg_file(file):
        return Table.of_records(file.name, segs.seg_records(file, notes, languages))
    if is_xml:
        raise UserError(f"{file.name} is not TMX, XLIFF, or XML with <seg> elements. Export it as one, or as TSV.")
    if extension in (".po", ".pot") or _PO.match(head):
        return Table.of_records(file.name, records.po_records(file, notes), is_catalogue=True)
    if extension in (".jsonl", ".ndjson", ".json") or (_JSON.match(head) and "\t" not in head[:1000]):
        return Table.of_records(file.name, records.json_records(file, head))
    if one_language and extension not in (".tsv", ".csv"):
        return delimited.plain_table(file)
    return delimited.delimited_table(file, extension)
