"""Reads gettext's PO catalogues."""

import re
from collections import Counter
from collections.abc import Iterator

from ..text.scripts import HAN, main_script
from .plain_text import TextFile
from .po_syntax import PoEntry, entries_of
from .table import Record, Table
from .text_format import TextFormat, TextInput

_FIRST_MESSAGE = re.compile(r'(?:[ \t]*(?:#.*)?\n)*(?:msgctxt|msgid) "')  # after any blank lines and comments
_OTHER_LINE_ENDS = re.compile("[\x0b\x0c\x1c-\x1e\x85\u2028\u2029]")


def _is_po(text: TextInput) -> bool:
    return text.extension in (".po", ".pot") or _FIRST_MESSAGE.match(text.head) is not None


PO = TextFormat(
    recognises=_is_po,
    read=lambda text: Table.of_records(text.file.name, _records(text.file, text.notes), is_catalogue=True),
)


def _records(file: TextFile, notes: Counter[str]) -> Iterator[Record]:
    """Yield a record for each finished message and plural form, and count the others in `notes`."""
    text = _OTHER_LINE_ENDS.sub(" ", "".join(file.chunks()))
    entries = entries_of(text, file.name)
    header = next((entry for entry in entries if entry.is_header), PoEntry())
    target_column = f"target {header.settings.get('Language', '')}".lower()
    for entry in entries:
        if entry.is_header:
            continue
        if "msgid" not in entry.fields or "fuzzy" in entry.flags:
            notes["fuzzy or obsolete messages, not read"] += 1
            continue
        forms = {"": (entry.fields["msgid"], entry.translations[0])}
        if "msgid_plural" in entry.fields:
            forms = _plural_forms(entry)
            if unread := len(entry.translations) - len(forms):
                notes["plural forms with no counterpart, not read"] += unread
        for form, (source, translation) in forms.items():
            key = f"{entry.fields.get('msgctxt')} {entry.fields['msgid']}\0{form}"
            yield Record(entry.line, {"source": source, target_column: translation}, key=key)


def _plural_forms(entry: PoEntry) -> dict[str, tuple[str, str]]:
    """Pair the plural with its translation, and the singular with its own if both languages have a singular."""
    one, many = entry.fields["msgid"], entry.fields["msgid_plural"]
    singular, plural = entry.translations[0], entry.translations[-1]
    if not plural and main_script(singular) == HAN:  # Chinese has one form, whatever the template says
        plural = singular
    forms = {"": (one, singular)} if singular != plural and one != many else {}
    return forms | {"plural": (many or one, plural)}
