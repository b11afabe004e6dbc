"""Writes a passage as one line with numbered tags, which is what a translator takes, and reads its translation back."""

import itertools
import re
from collections.abc import Iterator

import regex

from ...text.protecting.literals import LITERAL, NATIVE_LETTERS
from .nodes import Item, Node, Role, SetOff, Span, plain_text, walked

_TAG = re.compile(r'<g(?P<opens>\d+)>|</g(?P<closes>\d+)>|<x(?P<item>\d+)/>|<br id="(?P<break>\d+)"/>')
_FORMS = {Role.OBJECT: "<x{0}/>", Role.POINT: "<g{0}></g{0}>", Role.BREAK: '<br id="{0}"/>'}
_TYPED_NUMBER = re.compile(r'(?:</?[gx]|<br id=")(\d{1,9})')
_LINE_ENDS = re.compile("[\r\n]+")
_MOST_PLACEHOLDERS = 20  # that are shown as they were typed
_NATIVE = re.compile(f"[{NATIVE_LETTERS}]")
_SPACED = regex.compile(r"[\p{L}\p{N}--\p{Han}]", regex.VERSION1)
# What an exponent, an index or a struck number belongs to: a number, a Latin symbol, or the unit in м².
_BASE = regex.compile(
    r"((?:(?<!\w)[-−+])?\p{Sc}?[A-Za-z0-9]++(?:[.,][0-9]++|\s[0-9]{3}(?![0-9]))*+(?:[%\p{Sc}]| ?[ксдм]?м\Z)?"
    r"|(?<!\p{Cyrillic})[ксдм]?м\Z)"
)


class _Group(Item):
    """Nodes that a translator takes as one item. They are its payload."""


class Tagged:
    """A passage's content as a `line`. The spaces at its ends are no part of that, and stay as they were."""

    def __init__(self, content: list[Node]) -> None:
        self._nodes: dict[int, Item | Span] = {}
        text = plain_text(content)
        # Our numbers are above any that the text has in tags of its own, which therefore stay text.
        self._first = 1 + max(map(int, _TYPED_NUMBER.findall(text)), default=0)
        self._shown = dict.fromkeys(_distinct_placeholders(content, text), "")  # each with its tag
        line = _LINE_ENDS.sub(" ", self._written(content))
        self.line = line.strip(" \t\u00a0\u3000")
        self._before, _, self._after = line.partition(self.line) if self.line else (line, "", "")

    def _written(self, nodes: list[Node]) -> str:
        parts = []
        if any(isinstance(node, Span) and node.set_off for node in nodes):
            nodes = list(_parted(list(_grouped(nodes))))
        for node in nodes:
            if isinstance(node, str):
                parts.append(node)
                continue
            number = self._first + len(self._nodes)
            self._nodes[number] = node
            if isinstance(node, Span):
                parts.append(f"<g{number}>{self._written(node.children)}</g{number}>")
            elif node.placeholder in self._shown:
                self._shown[node.placeholder] = _FORMS[node.role].format(number)
                parts.append(node.placeholder)
            else:
                parts.append(_FORMS[node.role].format(number))
        return "".join(parts)

    def read(self, translation: str) -> list[Node]:
        """Return the nodes of the line's translation. Each item and span comes once, even if its tag was lost."""
        for placeholder, own_tag in self._shown.items():
            translation = translation.replace(placeholder, own_tag, 1)
        text, waiting = self._before + translation + self._after, dict(self._nodes)
        outermost: list[Node] = []
        levels, position = [(0, outermost)], 0
        for tag in _TAG.finditer(text):
            number = int(tag[tag.lastgroup or 0][:20])
            if number not in self._nodes:
                continue
            if position < tag.start():
                levels[-1][1].append(text[position : tag.start()])
            position, node = tag.end(), None if tag["closes"] else waiting.pop(number, None)
            if node is not None:
                levels[-1][1].extend(restored := _restored(node))
                if isinstance(node, Span) and isinstance(restored[0], Span):
                    levels.append((number, restored[0].children))
            elif tag["closes"] and number in (numbers := [own for own, _ in levels]):
                del levels[numbers.index(number) :]
        if position < len(text):
            levels[-1][1].append(text[position:])
        return outermost + [own for node in waiting.values() for own in _restored(node)]


def _restored(node: Item | Span) -> list[Node]:
    """Return what a tag stands for. A span comes empty, to be filled with translated words."""
    if isinstance(node, Span):
        return [Span(node.payload, [], node.set_off)]
    return node.payload if isinstance(node, _Group) else [node]


def _distinct_placeholders(content: list[Node], text: str) -> list[str]:
    """Return the placeholders that a translator copies as they are, and that can be told apart afterwards."""
    typed = [node.placeholder for node in walked(content) if isinstance(node, Item) and node.placeholder]
    if not typed or len(typed) > _MOST_PLACEHOLDERS:
        return []
    whole = " ".join([text, *typed])
    return [one for one in typed if whole.count(one) == 1 and LITERAL.fullmatch(one)]


def _grouped(nodes: list[Node]) -> Iterator[Node]:
    """Make one item of each raised, lowered or struck number and all that it touches, as in 10⁶ and H₂O."""
    pieces: list[tuple[bool, Node]] = []  # each with whether it can be a part of such a number
    for is_text, own in itertools.groupby(nodes, lambda node: isinstance(node, str)):
        if is_text:
            parts = enumerate(_BASE.split(plain_text(own)))
            pieces += [(bool(index % 2), part) for index, part in parts if part]
        else:
            pieces += [(isinstance(node, Span) and _is_wordless(node), node) for node in own]
    for is_number, touching in itertools.groupby(pieces, lambda piece: piece[0]):
        group = [node for _, node in touching]
        looks = [node.set_off if isinstance(node, Span) else None for node in group]
        if is_number and any(looks):
            is_footnote_mark = all(look in (SetOff.RAISED, SetOff.LOWERED) for look in looks)
            yield _Group(group, Role.POINT if is_footnote_mark else Role.OBJECT)
        else:
            yield from group


def _is_wordless(span: Span) -> bool:
    text = plain_text(span.children)
    has_break = any(isinstance(node, Item) and node.role is Role.BREAK for node in walked(span.children))
    # Two letters are a symbol, but more may be the words of a language in Latin script.
    return bool(text.strip()) and not (has_break or _NATIVE.search(text) or re.search("[a-z]{3}", text))


def _parted(nodes: list[Node]) -> Iterator[Node]:
    """Keep set-off words from running into their neighbours, as a struck word does into the one that replaces it."""
    yield from nodes[:1]
    for before, node in itertools.pairwise(nodes):
        if any(isinstance(one, Span) and one.set_off for one in (before, node)):
            edges = plain_text([before])[-1:], plain_text([node])[:1]
            if all(map(str.isdigit, edges)):
                yield _Group([], Role.BREAK)  # a space could be taken for one between thousands
            elif all(map(_SPACED.fullmatch, edges)):
                yield " "
        yield node
