"""Plain text as a document, for callers that take any file. Each line is a passage."""

import re

from ..limits import UNLIMITED, Allowance
from .document import Document, Target
from .nodes import as_source

_LINE_END = re.compile(r"(\r?\n)")


class Lines(Document):
    """A blank line ends a document, as in translating line by line."""

    def __init__(self, text: str, name: str, allowance: Allowance = UNLIMITED) -> None:
        super().__init__(name, allowance)
        self._parts = _LINE_END.split(text)
        lines = self._parts[::2]
        self._passages = {
            2 * number: self.add(f"line {number + 1}", [line], stands_alone=not lines[number - 1].strip())
            for number, line in enumerate(lines)
            if line.strip()
        }

    def written(self, target: Target) -> bytes:
        for index, passage in self._passages.items():
            self._parts[index] = as_source(passage.change or passage.content)
        return "".join(self._parts).encode()
