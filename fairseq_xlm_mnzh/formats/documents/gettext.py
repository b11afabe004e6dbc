"""PO catalogues. Messages that have no translation get one, marked fuzzy, so that gettext ignores it until reviewed."""

from typing import Any

from ..po import parsed_catalogue
from .document import Document, Passage, Target, as_source, with_breaks

# polib would end a line at any of these, so they pass through it as noncharacters.
_SEPARATORS = "\x0b\x0c\x1c\x1d\x1e\x85\u2028\u2029"
_STAND_INS = "".join(chr(0xFDE0 + place) for place in range(len(_SEPARATORS)))
_HIDDEN, _SHOWN = str.maketrans(_SEPARATORS, _STAND_INS), str.maketrans(_STAND_INS, _SEPARATORS)
_ONE_FORM, _TWO_FORMS = "nplurals=1; plural=0;", "nplurals=2; plural=(n != 1);"


class Catalogue(Document):
    """The source is each message's msgid. One with any translation, even a fuzzy one, is left alone."""

    def __init__(self, text: str, name: str) -> None:
        super().__init__()
        self._catalogue = parsed_catalogue(text.translate(_HIDDEN), name)
        self.declared_target = self._catalogue.metadata.get("Language", "")
        self._entries: list[tuple[Any, list[Passage]]] = []
        for entry in self._catalogue:
            if entry.obsolete:
                continue
            if entry.msgstr or any(entry.msgstr_plural.values()):
                self.notes["messages that have a translation, left as they are"] += 1
                continue
            sources = [with_breaks(text.translate(_SHOWN)) for text in (entry.msgid, entry.msgid_plural) if text]
            place = f"line {entry.linenum or 1}"
            self._entries.append((entry, [self.add(place, source, stands_alone=True) for source in sources]))

    def written(self, target: Target) -> bytes:
        header = self._catalogue.metadata
        is_template = "INTEGER" in header.get("Plural-Forms", "")
        if is_template:
            header["Plural-Forms"] = _ONE_FORM if target.tag.startswith("zh") else _TWO_FORMS
        for entry, passages in self._entries:
            texts = [as_source(passage.translation) for passage in passages if passage.translation is not None]
            if not texts:
                continue
            if entry.msgid_plural:
                forms = 1 if header.get("Plural-Forms", "").replace(" ", "").startswith("nplurals=1") else 2
                forms = forms if "Plural-Forms" in header else max(1, len(entry.msgstr_plural))
                entry.msgstr_plural = dict.fromkeys(range(forms), texts[-1]) | ({0: texts[0]} if forms > 1 else {})
            else:
                entry.msgstr = texts[0]
            if "fuzzy" not in entry.flags:
                entry.flags.insert(0, "fuzzy")
        if "utf-8" not in header.get("Content-Type", "").lower():
            header["Content-Type"] = "text/plain; charset=UTF-8"
        header["Language"] = header.get("Language") or target.tag.replace("-", "_")
        return str(self._catalogue).translate(_SHOWN).encode()
