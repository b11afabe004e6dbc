"""Plain text as a document, for callers that take any file. Each line is a passage."""

import re

from .document import Document, Target, as_source

_LINE_END = re.compile(r"(\r?\n)")


class Lines(Document):
    """A blank line ends a document, as in translating line by line."""

    def __init__(self, text: str) -> None:
        super().__init__()
        parts = _LINE_END.split(text)
        lines, self._ends = parts[::2], [*parts[1::2], ""]
        for number, line in enumerate(lines):
            self.add(f"line {number + 1}", [line], stands_alone=not lines[number - 1].strip())

    def written(self, target: Target) -> bytes:
        lines = (as_source(passage.change or passage.content) for passage in self.passages)
        return "".join(line + end for line, end in zip(lines, self._ends, strict=True)).encode()
