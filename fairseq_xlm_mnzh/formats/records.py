"""JSON Lines and gettext's PO."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..errors import UserError
from ..text.scripts import HAN, main_script
from .plain_text import TextFile
from .table import Record

_LONE_SURROGATE = re.compile("[\ud800-\udfff]")
_OTHER_LINE_ENDS = re.compile("[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")


def json_records(file: TextFile, head: str) -> Iterator[Record]:
    """A value on each line or, if the file is one list of rows, each of its items."""
    if re.match(r"\s*\[\s*[\[{]", head):
        values = enumerate(_parsed("".join(file.chunks()), file.name, 1), 1)
    else:
        values = ((n, _parsed(line, file.name, n)) for n, line in enumerate(file.lines(), 1) if line.strip())  # type: ignore[assignment]
    for number, value in values:
        fields = dict(_flattened(value, ""))
        if any(_LONE_SURROGATE.search(text) for text in fields.values()):
            raise UserError(f"{file.name}, line {number}: a \\u escape is half of a character. Mend or delete it.")
        yield Record(number, fields)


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
    if isinstance(value, dict | list):
        for key, item in (value.items() if isinstance(value, dict) else enumerate(value, 1)) if depth < 5 else ():
            yield from _flattened(item, f"{name}.{key}" if name else str(key), depth + 1)
    else:
        yield name or "text", "" if value is None else str(value)


def po_records(file: TextFile, notes: Counter[str]) -> Iterator[Record]:
    import polib

    # polib ends a line at any Unicode line separator, and takes a one-line text for a path.
    content = _OTHER_LINE_ENDS.sub(" ", "".join(file.chunks())) + "\n\n"
    try:
        catalogue = polib.pofile(content, encoding="utf-8")
    except (OSError, ValueError, IndexError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise UserError(
            f"{file.name}, line {line[1] if line else 1}: this is not valid PO. Check it with msgfmt, and mend it."
        ) from None
    target = f"target {catalogue.metadata.get('Language', '')}".lower()
    for entry in catalogue:
        if entry.obsolete or entry.fuzzy:
            notes["fuzzy or obsolete messages, not read"] += 1
            continue
        forms = {"": (entry.msgid, entry.msgstr)}
        if entry.msgstr_plural:
            forms = _plural_forms(entry)
            if unread := len(entry.msgstr_plural) - len(forms):
                notes["plural forms with no counterpart, not read"] += unread
        for form, (source, translation) in forms.items():
            key = f"{entry.msgctxt} {entry.msgid}\0{form}"
            yield Record(entry.linenum or 1, {"source": source, target: translation}, key=key)


def _plural_forms(entry: Any) -> dict[str, tuple[str, str]]:
    """The plural with its translation, and the singular with its own if both languages have one."""
    forms = [text for _, text in sorted(entry.msgstr_plural.items())]
    singular, plural = forms[0], forms[-1]
    if not plural and main_script(singular) == HAN:  # Chinese has one form, whatever the template says
        plural = singular
    found = {"plural": (entry.msgid_plural or entry.msgid, plural)}
    if singular != plural and entry.msgid != entry.msgid_plural:
        return {"": (entry.msgid, singular), **found}
    return found
