"""The first half of the path of a sentence: from a segment of raw text to what the encoder reads."""

import re
from dataclasses import dataclass, replace
from typing import NamedTuple

from ..text.direction import Direction, Prepared
from ..text.form.brackets import ROUND, SQUARE
from ..text.form.codes import Marked, take_codes
from ..text.form.edges import Edges
from ..text.form.numbering import renumbered
from ..text.languages import is_mongolian
from ..text.menksoft.reading import from_menksoft
from ..text.normalising.normalize import trim, without_hyphenation
from ..text.protecting.finding import AMOUNT_KIND, PROTECTED_KINDS
from ..text.protecting.masking import Masked
from ..text.protecting.slots import Slotted
from ..text.terms.glossary import Span
from ..text.tokenising.subwords import SLOT_COUNT
from .stages import Encoding, Normalising, Punctuating

_TABS_AND_LINE_ENDS = re.compile("[\t\n\r\x0b\x0c\x85\u2028\u2029]+")


class Segment(NamedTuple):
    """Raw text that the model is to read as one sentence. A blank segment ends a document."""

    id: str  # what messages call it, such as "line 4"
    text: str
    opens_document: bool = False
    # These four are what a piece of a line must know of the whole.
    elements: frozenset[str] = frozenset()  # the names of the line's closing tags
    has_capital: bool | None = None  # whether its translation opens with one; by default, its own form decides
    is_torn: bool = False  # it was cut from its sentence where there is no pause
    has_markers: bool = True  # in a branch of an ICU message, # is a count and no heading


@dataclass(frozen=True)
class Sentence:
    """A segment after the stages that come before the search."""

    segment: Segment
    direction: Direction
    marked: Marked
    edges: Edges
    masked: Masked  # normalised, and closed as the model reads it
    normalized: str  # the same with its protected parts
    spans: list[Span]  # of those parts and of the glossary's terms, of which the first get the slots
    prepared: Prepared
    answer: str | None = None  # its translation, if that needs no model; the memory's lacks the sentence's codes
    is_remembered: bool = False  # the answer is the translation memory's

    @property
    def is_kept(self) -> bool:
        """Whether the model does not see the sentence."""
        return self.answer is not None

    @property
    def is_copied(self) -> bool:
        """Whether the sentence has nothing to translate, and is its own translation."""
        return not self.is_remembered and self.answer == on_one_line(self.segment.text)

    @property
    def has_capital(self) -> bool:
        """Whether its translation opens with a capital, as that of a full sentence does."""
        if self.segment.has_capital is not None:
            return self.segment.has_capital
        return self.edges.ends_sentence or self.masked.text[:1].isupper()

    @property
    def warning(self) -> str:
        """A message for the user if the model does not know the sentence's script, and otherwise empty."""
        fault = "" if self.is_remembered else self.direction.script_fault(self.normalized, self.is_kept)
        return f"This text is {fault}" if fault else ""

    def opening_document(self) -> "Sentence":
        """Return the same sentence as the first of a document."""
        return replace(self, segment=self.segment._replace(opens_document=True))

    def tokens_before(self, position: int) -> int:
        """Return the number of the encoder's tokens that come from the plain text before a position."""
        text, tokens = self.marked.text, len(self.prepared.ids)
        if not any(map(str.isalnum, text[position:])):
            return tokens
        copied = [span for span in self.marked.copied if span[1] <= position]
        start = Normalising(self.direction).apply(text[:position], copied)
        words, spans = Encoding(self.direction).spans(start._replace(text=start.text.removeprefix(self.edges.opening)))
        return min(len(self.direction.encode(words, spans).ids), tokens)


def on_one_line(text: str) -> str:
    """Return raw text with no tab, no line end, and no space at either end."""
    return _TABS_AND_LINE_ENDS.sub(" ", trim(text))


def prepare(segment: Segment, direction: Direction) -> Sentence:
    """Run a segment through the stages that come before the search."""
    raw = on_one_line(segment.text)
    marked, remembered = recalled(segment, direction) or (_marked(segment, direction, _brackets(direction)), None)
    masked, edges = Punctuating(direction).apply(Normalising(direction).apply(marked.text, marked.copied))
    normalized, spans = Encoding(direction).spans(masked)
    parts = segment, direction, marked, edges, masked, normalized, spans, direction.encode(normalized, spans)

    if remembered is not None:
        return Sentence(*parts, answer=remembered, is_remembered=True)
    is_changed_by_rule = any(span.kind == AMOUNT_KIND or span.kind not in PROTECTED_KINDS for span in spans)
    if not is_changed_by_rule:
        return Sentence(*parts, answer=None if _has_letters(masked.prose) else _renumbered(raw, segment, direction))
    slotted = Slotted.of(normalized, spans)
    if marked.codes or len(spans) > SLOT_COUNT or any(map(_has_letters, slotted.texts)):
        return Sentence(*parts)
    # It is nothing but terms and amounts, to which a model could only add words of its own.
    punctuating = Punctuating(direction)
    words = "".join(text + span.value for text, span in zip(slotted.texts, spans, strict=False)) + slotted.texts[-1]
    words = Normalising(direction).apply_reverse(punctuating.words_of(words, edges))
    return Sentence(*parts, answer=marked.front + punctuating.apply_reverse(words, words, edges) + marked.back)


def recalled(segment: Segment, direction: Direction) -> tuple[Marked, str] | None:
    """Return what the translation memory holds for a segment, after the codes that are still to be put into that."""
    memory, raw = direction.translation_memory, on_one_line(segment.text)
    if memory is None or not raw:
        return None
    marked = _marked(segment, direction, brackets="")
    if (translation := memory.translation(raw)) is not None:
        return marked._replace(front="", codes=[], back=""), direction.in_script(translation, False)
    if marked.text not in ("", raw) and (translation := memory.translation(marked.text)) is not None:
        return marked, direction.in_script(translation, False)
    return None


def _marked(segment: Segment, direction: Direction, brackets: str) -> Marked:
    raw = without_hyphenation(on_one_line(segment.text))
    raw = from_menksoft(raw) if is_mongolian(direction.source) else raw
    return take_codes(raw, segment.elements, brackets, direction.target, segment.has_markers)


def _renumbered(raw: str, segment: Segment, direction: Direction) -> str:
    """Return a sentence that has no words, with the target's numbering."""
    front = take_codes(raw, segment.elements, has_markers=segment.has_markers).front
    if not raw.startswith(front):
        return raw
    return trim(renumbered(front, direction.target) + raw[len(front) :])


def _brackets(direction: Direction) -> str:
    """Return the brackets to keep from the model. One that has seen few clauses has seen few asides too."""
    return SQUARE if direction.habits.clauses else SQUARE + ROUND


def prepare_target(translation: str, sentence: Sentence) -> list[int]:
    """Return the ids that the decoder would write for a given translation of a sentence."""
    direction = sentence.direction
    marked = take_codes(without_hyphenation(on_one_line(translation)), brackets=_brackets(direction))
    masked = Normalising(direction).apply_to_target(marked.text, marked.copied)
    masked = Punctuating(direction).apply_to_target(masked, sentence.edges, sentence.has_capital)
    return Encoding(direction).apply_to_target(masked, sentence.prepared)


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))
