"""The reversible stages between a sentence's plain text and the network's tokens.

`apply` takes a source towards the network, and `apply_reverse` brings its translation back. `apply_to_target` takes a
given translation towards the network, so that it can be scored. `path.py` chains them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..text.direction import Direction, Prepared
from ..text.form.casing import with_capital
from ..text.form.edges import STOP, Edges, ends_in_quoted_stop, in_punctuation_of, take_edges, without_closing_mark
from ..text.normalising.suffixes import in_convention
from ..text.protecting.finding import PROTECTED_KINDS, find_protected
from ..text.protecting.masking import Masked
from ..text.protecting.slots import Slotted, protected_spans
from ..text.terms.glossary import Glossary, Span


@dataclass(frozen=True)
class Normalising:
    """Turns the user's spelling into the one that the model was trained on, and back. Protected parts stay as typed."""

    direction: Direction

    def apply(self, text: str, copied: Sequence[tuple[int, int]] = ()) -> Masked:
        """Mask a source's protected and `copied` parts, and normalise and spell the rest as the encoder knows it."""
        direction = self.direction
        language = direction.pipeline.languages[direction.source]
        spans = find_protected(text, direction.source, direction.target, language.scripts, copied)
        masked = Masked.of(text, [span for span in spans if not direction.is_loanword(span.value)])
        return masked._replace(text=language.source_view(language.normalize(masked.text)))

    def apply_reverse(self, translation: str) -> str:
        """Attach a translation's suffixes by the user's convention."""
        return in_convention(translation, self.direction.suffixes)

    def apply_to_target(self, translation: str, copied: Sequence[tuple[int, int]] = ()) -> Masked:
        """Mask and normalise a translation. The decoder writes real spellings, so they all stay."""
        language = self.direction.pipeline.languages[self.direction.target]
        masked = Masked.of(translation, find_protected(translation, language.code, None, language.scripts, copied))
        return masked._replace(text=language.normalize(masked.text))


@dataclass(frozen=True)
class Punctuating:
    """Closes a source as the training sentences were closed, and gives its translation the marks that it had."""

    direction: Direction

    def apply(self, normalized: Masked) -> tuple[Masked, Edges]:
        """Return the source as the model is to read it, and the marks that were at its ends."""
        words, edges = take_edges(normalized.text)
        mark = self._mark_for_model(words, edges, self.direction.source, self.direction.habits.closing_stops)
        return normalized._replace(text=words + mark), edges

    def words_of(self, translation: str, edges: Edges) -> str:
        """Return a translation without the model's closing mark, unless that is its own idea and may stay."""
        if edges.mark or self.direction.habits.closing_stops:
            return without_closing_mark(translation)
        return translation

    def apply_reverse(self, text: str, words: str, edges: Edges) -> str:
        """Put the source's marks around `text`, which is the translation's `words` with any codes among them."""
        mark = "" if edges.ends_sentence and ends_in_quoted_stop(words) else edges.mark
        opening, closing = (
            in_punctuation_of(marks, words, self.direction.target) for marks in (edges.opening, mark + edges.closing)
        )
        return opening + text + closing

    def apply_to_target(self, translation: Masked, edges: Edges, has_capital: bool) -> Masked:
        """Return a translation as the model would have written it, for a source with these `edges`."""
        direction, text = self.direction, translation.text
        if edges.opening or edges.closing:
            text, _ = take_edges(text)
        words = self.words_of(text, edges)
        if has_capital and not direction.target_habits.capitals:
            words = words[:1].lower() + words[1:]
        closes = direction.habits.closing_stops and direction.target_habits.closing_stops
        return translation._replace(text=words + self._mark_for_model(words, edges, direction.target, closes))

    @staticmethod
    def _mark_for_model(words: str, edges: Edges, language: str, closes: bool) -> str:
        if not closes or not words or ends_in_quoted_stop(words):
            return ""
        return in_punctuation_of(edges.mark[-1] if edges.ends_sentence else STOP, words, language)


@dataclass(frozen=True)
class Encoding:
    """Turns normalised text into subwords, with a slot to protect each glossary term and literal, and back."""

    direction: Direction

    def spans(self, source: Masked) -> tuple[str, list[Span]]:
        """Return a source with its protected parts, and the spans of those and of the glossary's terms."""
        text, literals = source._replace(text=self.direction.casing.calmed(source.text)).unmasked()
        spans = protected_spans(text, self.direction.glossary, literals if self.direction.keeps_literals else [])
        return text, [
            span if span.kind in PROTECTED_KINDS else span._replace(value=self.direction.in_script(span.value, True))
            for span in spans
        ]

    def apply_reverse(self, ids: Sequence[int], source: Prepared, has_capital: bool) -> str:
        """Return the text of a translation, with the values of the source's slots in it."""
        text = self.direction.finish(ids, source.values)
        opens_with_literal = text.startswith(tuple(set(source.values) - {term.translation for term in source.terms}))
        return with_capital(text) if has_capital and not opens_with_literal else text

    def apply_to_target(self, translation: Masked, source: Prepared) -> list[int]:
        """Return a translation's ids. Where it has the value of one of the source's slots, they have that slot."""
        pipeline, target = self.direction.pipeline, self.direction.target
        glossary = None
        if source.terms:  # a glossary finds a term under its endings, too
            entries = [(term.translation, term.translation) for term in source.terms]
            glossary = Glossary(entries, pipeline.languages[target])
        text, literals = translation.unmasked()
        unplaced = dict(enumerate(source.values))
        spans, slots = [], []
        for span in protected_spans(text, glossary, literals):
            slot = next((slot for slot, value in unplaced.items() if value == span.value), None)
            if slot is not None:
                del unplaced[slot]
                spans.append(span)
                slots.append(slot)
        return Slotted.of(text, spans, slots).encode(pipeline, target)
