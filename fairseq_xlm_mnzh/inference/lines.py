"""Cutting a line into sentences for the path, and putting its translation together from theirs."""

import heapq
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

from ..search.beams import Hypothesis
from ..text.direction import Direction, Term
from ..text.languages import is_chinese
from ..text.normalising.normalize import trim
from ..text.protecting.slots import protected_spans
from ..text.sentences import split_sentences, split_to_fit
from ..text.tokenising.subwords import SLOT_COUNT
from .path import Output, Segment, Sentence, prepare
from .stages import Normalising

# Indentation, tabs, and line ends that are not LF.
_LAYOUT = re.compile("(\\A[ \u3000]+|(?:(?<! ) +)?[\t\r\x0b\x0c\x85\u2028\u2029][\t\r ]*)")
_MOST_CHARACTERS_A_SUBWORD = 20
_MOST_SUBWORDS_A_CHARACTER = 4  # an unknown character is written as its bytes


class Candidate(NamedTuple):
    """One of the translations that the search found for a text.

    Attributes:
        text: The translation.
        score: Its log-probability over its length to the power of the length penalty. For several sentences, it is
            the mean of theirs.
        subwords: The number of subwords that the model wrote.
    """

    text: str
    score: float
    subwords: int = 0

    def weighted(self, share: float, opening: str = "") -> "Candidate":
        """Return the candidate as a part of a longer text, with a `share` of its score and an `opening` before it."""
        return Candidate(opening + self.text, share * self.score, self.subwords)


@dataclass(frozen=True)
class Translation:
    """The translation of a line or a text.

    Attributes:
        candidates: The best translations, best first.
        source: The language of the text. It is None if there was nothing to translate, and the text is as it was given.
        target: The language of the translation, or None likewise.
        terms: The glossary's terms in the text, each with its `source` and its `translation`.
        warning: Why the translation cannot be trusted, or "".
    """

    candidates: list[Candidate]
    source: str | None = None
    target: str | None = None
    terms: list[Term] = field(default_factory=list)
    warning: str = ""

    @property
    def text(self) -> str:
        """The text of the best candidate."""
        return self.candidates[0].text

    @property
    def score(self) -> float:
        """The score of the best candidate."""
        return self.candidates[0].score


class Line:
    """A line of the user's text, as the sentences that go down the path and the layout between them.

    Without a `direction` the line stays as it is. A sentence of over `most_subwords` is cut further. `name` is what
    messages call the line.
    """

    def __init__(self, text: str, direction: Direction | None, most_subwords: int, name: str = "the line") -> None:
        self.text = text
        self._parts = [] if direction is None else _split(Segment(name, text), direction, most_subwords)
        self.sentences = [part for part in self._parts if isinstance(part, Sentence)]

    def translation(self, outputs: Sequence[Sequence[Output[Hypothesis]]], count: int) -> Translation:
        """Join the `outputs` of each of the line's sentences into its `count` best translations."""
        translated = [sentence for sentence in self.sentences if not sentence.is_kept]
        if not translated:
            return Translation([Candidate(self.text, 0.0)])
        remaining, choices = iter(outputs), []
        for part in self._parts:
            if isinstance(part, str):
                choices.append([Candidate(part, 0.0)])
            else:
                choices.append([_candidate(output).weighted(1 / len(translated)) for output in next(remaining)])
        terms = [term for sentence in translated for term in sentence.prepared.terms]
        warning = next(filter(None, (sentence.warning for sentence in translated)), "")
        direction = translated[0].direction
        return Translation(best_joined(choices, count), direction.source, direction.target, terms, warning)


def joined_lines(lines: Sequence[Translation], count: int) -> Translation:
    """Join the translations of a text's lines into its `count` best translations."""
    translated = [line for line in lines if line.source is not None]
    share = 1 / max(1, len(translated))
    choices = []
    for number, line in enumerate(lines):
        opening = "\n" if number else ""
        choices.append([candidate.weighted(share, opening) for candidate in line.candidates])
    first = (translated or lines)[0]
    terms = [term for line in lines for term in line.terms]
    warning = next((line.warning for line in lines if line.warning), "")
    return Translation(best_joined(choices, count), first.source, first.target, terms, warning)


def best_joined(choices: Sequence[Sequence[Candidate]], count: int) -> list[Candidate]:
    """Return the `count` best ways to take one candidate from each of the `choices`, by the sum of their scores."""
    if len(choices) == 1:
        return list(choices[0][:count])
    middle = len(choices) // 2
    firsts, seconds = best_joined(choices[:middle], count), best_joined(choices[middle:], count)
    pairs = ((first, second) for first in firsts for second in seconds)
    best = heapq.nlargest(count, pairs, key=lambda pair: pair[0].score + pair[1].score)
    return [Candidate(a.text + b.text, a.score + b.score, a.subwords + b.subwords) for a, b in best]


def _candidate(output: Output[Hypothesis]) -> Candidate:
    if output.hypothesis is None:
        return Candidate(output.text, 0.0)
    return Candidate(output.text, output.hypothesis.score, len(output.hypothesis.tokens))


def _split(line: Segment, direction: Direction, most_subwords: int) -> list[str | Sentence]:
    """Return the line's sentences, in turn with the layout that stays between them."""
    if not line.text.strip():  # the path needs it, since it ends a document
        return [prepare(line, direction)]
    fits = partial(_fits, direction=direction, most_subwords=most_subwords)
    parts: list[str | Sentence] = []
    for index, cell in enumerate(_LAYOUT.split(line.text)):
        if index % 2:
            parts.append(cell)
            continue
        pieces = [piece for sentence in split_sentences(cell) for piece in split_to_fit(sentence, fits)]
        for number, piece in enumerate(filter(trim, pieces)):
            if number and not is_chinese(direction.target):
                parts.append(" ")
            parts.append(prepare(Segment(line.id, piece), direction))
    return parts


def _fits(text: str, direction: Direction, most_subwords: int) -> bool:
    """Tell whether a text has few enough subwords, terms and literals to be one sentence."""
    if len(text) <= min(2 * SLOT_COUNT, most_subwords // _MOST_SUBWORDS_A_CHARACTER - 1):
        return True
    if len(text) > _MOST_CHARACTERS_A_SUBWORD * most_subwords:
        return False
    normalized = Normalising(direction).apply(text)
    return (
        len(direction.pipeline.split(normalized, direction.source, as_source=True)) <= most_subwords
        and len(protected_spans(normalized, direction.glossary, direction.keeps_literals)) <= SLOT_COUNT
    )
