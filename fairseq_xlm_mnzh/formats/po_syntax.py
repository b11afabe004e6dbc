"""The syntax of gettext's PO files, with the place of each entry, so that a writer can leave the others as typed.

polib and Babel give no places, and misread the escapes that gettext takes from C, such as \\033 and \\x41.
"""

import re
from dataclasses import dataclass, field

from ..errors import UserError

_TOKEN = re.compile(
    r'\s+|(?P<comment>#[^\r\n]*)|"(?P<string>[^"\\\n]*(?:\\.[^"\\\n]*)*)"'
    r"|(?P<keyword>msgctxt|msgid_plural|msgid|msgstr(?:\[[0-9]{1,2}\])?)"
)
_ESCAPE = re.compile(rb"\\(?:([0-7]{1,3})|x([0-9A-Fa-f]{1,2})|(.))")
_NAMED = dict(zip('abfnrtv\\"', '\a\b\f\n\r\t\v\\"', strict=True))
_ESCAPED = {code: f"\\{code:03o}" for code in range(32)} | {ord(own): f"\\{name}" for name, own in _NAMED.items()}


@dataclass
class PoEntry:
    """A message. An obsolete one has no `fields`, which are otherwise its strings by their keywords."""

    fields: dict[str, str] = field(default_factory=dict)
    flags: list[str] = field(default_factory=list)
    line: int = 1
    # These are offsets in the file.
    flags_start: int | None = None  # of the comment that has the flags, or else of where that would stand
    start: int = 0  # of its first keyword
    translations_start: int = 0
    end: int = 0

    @property
    def is_header(self) -> bool:
        """Whether it is the entry that describes the file."""
        return self.fields.get("msgid") == "" and "msgctxt" not in self.fields

    @property
    def translations(self) -> list[str]:
        """Its msgstr, or each of its plural forms."""
        return [text for keyword, text in self.fields.items() if keyword.startswith("msgstr")]

    @property
    def settings(self) -> dict[str, str]:
        """The values of a header, by their names."""
        lines = (line.partition(":") for line in self.fields.get("msgstr", "").split("\n") if line)
        return {name.strip(): value.strip() for name, _, value in lines}


def entries_of(text: str, name: str) -> list[PoEntry]:
    """Return the entries of the file called `name`."""
    entries = [PoEntry()]
    strings: dict[str, list[str]] = {}  # of the last entry, by keyword
    position, line, keyword = 0, 1, ""

    def finish() -> None:
        if "msgid" not in strings or not keyword.startswith("msgstr") or not all(strings.values()):
            raise _not_valid(name, entries[-1].line)
        entries[-1].fields = {key: _unescaped(own) for key, own in strings.items()}
        entries.append(PoEntry())
        strings.clear()

    while position < len(text):
        token = _TOKEN.match(text, position)
        if token is None or (token.lastgroup == "string" and not strings):
            raise _not_valid(name, line)
        if strings and keyword.startswith("msgstr") and token[0].startswith(("#", "msgctxt", "msgid")):
            finish()
        entry = entries[-1]
        if token.lastgroup == "string":
            strings[keyword].append(token["string"])
            entry.end = token.end()
        elif token.lastgroup == "keyword":
            if token[0] in strings:
                raise _not_valid(name, line)
            entry.start, entry.line = (entry.start, entry.line) if strings else (position, line)
            entry.translations_start = (
                entry.translations_start if strings and keyword.startswith("msgstr") else position
            )
            strings[keyword := token[0]] = []
        elif re.match(r"#~\s*msgid\s", token[0]):
            entries.append(PoEntry())
        elif token[0].startswith("#,"):
            entry.flags, entry.flags_start = [*entry.flags, *map(str.strip, token[0][2:].split(","))], position
        elif token[0].startswith("#|") and entry.flags_start is None:
            entry.flags_start = position
        position, line = token.end(), line + token[0].count("\n")
    if strings:
        finish()
    return entries[:-1]


def _not_valid(name: str, line: int) -> UserError:
    return UserError(f"{name}, line {line}: this is not valid PO. Check it with msgfmt, and mend it.")


def _unescaped(strings: list[str]) -> str:
    def byte(escape: re.Match[bytes]) -> bytes:
        if escape[3]:
            return _NAMED[name].encode() if (name := escape[3].decode("latin-1")) in _NAMED else escape[0]
        return bytes([int(escape[1], 8) % 256 if escape[1] else int(escape[2], 16)])

    return b"".join(_ESCAPE.sub(byte, string.encode()) for string in strings).decode(errors="replace")


def field_lines(keyword: str, text: str) -> list[str]:
    """Return the lines that give a keyword its text."""
    strings = [f'"{line.translate(_ESCAPED)}"' for line in re.findall("[^\n]+\n?|\n", text)]
    return [f"{keyword} {strings[0]}"] if len(strings) == 1 else [f'{keyword} ""', *strings]


def declared_encoding(head: bytes) -> str | None:
    """Return the encoding that the header at the start of a PO file names, if there is one."""
    match = re.search(rb'^"Content-Type:.*charset=([\w-]+)', head, re.MULTILINE)
    return match[1].decode() if match else None
