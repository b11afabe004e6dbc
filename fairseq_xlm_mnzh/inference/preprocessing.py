"""Turns a sentence of raw text into what the model reads. postprocessing.py undoes each step on its translation."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ..text.form.codes import Marked, take_codes
from ..text.form.numbering import renumbered
from ..text.form.punctuation import (
    ROUND,
    SQUARE,
    Edges,
    closing_mark_for_model,
    take_edges,
    with_edges,
    without_closing_mark,
)
from ..text.languages import is_mongolian
from ..text.menksoft.reading import from_menksoft
from ..text.normalising.normalize import trim, without_hyphenation
from ..text.normalising.suffixes import in_convention
from ..text.protecting.finding import AMOUNT_KIND, NAME_KIND, PROTECTED_KINDS, Shielded, find_protected
from ..text.protecting.slots import Slotted, protected_spans
from ..text.terms.glossary import Glossary, Span
from ..text.tokenising.subwords import SLOT_COUNT
from .backend import Backend, SourceText
from .directions import Direction

_TABS_AND_LINE_ENDS = re.compile("[\t\n\r\x0b\x0c\x85\u2028\u2029]+")
_LONGEST_SLOT_TEXT = 16  # characters, which are enough to tell an aligned encoder what kind of thing a slot holds


class Segment(NamedTuple):
    """Raw text that the model is to read as one sentence. A blank segment ends a document."""

    text: str
    opens_document: bool = False
    # These four are what a piece of a line must know of the whole.
    elements: frozenset[str] = frozenset()  # the names of the line's closing tags
    has_capital: bool | None = None  # whether its translation opens with one; by default, its own form decides
    is_torn: bool = False  # it was cut from its sentence where there is no pause
    has_markers: bool = True  # in a branch of an ICU message, # is a count and no heading


class Term(NamedTuple):
    """A glossary term that a sentence holds."""

    source: str
    translation: str


@dataclass(frozen=True)
class Sentence:
    """A preprocessed segment: what the model reads of it, and all that was taken out on the way."""

    segment: Segment
    direction: Direction
    marked: Marked  # its plain text and its markup
    edges: Edges  # the punctuation at its ends
    shielded: Shielded  # the plain text, normalised and with a stand-in for each protected part
    normalized: str  # the same with those parts
    spans: list[Span]  # of those parts and of the glossary's terms, of which the first get the slots
    source: SourceText
    answer: str | None = None  # its translation, if that needs no model; the translation memory's lacks the markup
    is_remembered: bool = False  # the answer is the translation memory's

    @property
    def needs_model(self) -> bool:
        """Whether neither the translation memory nor the rules have answered the sentence."""
        return self.answer is None

    @property
    def is_copied(self) -> bool:
        """Whether the sentence has nothing to translate, and is its own translation."""
        return not self.is_remembered and self.answer == _on_one_line(self.segment.text)

    @property
    def has_capital(self) -> bool:
        """Whether its translation opens with a capital, as that of a full sentence does."""
        if self.segment.has_capital is not None:
            return self.segment.has_capital
        return self.edges.ends_sentence or self.shielded.text[:1].isupper()

    @property
    def slot_values(self) -> list[str]:
        """What is to fill each slot of its translation."""
        return [span.value for span in self.spans[:SLOT_COUNT]]

    @property
    def terms(self) -> list[Term]:
        """The glossary's terms that have slots."""
        spans = (span for span in self.spans[:SLOT_COUNT] if span.kind not in PROTECTED_KINDS)
        return [Term(self.normalized[span.start : span.end], span.value) for span in spans]

    @property
    def literals_without_slots(self) -> list[str]:
        """The numbers, addresses and the like that the model itself must copy."""
        if self.direction.keeps_literals:
            return [span.value for span in self.spans[SLOT_COUNT:] if span.kind in PROTECTED_KINDS]
        return [span.value for _, span in self.shielded.hidden if span.kind != NAME_KIND]

    @property
    def script_warning(self) -> str:
        """A message for the user if the model does not know the sentence's script, and otherwise empty."""
        fault = "" if self.is_remembered else self.direction.script_fault(self.normalized, not self.needs_model)
        return fault and f"This text is {fault}"


def preprocess(segment: Segment, direction: Direction) -> Sentence:
    """Return a segment as the model is to read it, with its answer if it needs no model."""
    # Take out tags, list markers and brackets, and look the sentence up in the translation memory.
    marked, remembered = look_up(segment, direction) or (_take_markup(segment, direction, _brackets(direction)), None)

    # Protect numbers, addresses and foreign names, and normalise the rest.
    shielded = normalize_source(marked.text, marked.copied, direction)

    # End the sentence as the training sentences ended.
    words, edges = take_edges(shielded.text)
    mark = closing_mark_for_model(words, edges, direction.source) if direction.source_stats.closing_stops else ""
    shielded = shielded._replace(text=words + mark)

    # Put slots in the place of the protected parts and the glossary's terms.
    normalized, spans = _find_slots(shielded, direction)
    source = _source_text(normalized, spans, direction, segment)

    parts = segment, direction, marked, edges, shielded, normalized, spans, source
    if remembered is not None:
        return Sentence(*parts, answer=remembered, is_remembered=True)
    return Sentence(*parts, answer=_answer_by_rule(Sentence(*parts)))


def look_up(segment: Segment, direction: Direction) -> tuple[Marked, str] | None:
    """Return the markup that is still to be put into the translation memory's answer to a segment, and that answer."""
    memory, raw = direction.translation_memory, _on_one_line(segment.text)
    if memory is None or not raw:
        return None
    marked = _take_markup(segment, direction, brackets="")
    if (translation := memory.translation(raw)) is not None:
        return marked._replace(front="", codes=[], back=""), direction.in_output_script(translation, False)
    if marked.text not in ("", raw) and (translation := memory.translation(marked.text)) is not None:
        return marked, direction.in_output_script(translation, False)
    return None


def _on_one_line(text: str) -> str:
    return _TABS_AND_LINE_ENDS.sub(" ", trim(text))


def _take_markup(segment: Segment, direction: Direction, brackets: str) -> Marked:
    raw = without_hyphenation(_on_one_line(segment.text))
    raw = from_menksoft(raw) if is_mongolian(direction.source) else raw
    return take_codes(raw, segment.elements, brackets, direction.target, segment.has_markers)


def _brackets(direction: Direction) -> str:
    """Return the brackets to keep from the model. One that has seen few clauses has seen few asides too."""
    return SQUARE if direction.source_stats.clauses else SQUARE + ROUND


def normalize_source(text: str, copied: Sequence[tuple[int, int]], direction: Direction) -> Shielded:
    """Shield a source's protected and `copied` parts, and normalise and spell the rest as the encoder knows it."""
    language = direction.source_language
    spans = find_protected(text, direction.source, direction.target, language.scripts, copied)
    shielded = Shielded.of(text, [span for span in spans if not direction.is_loanword(span.value)])
    return shielded._replace(text=language.source_view(language.normalize(shielded.text)))


def _find_slots(shielded: Shielded, direction: Direction) -> tuple[str, list[Span]]:
    """Return a source with its protected parts, and the spans of those and of the glossary's terms."""
    text, literals = shielded._replace(text=direction.casing.without_title_case(shielded.text)).unshielded()
    spans = protected_spans(text, direction.glossary, literals if direction.keeps_literals else [])
    return text, [
        span if span.kind in PROTECTED_KINDS else span._replace(value=direction.in_output_script(span.value, True))
        for span in spans
    ]


def _source_text(normalized: str, spans: Sequence[Span], direction: Direction, segment: Segment) -> SourceText:
    spans = spans[:SLOT_COUNT]
    slotted = Slotted.of(normalized, spans)
    recased = Slotted(direction.casing.as_trained(slotted.texts), slotted.slots)
    slot_texts = None
    if direction.has_aligned_encoder:
        slot_texts = [normalized[own.start : own.end].removesuffix(own.ending)[:_LONGEST_SLOT_TEXT] for own in spans]
    # The source's own <, > and & are all in slots or markup, so any that the model writes could only break the markup.
    banned = "<>&" if segment.elements or "</" in segment.text else "<>"
    languages = direction.source, direction.target
    return SourceText(recased, languages, slot_texts, banned if direction.keeps_literals else "")


def _answer_by_rule(sentence: Sentence) -> str | None:
    """Translate a sentence that has no words outside its slots, to which a model could only add words of its own."""
    direction, marked, edges, spans = sentence.direction, sentence.marked, sentence.edges, sentence.spans
    if not any(span.kind == AMOUNT_KIND or span.kind not in PROTECTED_KINDS for span in spans):
        return None if _has_letters(sentence.shielded.prose) else _renumbered(sentence.segment, direction)
    slotted = Slotted.of(sentence.normalized, spans)
    if marked.codes or len(spans) > SLOT_COUNT or any(map(_has_letters, slotted.texts)):
        return None
    words = "".join(text + span.value for text, span in zip(slotted.texts, spans, strict=False)) + slotted.texts[-1]
    words = in_convention(without_model_mark(words, edges, direction), direction.suffixes)
    return marked.front + with_edges(words, words, edges, direction.target) + marked.back


def _has_letters(text: str) -> bool:
    return any(map(str.isalpha, text))


def _renumbered(segment: Segment, direction: Direction) -> str:
    """Return a sentence that has no words, with the target's numbering."""
    raw = _on_one_line(segment.text)
    front = take_codes(raw, segment.elements, has_markers=segment.has_markers).front
    if not raw.startswith(front):
        return raw
    return trim(renumbered(front, direction.target) + raw[len(front) :])


def without_model_mark(translation: str, edges: Edges, direction: Direction) -> str:
    """Return a translation without its closing mark, unless that is the model's own idea and may stay."""
    return without_closing_mark(translation) if edges.mark or direction.source_stats.closing_stops else translation


def tokens_before(sentence: Sentence, position: int, backend: Backend) -> int:
    """Return how many of the tokens that the model reads come from a sentence's plain text before a position."""
    text, direction, total = sentence.marked.text, sentence.direction, backend.measure(sentence.source).tokens
    if not any(map(str.isalnum, text[position:])):
        return total
    start = normalize_source(text[:position], [own for own in sentence.marked.copied if own[1] <= position], direction)
    words, spans = _find_slots(start._replace(text=start.text.removeprefix(sentence.edges.opening)), direction)
    return min(backend.measure(_source_text(words, spans, direction, sentence.segment)).tokens, total)


def preprocess_target(translation: str, sentence: Sentence) -> Slotted:
    """Return a given translation of a sentence as the model would have written it, so that it can be scored."""
    direction, edges, language = sentence.direction, sentence.edges, sentence.direction.target_language
    marked = take_codes(without_hyphenation(_on_one_line(translation)), brackets=_brackets(direction))
    shielded = Shielded.of(
        marked.text, find_protected(marked.text, language.code, None, language.scripts, marked.copied)
    )
    text = language.normalize(shielded.text)

    if edges.opening or edges.closing:
        text, _ = take_edges(text)
    text = without_model_mark(text, edges, direction)
    if sentence.has_capital and not direction.target_stats.capitals:
        text = text[:1].lower() + text[1:]
    if direction.source_stats.closing_stops and direction.target_stats.closing_stops:
        text += closing_mark_for_model(text, edges, direction.target)

    # Where the translation has the value of one of the source's slots, it gets that slot. A glossary finds a term under
    # its endings, too.
    entries = [(term.translation, term.translation) for term in sentence.terms]
    text, literals = shielded._replace(text=text).unshielded()
    unplaced = dict(enumerate(sentence.slot_values))
    spans, slots = [], []
    for span in protected_spans(text, Glossary(entries, language) if entries else None, literals):
        slot = next((slot for slot, value in unplaced.items() if value == span.value), None)
        if slot is not None:
            del unplaced[slot]
            spans.append(span)
            slots.append(slot)
    return Slotted.of(text, spans, slots)
