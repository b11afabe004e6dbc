"""PO catalogues. Messages that have no translation get one, marked fuzzy, so that gettext ignores it until reviewed."""

import re
from collections.abc import Iterator

from ..limits import UNLIMITED, Allowance
from ..po_syntax import PoEntry, entries_of, field_lines
from .document import Passage, Reason, Target
from .messages import Message
from .text_document import Replacement, TextDocument, spliced

_PLURAL_FORMS = {1: "nplurals=1; plural=0;", 2: "nplurals=2; plural=(n != 1);"}


class Catalogue(TextDocument):
    """The source is each message's msgid. One with any translation, even a fuzzy one, stays byte for byte."""

    def __init__(self, text: str, name: str, allowance: Allowance = UNLIMITED) -> None:
        super().__init__(text, name, allowance)
        entries = [entry for entry in entries_of(text, name) if entry.fields]
        self._header = next((entry for entry in entries if entry.is_header), PoEntry())
        self.declared_target = self._header.settings.get("Language", "")
        self._line_end = "\r\n" if "\r\n" in text else "\n"
        self._plurals = [entry for entry in entries if "msgid_plural" in entry.fields]
        self._new: list[tuple[PoEntry, list[tuple[Message, Passage]]]] = []
        for entry in entries:
            place, sources = f"line {entry.line}", [entry.fields.get(key) for key in ("msgid", "msgid_plural")]
            if entry.is_header:
                self.claim(entry.start, entry.end, reason=None)
            elif any(entry.translations):
                self.claim(entry.start, entry.end, reason=None)
                self.skip(place, Reason.TRANSLATED, entry.fields["msgid"])
            else:
                messages = [Message(source, entry.flags) for source in sources if source]
                self._new.append((entry, [(own, self.add(place, own.content, stands_alone=True)) for own in messages]))
                self.claim(entry.start, entry.end, [passage for _, passage in self._new[-1][1]])
        self.audit(self.regions())

    def written(self, target: Target) -> bytes:
        settings = self._settings(target)
        stated = re.search(r"nplurals\s*=\s*([1-9])", settings.get("Plural-Forms", ""))
        replacements = []
        if settings != self._header.settings:
            lines = field_lines("msgstr", "".join(f"{name}: {value}\n" for name, value in settings.items()))
            lines = lines if self._header.fields else ['msgid ""', *lines, "", ""]
            replacements.append((self._header.translations_start, self._header.end, self._line_end.join(lines)))
        for entry, messages in self._new:
            texts = [own.written(passage.translation, target) for own, passage in messages if passage.translation]
            if None in texts:
                self.skip(f"line {entry.line}", Reason.UNFIT, entry.fields["msgid"])
            elif texts:
                replacements += self._translated(entry, list(map(str, texts)), int(stated[1]) if stated else 1)
        return spliced(self.text, replacements).encode()

    def _settings(self, target: Target) -> dict[str, str]:
        """Return the header's values, with the encoding, the language and the plural forms of the translation."""
        settings = self._header.settings
        if "utf-8" not in settings.get("Content-Type", "").lower():
            settings["Content-Type"] = "text/plain; charset=UTF-8"
        settings["Language"] = settings.get("Language") or target.tag.replace("-", "_")
        if "INTEGER" in settings.get("Plural-Forms", "INTEGER" if self._plurals else ""):
            finished = [len(entry.translations) for entry in self._plurals if any(entry.translations)]
            settings["Plural-Forms"] = _PLURAL_FORMS[min(2, max(finished, default=1 if target.is_chinese else 2))]
        return settings

    def _translated(self, entry: PoEntry, texts: list[str], forms: int) -> Iterator[Replacement]:
        fields = {"msgstr": texts[0]}
        if "msgid_plural" in entry.fields:
            fields = {f"msgstr[{form}]": texts[0 if form == 0 and forms > 1 else -1] for form in range(forms)}
        lines = [line for keyword, text in fields.items() for line in field_lines(keyword, text)]
        yield entry.translations_start, entry.end, self._line_end.join(lines)
        start = entry.start if entry.flags_start is None else entry.flags_start
        if "fuzzy" not in entry.flags:
            yield (start, start + 2, "#, fuzzy,") if entry.flags else (start, start, f"#, fuzzy{self._line_end}")
