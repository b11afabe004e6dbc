"""Puts slots in place of glossary terms and literals, and fills the slots of a translation.

A slot is a symbol, such as <ph0>, that the model has learned to carry to the right place. The model never sees the
term, so it cannot add a guess of its own.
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

LITERAL_KIND = "literal"  # the `Span.kind` of a literal
_ALPHANUMERIC_PAIR = re.compile("[A-Za-z0-9]{2}")


def literal_spans(normalized: str) -> list[Span]:
    """Return the literals of a normalised sentence, each with any case ending after a hyphen, as in 5-д."""
    spans = []
    for match in LITERAL.finditer(normalized):
        ending, end = inflection.hyphenated_ending(normalized, match.end())
        spans.append(Span(match.start(), end, match[0], ending, LITERAL_KIND))
    return spans


def protected_spans(normalized: str, glossary: Glossary | None, literals: bool = True) -> list[Span]:
    """Return the parts of a normalised sentence that get slots, in order.

    These are the terms of the `glossary`, if there is one, and the literals, if `literals` is true. Of two that
    overlap, the one that starts first is kept, or the longer if they start together.
    """
    found = []
    if glossary:
        found += glossary.find(normalized)
    if literals:
        found += literal_spans(normalized)
    spans: list[Span] = []
    for span in sorted(found, key=lambda span: (span.start, -span.end)):
        if not spans or span.start >= spans[-1].end:
            spans.append(span)
    return spans


@dataclass(frozen=True)
class Slotted:
    """A sentence with slots. The `slots`, each a number from 0, stand between the `texts`, which are one more."""

    texts: list[str]
    slots: list[int]

    @classmethod
    def of(cls, normalized: str, spans: Sequence[Span], slots: Sequence[int] = range(SLOT_COUNT)) -> "Slotted":
        """Replace the `spans` of a normalised sentence by the first `slots`. A span's case ending stays as text."""
        texts = []
        start = 0
        ending = ""
        for span in spans:
            texts.append(ending + normalized[start : span.start])
            start, ending = span.end, span.ending
        texts.append(ending + normalized[start:])
        return cls(texts, list(slots[: len(spans)]))

    def encode(self, pipeline: TextPipeline, language: str, as_source: bool = False) -> list[int]:
        """Return the ids of the sentence's subwords and slots. If `as_source`, they are those that an encoder reads."""
        ids = pipeline.split(self.texts[0], language, as_source=as_source)
        for slot, text in zip(self.slots, self.texts[1:], strict=True):
            ids += [FIRST_SLOT + slot, *pipeline.split(text, language, starts_sentence=False, as_source=as_source)]
        return ids


def fill_slots(ids: Sequence[int], values: Sequence[str], pipeline: TextPipeline, language: str) -> str:
    """Decode a translation, putting each value in place of its slot, exactly once.

    Args:
        ids: The ids that the search wrote. A slot that it repeated or invented is dropped.
        values: The text for each slot of the source, by its number. Any that the search left out come last.
        pipeline: The pipeline that has the subwords.
        language: The language of the translation. In Mongolian, the ending after a slot is fitted to its value.
    """
    waiting = dict(enumerate(values, FIRST_SLOT))
    placed = []
    stretches: list[list[str]] = [[]]  # the subwords before the first value, and those after each
    for token in ids:
        if token in waiting:
            placed.append(waiting.pop(token))
            stretches.append([])
        elif token >= FIRST_TEXT_ID:
            stretches[-1].append(pipeline.subwords.pieces[token])
    for value in waiting.values():
        placed.append(value)
        stretches.append([])

    text, *following = map(join_pieces, stretches)
    for value, after in zip(placed, following, strict=True):
        if _needs_space(text[-1:], value, language):
            text += " "
        if _ALPHANUMERIC_PAIR.fullmatch(value[-1] + after[:1]):
            after = " " + after
        text += inflection.attach(value, after) if is_mongolian(language) else value + after
    return text.strip(" ")


def _needs_space(before: str, value: str, language: str) -> bool:
    """Return whether a value would run into the character `before` it, and make one word with it."""
    if is_chinese(language):
        return bool(_ALPHANUMERIC_PAIR.fullmatch(before + value[0]))
    return before != NNBSP and before.isalnum() and value[0].isalnum()
