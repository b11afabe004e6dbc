"""Reads translation memories in TMX."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from ..text.languages import is_mongolian
from ..text.scripts import CYRILLIC, TRADITIONAL, main_script, scripts_of
from .headers import language_column
from .inline import segment_text
from .markup import elements
from .plain_text import TextFile
from .table import Record, Table
from .text_format import TextFormat

_XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
# The types of <prop> that name a unit's document, such as x-document, docid and filename.
_DOCUMENT_PROPERTY = re.compile("(x-)?(doc(ument)?[-_]?(id|name)?|file(name)?)", re.IGNORECASE)


TMX = TextFormat(
    recognises=lambda text: text.root_tag == "tmx",
    read=lambda text: Table.of_records(text.file.name, _records(text.file, text.notes, text.languages)),
)


def _records(file: TextFile, notes: Counter[str], languages: Sequence[str]) -> Iterator[Record]:
    """Yield a record for each translation unit, with a field for each language.

    A unit that has Mongolian in both scripts gets a field for each script. `notes` counts what is left unread.
    """
    for unit in elements(file, "{*}tu"):
        fields: dict[str, str] = {}
        for variant in unit.iterfind("{*}tuv"):
            tag = variant.get(_XML_LANG) or variant.get("lang") or "text"
            column = language_column(tag, languages)
            text = segment_text(variant.find("{*}seg"), {}, notes)
            if column == "mn":
                column = _mongolian_column(text, fields, languages)
            if not fields.get(column, "").strip():
                fields[column] = text
            elif text.strip():
                notes["second translations into one language, not read"] += 1
        yield Record(unit.sourceline, fields, _document_id(unit))


def _document_id(unit: Any) -> str:
    for prop in unit.iterfind("{*}prop"):
        if _DOCUMENT_PROPERTY.fullmatch(prop.get("type", "")):
            return prop.text or ""
    return ""


def _mongolian_column(text: str, fields: dict[str, str], languages: Sequence[str]) -> str:
    """Name the column of a Mongolian segment by its script, since language tags seldom say which one is meant."""
    script = main_script(text)
    of_one_script = [code for code in languages if is_mongolian(code) and len(scripts_of(code)) == 1]
    for code in of_one_script:
        if script in scripts_of(code):
            return code.lower()
    if of_one_script and script not in (CYRILLIC, TRADITIONAL):
        return of_one_script[0].lower()
    earlier_script = main_script(fields.get("mn", ""))
    if {script, earlier_script} == {CYRILLIC, TRADITIONAL}:
        return "mn, other script"
    return "mn"
