"""Reads JSON Lines, and JSON files that are one list of rows."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ..errors import UserError
from .plain_text import TextFile
from .table import Record, Table
from .text_format import TextFormat, TextInput

_EXTENSIONS = (".jsonl", ".ndjson", ".json")
_FIRST_ROW = re.compile(
    r'\s*(?:\[\s*)?\{\s*"[^"\n]*"\s*:'  # an object, as in {"mn": or [{"mn":
    r'|\s*(?:\[\s*)?\[\s*"[^\n]*"\s*,\s*"'  # a list of strings, as in ["a", " or [["a", "
)
_LIST_OF_ROWS = re.compile(r"\s*\[\s*[\[{]")
_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_TAB_WINDOW = 1000  # a tab among this many first characters shows a TSV file whose text merely looks like JSON
_MOST_DEPTH = 5  # values that are nested more deeply are not read


def _is_json(text: TextInput) -> bool:
    if text.extension in _EXTENSIONS:
        return True
    return _FIRST_ROW.match(text.head) is not None and "\t" not in text.head[:_TAB_WINDOW]


JSON_LINES = TextFormat(
    recognises=_is_json, read=lambda text: Table.of_records(text.file.name, _records(text.file, text.head))
)


def _records(file: TextFile, head: str) -> Iterator[Record]:
    """Yield a record for each line of a file or, if its `head` shows it to be one list of rows, for each item."""
    for number, value in _numbered_rows(file, head):
        fields = dict(_flattened(value, ""))
        if any(_LONE_SURROGATE.search(text) for text in fields.values()):
            raise UserError(f"{file.name}, line {number}: a \\u escape is half of a character. Mend or delete it.")
        yield Record(number, fields)


def _numbered_rows(file: TextFile, head: str) -> Iterator[tuple[int, Any]]:
    if _LIST_OF_ROWS.match(head):
        yield from enumerate(_parsed("".join(file.chunks()), file.name, line=1), 1)
        return
    for number, line in enumerate(file.lines(), 1):
        if line.strip():
            yield number, _parsed(line, file.name, line=number)


def _parsed(text: str, name: str, line: int) -> Any:
    try:
        return json.loads(text, strict=False)
    except (ValueError, RecursionError) as error:
        line += getattr(error, "lineno", 1) - 1
        cause = getattr(error, "msg", "too deep or too large")
        raise UserError(
            f"{name}, line {line}: this is not JSON ({cause}). Put one whole record on each line."
        ) from None


def _flattened(value: Any, name: str, depth: int = 0) -> Iterator[tuple[str, str]]:
    """Yield the texts inside a value under dotted names, such as translation.mn. A list's items count from 1."""
    if not isinstance(value, dict | list):
        yield name or "text", "" if value is None else str(value)
    elif depth < _MOST_DEPTH:
        items = value.items() if isinstance(value, dict) else enumerate(value, 1)
        for key, item in items:
            inner_name = f"{name}.{key}" if name else str(key)
            yield from _flattened(item, inner_name, depth + 1)
