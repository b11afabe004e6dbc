"""The base of the formats that are text. Only the stretches that change are replaced, so the rest stays as typed."""

import bisect
import html
import re
from collections.abc import Iterable, Sequence

from ..limits import UNLIMITED, Allowance
from .document import Document, Passage, Reason, Region

Replacement = tuple[int, int, str]  # the start and the end of a stretch, and its new text
LINE_END = re.compile(r"\r\n?|\n")


class TextDocument(Document):
    """A document that is one `text`. `first_line` is the number of its first line, if it is a part of a file."""

    def __init__(self, text: str, name: str, allowance: Allowance = UNLIMITED, first_line: int = 1) -> None:
        super().__init__(name, allowance)
        self.text, self._first_line = text, first_line
        self.line_starts = line_starts(text)
        self._claims: list[tuple[int, int, Region]] = []

    def place(self, offset: int) -> str:
        """Return what messages call the line that an offset is on."""
        return f"line {self._first_line + bisect.bisect_right(self.line_starts, offset) - 1}"

    def claim(
        self, start: int, end: int, passages: Sequence[Passage] = (), reason: Reason | None = Reason.MARKUP
    ) -> None:
        """Make a region of a stretch. One may lie within another, whose text it then is not a part of."""
        self._claims.append((start, end, Region(self.place(start), reason, passages)))

    def regions(self) -> list[Region]:
        """Return the claimed regions with their texts, and a region for each line of what lies outside them."""
        regions: list[Region] = []
        around: list[tuple[int, Region]] = []
        position, last = 0, (len(self.text), len(self.text), Region(""))
        for start, end, region in [*sorted(self._claims, key=lambda claim: (claim[0], -claim[1])), last]:
            while position < start:
                while around and around[-1][0] <= position:
                    around.pop()
                if around:
                    stop, owner = min(start, around[-1][0]), around[-1][1]
                else:
                    line_end = LINE_END.search(self.text, position, start)
                    stop, owner = line_end.end() if line_end else start, Region(self.place(position))
                    regions.append(owner)
                owner.texts.append(html.unescape(self.text[position:stop]))
                position = stop
            around.append((end, region))
            regions.append(region)
        self._claims.clear()
        return regions


def line_starts(text: str) -> list[int]:
    """Return the offset of each line of a text."""
    return [0, *(match.end() for match in LINE_END.finditer(text))]


def spliced(text: str, replacements: Iterable[Replacement]) -> str:
    """Return a text in which each stretch is replaced. They must not overlap."""
    parts, position = [], 0
    for start, end, replacement in sorted(replacements, key=lambda one: one[:2]):
        parts += [text[position:start], replacement]
        position = end
    return "".join([*parts, text[position:]])
