"""A line as sentences to translate and text to keep, and its translations from theirs."""

import heapq
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..text.direction import Direction, Prepared, Term
from ..text.languages import is_chinese
from ..text.normalising.normalize import normalize, trim
from ..text.protecting.literals import LITERAL
from ..text.protecting.slots import protected_spans
from ..text.sentences import split_sentences, split_to_fit
from ..text.tokenising.subwords import SLOT_COUNT

# Indentation, tabs, and line ends that are not LF.
_KEPT = re.compile("(\\A[ \u3000]+|(?:(?<! ) +)?[\t\r\x0b\x0c\x85\u2028\u2029][\t\r ]*)")
_MOST_CHARACTERS_A_SUBWORD = 20


class Candidate(NamedTuple):
    text: str
    score: float  # the search's: a log-probability over the length; for several sentences, the mean
    subwords: int = 0  # that the model wrote

    def weighted(self, share: float, opening: str = "") -> "Candidate":
        return Candidate(opening + self.text, share * self.score, self.subwords)


@dataclass(frozen=True)
class Translation:
    candidates: list[Candidate]  # best first
    source: str | None = None  # None where there was nothing to translate, and the text is as it was given
    target: str | None = None
    terms: list[Term] = field(default_factory=list)
    warning: str = ""

    @property
    def text(self) -> str:
        return self.candidates[0].text

    @property
    def score(self) -> float:
        return self.candidates[0].score


class Line:
    """`parts` holds a sentence for the model, or text that stays, in turn with the gaps between."""

    def __init__(self, text: str, direction: Direction | None, most_subwords: int) -> None:
        self.text = text
        self.direction = direction
        self.parts: list[str | Prepared] = [text] if direction is None else []
        self.warning = ""
        for index, cell in enumerate(_KEPT.split(text) if direction else ()):
            if index % 2:
                self.parts.append(cell)
            elif direction is not None:
                self._add_sentences(cell, direction, _fitting(direction, most_subwords))
        self.sentences = [part for part in self.parts if isinstance(part, Prepared)]
        self.found: list[list[Candidate]] = []  # for each of them

    def _add_sentences(self, cell: str, direction: Direction, fits: Callable[[str], bool]) -> None:
        pieces = [piece for sentence in split_sentences(cell) for piece in split_to_fit(sentence, fits)]
        for number, piece in enumerate(filter(trim, pieces)):
            self.parts.append(" " * (number > 0 and not is_chinese(direction.target)))
            normalized = _as_read(piece, direction)
            if any(map(str.isalpha, LITERAL.sub("", normalized))):
                self.parts.append(direction.prepare(normalized))
                self.warning = self.warning or direction.script_fault(normalized)
            else:
                self.parts.append(trim(piece))

    def translation(self, count: int) -> Translation:
        if self.direction is None or not self.sentences:
            return Translation([Candidate(self.text, 0.0)])
        found, share = iter(self.found), 1 / len(self.found)
        choices = [
            [Candidate(part, 0.0)] if isinstance(part, str) else [one.weighted(share) for one in next(found)]
            for part in self.parts
        ]
        terms = [term for sentence in self.sentences for term in sentence.terms]
        warning = self.warning and f"This text is {self.warning}"
        return Translation(best_joined(choices, count), self.direction.source, self.direction.target, terms, warning)


def best_joined(choices: Sequence[Sequence[Candidate]], count: int) -> list[Candidate]:
    """The `count` best ways to take one of each, by the sum of their scores."""
    if len(choices) == 1:
        return list(choices[0][:count])
    firsts, seconds = (
        best_joined(half, count) for half in (choices[: len(choices) // 2], choices[len(choices) // 2 :])
    )
    best = heapq.nlargest(
        count, ((a, b) for a in firsts for b in seconds), key=lambda pair: pair[0].score + pair[1].score
    )
    return [Candidate(a.text + b.text, a.score + b.score, a.subwords + b.subwords) for a, b in best]


def _as_read(text: str, direction: Direction) -> str:
    return direction.pipeline.languages[direction.source].source_view(normalize(text, direction.source))


def _fitting(direction: Direction, most_subwords: int) -> Callable[[str], bool]:
    def fits(text: str) -> bool:
        if len(text) <= min(2 * SLOT_COUNT, most_subwords // 4 - 1):  # a character is at most four bytes
            return True
        if len(text) > _MOST_CHARACTERS_A_SUBWORD * most_subwords:
            return False
        normalized = _as_read(text, direction)
        return (
            len(direction.pipeline.split(normalized, direction.source, as_source=True)) <= most_subwords
            and len(protected_spans(normalized, direction.glossary, direction.keeps_literals)) <= SLOT_COUNT
        )

    return fits
