"""Writes a passage as one line with numbered tags, which is what a translator takes, and reads its translation back."""

import re

from .document import Item, Node, Role, Span, plain_text

_TAG = re.compile(r'<g(?P<opens>\d+)>|</g(?P<closes>\d+)>|<x(?P<item>\d+)/>|<br id="(?P<break>\d+)"/>')
_TYPED_NUMBER = re.compile(r'(?:</?[gx]|<br id=")(\d{1,9})')
_LINE_ENDS = re.compile("[\r\n]+")


class Tagged:
    """A passage's content as a `line`. The spaces at its ends are no part of that, and stay as they were."""

    def __init__(self, content: list[Node]) -> None:
        self._nodes: dict[int, Item | Span] = {}
        # Our numbers are above any that the text has in tags of its own, which therefore stay text.
        self._first = 1 + max(map(int, _TYPED_NUMBER.findall(plain_text(content))), default=0)
        line = _LINE_ENDS.sub(" ", self._written(content))
        self.line = line.strip(" \t\u00a0\u3000")
        self._before, _, self._after = line.partition(self.line) if self.line else (line, "", "")

    def _written(self, nodes: list[Node]) -> str:
        parts = []
        for node in nodes:
            if isinstance(node, str):
                parts.append(node)
                continue
            number = self._first + len(self._nodes)
            self._nodes[number] = node
            if isinstance(node, Span):
                parts.append(f"<g{number}>{self._written(node.children)}</g{number}>")
            else:
                forms = {Role.OBJECT: "<x{0}/>", Role.POINT: "<g{0}></g{0}>", Role.BREAK: '<br id="{0}"/>'}
                parts.append(forms[node.role].format(number))
        return "".join(parts)

    def read(self, translation: str) -> list[Node]:
        """Return the nodes of the line's translation. Each item and span comes once, even if its tag was lost."""
        text, waiting = self._before + translation + self._after, dict(self._nodes)
        outermost: list[Node] = []
        levels, place = [(0, outermost)], 0
        for tag in _TAG.finditer(text):
            number = int(tag[tag.lastgroup or 0][:20])
            if number not in self._nodes:
                continue
            if place < tag.start():
                levels[-1][1].append(text[place : tag.start()])
            place, node = tag.end(), None if tag["closes"] else waiting.pop(number, None)
            if isinstance(node, Span):
                span = Span(node.payload)
                levels[-1][1].append(span)
                levels.append((number, span.children))
            elif node is not None:
                levels[-1][1].append(node)
            elif tag["closes"] and number in (numbers := [own for own, _ in levels]):
                del levels[numbers.index(number) :]
        if place < len(text):
            levels[-1][1].append(text[place:])
        return outermost + [Span(node.payload) if isinstance(node, Span) else node for node in waiting.values()]
