"""The one path of a sentence, which every way of translating takes.

    Segment -> normalise -> protect and encode -> search -> restore -> Output

`prepare` runs the stages before the search, and `translate` runs the search and those stages in reverse. Callers differ
in two things only: how they cut their input into segments, and which search they plug in.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic, NamedTuple

from ..search.document_order import Memories
from ..text.direction import Direction, Prepared
from ..text.normalising.normalize import trim
from ..text.protecting.literals import LITERAL
from .engine import Engine, Result, Search
from .stages import Encoding, Normalising

_TABS_AND_LINE_ENDS = re.compile("[\t\n\r\x0b\x0c\x85\u2028\u2029]+")


class Segment(NamedTuple):
    """Raw text that the model is to read as one sentence. A blank segment ends a document."""

    id: str  # what messages call it, such as "line 4"
    text: str
    opens_document: bool = False


@dataclass(frozen=True)
class Sentence:
    """A segment after the stages that come before the search."""

    segment: Segment
    direction: Direction
    normalized: str
    prepared: Prepared
    is_kept: bool  # it has no words, so the model does not see it, and it is its own translation

    @property
    def kept_text(self) -> str:
        """What comes out if the sentence is kept: its raw text, on one line."""
        return _TABS_AND_LINE_ENDS.sub(" ", trim(self.segment.text))

    @property
    def warning(self) -> str:
        """A message for the user if the model does not know the sentence's script, and otherwise empty."""
        fault = self.direction.script_fault(self.normalized)
        return f"This text is {fault}" if fault else ""


@dataclass(frozen=True)
class Output(Generic[Result]):
    """One translation of a sentence: its finished text, and the search's hypothesis unless the sentence was kept."""

    text: str
    hypothesis: Result | None


@dataclass
class DocumentMemory:
    """What the model remembers of the open document, from one call of `translate` to the next."""

    direction: Direction | None = None  # that of the document's latest sentence, or None between documents
    memories: Memories = field(default_factory=dict)


def prepare(segment: Segment, direction: Direction) -> Sentence:
    """Run a segment through the stages that come before the search."""
    normalized = Normalising(direction).apply(segment.text)
    has_words = any(map(str.isalpha, LITERAL.sub("", normalized)))
    return Sentence(segment, direction, normalized, Encoding(direction).apply(normalized), is_kept=not has_words)


def prepare_target(translation: str, sentence: Sentence) -> list[int]:
    """Return the ids that the decoder would write for a given translation of a sentence."""
    normalized = Normalising(sentence.direction).apply_to_target(translation)
    return Encoding(sentence.direction).apply_to_target(normalized, sentence.prepared)


def restore(ids: Sequence[int], sentence: Sentence) -> str:
    """Run the ids that the decoder wrote for a sentence back through the stages, and return the finished text."""
    translation = Encoding(sentence.direction).apply_reverse(ids, sentence.prepared)
    return Normalising(sentence.direction).apply_reverse(translation)


def translate(
    sentences: Sequence[Sentence], engine: Engine, search: Search[Result], document: DocumentMemory | None
) -> list[list[Output[Result]]]:
    """Return each sentence's translations, best first.

    Given a `document`, a model with memory reads the sentences as what comes next in it, and the document is brought
    up to date. Otherwise each sentence is translated alone.
    """
    hypotheses = run_search(sentences, engine, search, document)
    outputs: list[list[Output[Result]]] = []
    for place, sentence in enumerate(sentences):
        if sentence.is_kept:
            outputs.append([Output(sentence.kept_text, None)])
        else:
            outputs.append([Output(restore(one.tokens.tolist(), sentence), one) for one in hypotheses[place]])
    return outputs


def run_search(
    sentences: Sequence[Sentence], engine: Engine, search: Search[Result], document: DocumentMemory | None
) -> dict[int, list[Result]]:
    """Run the search stage alone. Return the hypotheses of each sentence that is not kept, by its place."""
    if document is not None and engine.memory_length:
        return _search_in_documents(sentences, engine, search, document)
    by_direction: dict[Direction, dict[int, list[int]]] = defaultdict(dict)
    for place, sentence in enumerate(sentences):
        if not sentence.is_kept:
            by_direction[sentence.direction][place] = sentence.prepared.ids
    hypotheses: dict[int, list[Result]] = {}
    for direction, sources in by_direction.items():
        hypotheses |= engine.run_alone(sources, direction, search)
    return hypotheses


def _search_in_documents(
    sentences: Sequence[Sentence], engine: Engine, search: Search[Result], document: DocumentMemory
) -> dict[int, list[Result]]:
    """A document ends at a blank segment, before a segment that opens one, and where the direction changes."""
    starts: dict[int, bool] = {}
    for place, sentence in enumerate(sentences):
        if sentence.segment.opens_document or not sentence.segment.text.strip():
            document.direction = None
        if not sentence.is_kept:
            starts[place] = sentence.direction is not document.direction
            document.direction = sentence.direction
    hypotheses: dict[int, list[Result]] = {}
    for direction, places in itertools.groupby(starts, key=lambda place: sentences[place].direction):
        sources = {place: sentences[place].prepared.ids for place in places}
        found, document.memories = engine.run_in_documents(sources, starts, direction, search, document.memories)
        hypotheses |= found
    return hypotheses
