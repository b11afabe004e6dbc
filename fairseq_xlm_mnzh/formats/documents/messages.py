"""A program's message, as PO and XLIFF files hold them: words among placeholders, control codes and a shortcut key."""

import itertools
import re
from collections.abc import Iterator
from typing import NamedTuple

from ...text.icu import icu_parts
from ...text.protecting.literals import LITERAL
from ...text.scripts import CYRILLIC_LETTERS, TRADITIONAL_LETTERS
from .document import Target
from .nodes import Item, Mark, Node, Role, as_source, nested, walked

_PRINTF = (
    r"%(?P<named>[0-9]{1,3}\$|\(\w{1,60}\))?[-+#0']{0,5}[0-9*]{0,4}(?:\.[0-9*]{1,4})?"
    r"(?:<PRI\w{1,12}>|(?:hh|ll|[hlLqjzt])?[diouxXeEfFgGaAcCsSpr@vmtTqb])"
)
_CODE = re.compile(
    r"(?P<colour>\x1b\[[0-9;]{0,30}m)|(?P<control>\x1b\[[0-9;?]{0,30}[A-Za-z]|[\0-\x1f\x7f\x85\u2028\u2029])"
    rf"|(?P<percent>%%)|(?P<argument>{_PRINTF}|\{{(?:[:!][^{{}}]{{0,30}})?\}})"
)
_RESETS = ("\x1b[0m", "\x1b[m", "\x1b[00m")
_PRINTF_FORMATS = ("c", "objc", "python", "php", "perl", "awk", "java-printf", "javascript", "ruby", "tcl", "go", "lua")
_IN_ORDER_ONLY = ("python", "lua")  # their printf cannot number its arguments
_SHORTCUT = re.compile(
    rf" ?[(（](?P<mark>[&_~])(?P<key>\w)[)）]|[&_~](?=[{CYRILLIC_LETTERS}{TRADITIONAL_LETTERS}])|(?<!\w)&(?=[A-Za-z])"
)
_LONGEST_LABEL = 100  # a longer message has no shortcut key
_LATIN_KEYS = str.maketrans("АБВГДЕЁЖЗИЙКЛМНОӨПРСТУҮФХЦЧШЩЪЫЬЭЮЯ", "ABVGDEYJZIIKLMNOOPRSTUUFHCCSSIYIEYY")
_CLOSING = ".…:：。?？!！ "


class _Argument(NamedTuple):
    """A placeholder that takes the next argument, which is the `number`th. Moving it would give it another."""

    typed: str
    number: int

    def __str__(self) -> str:
        return self.typed


class Message:
    """A message, with its `content` for a passage. `flags` are gettext's, such as c-format."""

    def __init__(self, text: str, flags: list[str] | None = None) -> None:
        self.text = text
        self._formats = {flag.removesuffix("-format") for flag in flags or () if flag.endswith("-format")}
        self._is_printf = not self._formats.isdisjoint(_PRINTF_FORMATS)
        text, self._mark, self._key = _without_shortcut(text)
        self._numbers = itertools.count(1)
        parts: list[Node | Mark] = []
        for index, part in enumerate(icu_parts(text) or [text]):
            parts += [Item(part, Role.BREAK)] if index % 2 else self._parts(part)
        self.content = nested(parts)

    def _parts(self, text: str) -> Iterator[Node | Mark]:
        position = 0
        for code in _CODE.finditer(text):
            yield text[position : code.start()]
            position, typed = code.end(), code[0]
            if code["colour"]:
                yield Mark(typed, "colour", opens=typed not in _RESETS)
            elif code["control"]:
                yield Item(typed, Role.BREAK)
            elif code["percent"]:
                yield "%" if self._is_printf else typed
            else:
                is_numbered = code["named"] or typed == "%m"  # which is the system's last error, and takes no argument
                yield Item(typed if is_numbered else _Argument(typed, next(self._numbers)), Role.OBJECT, typed)
        yield text[position:]

    def written(self, translation: list[Node], target: Target) -> str | None:
        """Return the text of a translation, or None if it moves placeholders that the message's format cannot move."""
        items = (node.payload for node in walked(translation) if isinstance(node, Item))
        arguments = [payload for payload in items if isinstance(payload, _Argument)]
        is_moved = any(argument.number != number for number, argument in enumerate(arguments, 1))
        if is_moved and (self._formats & set(_IN_ORDER_ONLY) or any("*" in one.typed for one in arguments)):
            return None
        text = as_source(translation, self._escaped, self._numbered if is_moved else str)
        return self._with_shortcut(text, target) if self._mark else text

    def _escaped(self, text: str) -> str:
        text = text.replace("%", "%%") if self._is_printf else text
        return text.replace(self._mark, 2 * self._mark) if self._mark else text

    def _numbered(self, payload: _Argument | str) -> str:
        if isinstance(payload, str):
            return payload
        typed, number = payload
        if typed.startswith("{"):
            return f"{{{number - 1}{typed[1:]}"
        return f"{typed[:-1]}[{number}]{typed[-1]}" if "go" in self._formats else f"%{number}${typed[1:]}"

    def _with_shortcut(self, text: str, target: Target) -> str:
        """Mark the key in its word, or else add it in brackets, as Chinese menus do."""
        position = text.upper().find(self._key.upper())
        if position >= 0 and not self._key.isascii() and not target.is_chinese:
            return text[:position] + self._mark + text[position:]
        key, words = self._key.upper().translate(_LATIN_KEYS), text.rstrip(_CLOSING + "\n")
        if not key.isascii() and not target.is_chinese:
            return self._mark + text
        return f"{words}({self._mark}{key if key.isascii() else 'A'}){text[len(words) :]}"


def _without_shortcut(text: str) -> tuple[str, str, str]:
    """Return a message without the mark of its shortcut key, that mark, and the key. The last two may be empty."""
    found = _SHORTCUT.search(text) if len(text) <= _LONGEST_LABEL else None
    if found is None:
        return text, "", ""
    mark, key = found["mark"] or found[0], found["key"] or text[found.end()]
    # In an address, a file's name or an entity, the mark means something else.
    is_in_literal = any(own.start() <= found.start() and own.end() > found.end() for own in LITERAL.finditer(text))
    if is_in_literal or text.replace(2 * mark, "").count(mark) != 1:
        return text, "", ""
    return (text[: found.start()] + text[found.end() :]).replace(2 * mark, mark), mark, key
