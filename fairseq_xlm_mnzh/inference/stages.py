"""The reversible stages between a sentence's raw text and the network's tokens.

`apply` takes a source towards the network, and `apply_reverse` brings its translation back. `apply_to_target` takes a
given translation towards the network, so that it can be scored. `path.py` chains them.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from ..text.direction import Direction, Prepared
from ..text.normalising.normalize import normalize
from ..text.normalising.suffixes import in_convention
from ..text.protecting.slots import Slotted, protected_spans
from ..text.terms.glossary import Glossary


@dataclass(frozen=True)
class Normalising:
    """Turns the user's spelling into the one that the model was trained on, and back."""

    direction: Direction

    def apply(self, text: str) -> str:
        """Normalise a source, and give each of its words the one spelling that the encoder knows."""
        source = self.direction.source
        return self.direction.pipeline.languages[source].source_view(normalize(text, source))

    def apply_reverse(self, translation: str) -> str:
        """Attach a translation's suffixes by the user's convention."""
        return in_convention(translation, self.direction.suffixes)

    def apply_to_target(self, translation: str) -> str:
        """Normalise a translation. The decoder writes real spellings, so they all stay."""
        return normalize(translation, self.direction.target)


@dataclass(frozen=True)
class Encoding:
    """Turns normalised text into subwords, with a slot to protect each glossary term and literal, and back."""

    direction: Direction

    def apply(self, normalized: str) -> Prepared:
        """Return a source's ids, and what its slots stand for."""
        return self.direction.prepare(normalized)

    def apply_reverse(self, ids: Sequence[int], source: Prepared) -> str:
        """Return the text of a translation, with the values of the source's slots in it."""
        return self.direction.finish(ids, source.values)

    def apply_to_target(self, normalized: str, source: Prepared) -> list[int]:
        """Return a translation's ids. Where it has the value of one of the source's slots, they have that slot."""
        pipeline, target = self.direction.pipeline, self.direction.target
        glossary = None
        if source.terms:  # a glossary finds a term under its endings, too
            entries = [(term.translation, term.translation) for term in source.terms]
            glossary = Glossary(entries, pipeline.languages[target])
        unplaced = dict(enumerate(source.values))
        spans, slots = [], []
        for span in protected_spans(normalized, glossary, self.direction.keeps_literals):
            slot = next((slot for slot, value in unplaced.items() if value == span.value), None)
            if slot is not None:
                del unplaced[slot]
                spans.append(span)
                slots.append(slot)
        return Slotted.of(normalized, spans, slots).encode(pipeline, target)
