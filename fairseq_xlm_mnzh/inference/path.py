"""The one path of a sentence, which every way of translating takes.

    Segment -> take codes out -> protect -> normalise -> close -> encode -> search -> restore -> Output

`prepare` runs the stages before the search, and `translate` runs the search and those stages in reverse. Callers differ
in two things only: how they cut their input into segments, and which search they plug in.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Generic

import numpy as np

from ..search.document_order import Memories
from ..text.direction import Direction
from ..text.tokenising.subwords import EOS
from .alignment import source_shares
from .engine import Engine, Result, Search
from .restoring import answer_ids, needs_alignment, restore, restore_answer
from .sentence import Segment, Sentence, prepare

__all__ = ["DocumentMemory", "Output", "Segment", "Sentence", "prepare", "run_search", "translate"]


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


def translate(
    sentences: Sequence[Sentence], engine: Engine, search: Search[Result], document: DocumentMemory | None
) -> list[list[Output[Result]]]:
    """Return each sentence's translations, best first.

    Given a `document`, a model with memory reads the sentences as what comes next in it, and the document is brought
    up to date. Otherwise each sentence is translated alone.
    """
    hypotheses = run_search(sentences, engine, search, document)
    aligned = {place for place in hypotheses if needs_alignment(sentences[place])}
    pairs = [(sentences[place], one.tokens.tolist()) for place in sorted(aligned) for one in hypotheses[place]]
    shares = iter(source_shares(pairs, engine))
    answer_shares = _answer_shares(sentences, engine)
    outputs: list[list[Output[Result]]] = []
    for place, sentence in enumerate(sentences):
        if sentence.answer is not None:
            outputs.append([Output(restore_answer(sentence, answer_shares.get(place)), None)])
            continue
        outputs.append([])
        for hypothesis in hypotheses[place]:
            text = restore(hypothesis.tokens.tolist(), sentence, next(shares) if place in aligned else None)
            outputs[-1].append(Output(text, hypothesis))
    return outputs


def _answer_shares(sentences: Sequence[Sentence], engine: Engine) -> dict[int, np.ndarray]:
    """Align the translation memory's answers with their sources, by their places, where codes are to go into them."""
    pairs = {}
    for place, sentence in enumerate(sentences):
        if sentence.is_remembered and needs_alignment(sentence):
            ids = [*itertools.chain.from_iterable(answer_ids(sentence)), EOS]
            if max(len(ids), len(sentence.prepared.ids)) < engine.most_tokens:
                pairs[place] = sentence, ids
    return dict(zip(pairs, source_shares(list(pairs.values()), engine), strict=True))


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
