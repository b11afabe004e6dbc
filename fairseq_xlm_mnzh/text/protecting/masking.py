"""Hides the protected parts of a sentence while the rest of it is normalised."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from ..terms.glossary import Span

# A noncharacter, which is itself a literal wherever a text has one. The rules for suffixes and punctuation look at
# their neighbours, so it stands between digits for a number, and between braces for anything else.
_MARK = "\ufdd0"
_FOR_NUMBER, _FOR_OTHER = f"0{_MARK}0", f"{{{_MARK}}}"
MASK = re.compile(f"{_FOR_NUMBER}|{re.escape(_FOR_OTHER)}")


class Masked(NamedTuple):
    """A text with a mask in the place of each protected part."""

    text: str
    hidden: list[tuple[str, Span]]  # each part as it was typed, and its span in the raw text

    @classmethod
    def of(cls, raw: str, spans: Sequence[Span]) -> "Masked":
        """Mask the `spans` of a raw text."""
        parts, hidden, start = [], [], 0
        for span in spans:
            typed = raw[span.start : span.end]
            parts += [raw[start : span.start], _FOR_NUMBER if typed[-1].isdigit() else _FOR_OTHER]
            hidden.append((typed, span))
            start = span.end
        return cls("".join([*parts, raw[start:]]), hidden)

    @property
    def prose(self) -> str:
        """The text without its protected parts."""
        return MASK.sub(" ", self.text) if self.hidden else self.text

    def unmasked(self) -> tuple[str, list[Span]]:
        """Return the text with its protected parts back in it, and their spans there."""
        if not self.hidden:
            return self.text, []
        text, *stretches = MASK.split(self.text)
        spans = []
        for (typed, span), stretch in zip(self.hidden, stretches, strict=True):
            spans.append(span._replace(start=len(text), end=len(text) + len(typed)))
            text += typed + stretch
        return text, spans
