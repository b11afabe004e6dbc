"""Slots: symbols that stand in for glossary terms and literals while the model translates the rest.

The model has learned to carry a slot to the right place. It never sees the term, so it cannot add its own guess.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from ..languages import is_chinese, is_mongolian
from ..normalising.suffixes import NNBSP
from ..pipeline import TextPipeline
from ..terms import inflection
from ..terms.glossary import Glossary, Span
from ..tokenising.subwords import FIRST_SLOT, FIRST_TEXT_ID, SLOT_COUNT, join_pieces
from .literals import LITERAL

LITERAL_KIND = "literal"
_ALPHANUMERIC_PAIR = re.compile("[A-Za-z0-9]{2}")


def literal_spans(normalized: str) -> list[Span]:
    spans = []
    for match in LITERAL.finditer(normalized):
        ending, end = inflection.hyphenated_ending(normalized, match.end())
        spans.append(Span(match.start(), end, match[0], ending, LITERAL_KIND))
    return spans


def protected_spans(normalized: str, glossary: Glossary | None, literals: bool = True) -> list[Span]:
    """Terms and literals in order. Of two that overlap, the one that starts first or is longer holds."""
    found = (glossary.find(normalized) if glossary else []) + (literal_spans(normalized) if literals else [])
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans


@dataclass(frozen=True)
class Slotted:
    """A sentence with slots: `texts` has one more item than `slots`, which stand between them."""

    texts: list[str]
    slots: list[int]

    @classmethod
    def of(cls, normalized: str, spans: Sequence[Span], slots: Sequence[int] = range(SLOT_COUNT)) -> "Slotted":
        texts, start, ending = [], 0, ""
        for span in spans:
            texts.append(ending + normalized[start : span.start])
            start, ending = span.end, span.ending
        return cls([*texts, ending + normalized[start:]], list(slots[: len(spans)]))

    def encode(self, pipeline: TextPipeline, language: str, as_source: bool = False) -> list[int]:
        ids = pipeline.split(self.texts[0], language, as_source=as_source)
        for slot, text in zip(self.slots, self.texts[1:], strict=True):
            ids += [FIRST_SLOT + slot, *pipeline.split(text, language, starts_sentence=False, as_source=as_source)]
        return ids


def fill_slots(ids: Sequence[int], values: Sequence[str], pipeline: TextPipeline, language: str) -> str:
    """A translation's text, with each value in it exactly once. Any that the search left out come last."""
    waiting = dict(enumerate(values, FIRST_SLOT))
    pieces: list[list[str]] = [[]]
    placed = []
    for index in ids:
        if index in waiting:
            placed.append(waiting.pop(index))
            pieces.append([])
        elif index >= FIRST_TEXT_ID:
            pieces[-1].append(pipeline.subwords.pieces[index])
    text, *following = [*map(join_pieces, pieces), *[""] * len(waiting)]
    for value, after in zip([*placed, *waiting.values()], following, strict=True):
        if _ALPHANUMERIC_PAIR.fullmatch(value[-1] + after[:1]):
            after = " " + after
        text += " " * _needs_space(text[-1:], value, language)
        text += inflection.attach(value, after) if is_mongolian(language) else value + after
    return text.strip(" ")


def _needs_space(before: str, value: str, language: str) -> bool:
    if is_chinese(language):
        return bool(_ALPHANUMERIC_PAIR.fullmatch(before + value[0]))
    return before != NNBSP and before.isalnum() and value[0].isalnum()
