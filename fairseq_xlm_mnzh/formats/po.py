"""Reads gettext's PO catalogues."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from ..errors import UserError
from ..text.scripts import HAN, main_script
from .plain_text import TextFile
from .table import Record, Table
from .text_format import TextFormat, TextInput

_FIRST_MESSAGE = re.compile(r'(?:[ \t]*(?:#.*)?\n)*(?:msgctxt|msgid) "')  # after any blank lines and comments
_OTHER_LINE_ENDS = re.compile("[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")


def _is_po(text: TextInput) -> bool:
    return text.extension in (".po", ".pot") or _FIRST_MESSAGE.match(text.head) is not None


def _read(text: TextInput) -> Table:
    return Table.of_records(text.file.name, po_records(text.file, text.notes), is_catalogue=True)


PO = TextFormat(recognises=_is_po, read=_read)


def po_records(file: TextFile, notes: Counter[str]) -> Iterator[Record]:
    """Yield a record for each finished message and plural form, and count the others in `notes`."""
    catalogue = parsed_catalogue(_OTHER_LINE_ENDS.sub(" ", "".join(file.chunks())), file.name)
    target_column = f"target {catalogue.metadata.get('Language', '')}".lower()
    for entry in catalogue:
        if entry.obsolete or entry.fuzzy:
            notes["fuzzy or obsolete messages, not read"] += 1
            continue
        forms = {"": (entry.msgid, entry.msgstr)}
        if entry.msgstr_plural:
            forms = _plural_forms(entry)
            unread = len(entry.msgstr_plural) - len(forms)
            if unread:
                notes["plural forms with no counterpart, not read"] += unread
        for form, (source, translation) in forms.items():
            key = f"{entry.msgctxt} {entry.msgid}\0{form}"
            yield Record(entry.linenum or 1, {"source": source, target_column: translation}, key=key)


def parsed_catalogue(text: str, name: str) -> Any:
    """Return polib's catalogue of a text. It ends a line at any Unicode line separator, so the text must have none."""
    import polib

    content = text + "\n\n"  # polib takes a one-line text for a path
    try:
        return polib.pofile(content, encoding="utf-8")
    except (OSError, ValueError, IndexError) as error:
        line = re.search(r"line (\d+)", str(error))
        raise UserError(
            f"{name}, line {line[1] if line else 1}: this is not valid PO. Check it with msgfmt, and mend it."
        ) from None


def _plural_forms(entry: Any) -> dict[str, tuple[str, str]]:
    """Pair the plural with its translation, and the singular with its own if both languages have a singular."""
    translations = [text for _, text in sorted(entry.msgstr_plural.items())]
    singular, plural = translations[0], translations[-1]
    if not plural and main_script(singular) == HAN:  # Chinese has one form, whatever the template says
        plural = singular
    forms = {}
    if singular != plural and entry.msgid != entry.msgid_plural:
        forms[""] = (entry.msgid, singular)
    forms["plural"] = (entry.msgid_plural or entry.msgid, plural)
    return forms
