"""What a translation returns, and how that of a line or a text is put together from those of its sentences."""

import heapq
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ..search.beams import Hypothesis
from ..text.direction import Direction, Term, is_name
from ..text.protecting.literals import LITERAL
from ..text.scripts import LATIN, main_script
from .confidence import CERTAIN, LEFT_IN_OTHER_SCRIPT, Cause, Judgement
from .cutting import cut_line
from .path import Output, Segment, Sentence

# What a report says of each side that `Translation.converted` can name.
CONVERSIONS = {
    "source": "{} converted into the model's own script before translating",
    "target": "{} converted from the model's own script after translating",
}


class Candidate(NamedTuple):
    """One of the translations that the search found for a text.

    Attributes:
        text: The translation.
        score: For the best candidate, the mean log-probability of its subwords. The others score less by the ratio
            in which the search ranked them. For several sentences, it is the mean of theirs.
        subwords: The number of subwords that the model wrote.
    """

    text: str
    score: float
    subwords: int = 0

    def weighted(self, share: float, opening: str = "") -> "Candidate":
        """Return the candidate as a part of a longer text, with a `share` of its score and an `opening` before it."""
        return Candidate(opening + self.text, share * self.score, self.subwords)


class Part(NamedTuple):
    """A sentence or a clause of a translation, or the layout between two.

    Attributes:
        text: Its share of the best candidate.
        confidence: That of this part alone, or None.
        warning: Why it is doubtful, or "".
        alternatives: Its other translations, best first, as many as `nbest` allows.
        causes: Those of the warning, for programs that word it themselves.
    """

    text: str
    confidence: float | None = None
    warning: str = ""
    alternatives: tuple[str, ...] = ()
    causes: tuple[Cause, ...] = ()


@dataclass(frozen=True)
class Translation:
    """The translation of a line or a text.

    Attributes:
        candidates: The best translations, best first.
        source: The language of the text. It is None if there was nothing to translate, and the text is as it was given.
        target: The language of the translation, or None likewise.
        terms: The glossary's terms in the text, each with its `source` and its `translation`.
        warning: Why the translation cannot be trusted, or "".
        confidence: From 0 to 1, the estimated chance that the best candidate is near a translator's. For several
            sentences, it is the least of theirs. It is None if it was not asked for.
        is_remembered: Whether all of it comes from the translation memory.
        parts: Its sentences and the layout between them, whose texts join up to that of the best candidate.
        converted: Which of "source" and "target" went through a conversion of script, since the model has another.
    """

    candidates: list[Candidate]
    source: str | None = None
    target: str | None = None
    terms: list[Term] = field(default_factory=list)
    warning: str = ""
    confidence: float | None = None
    is_remembered: bool = False
    parts: list[Part] = field(default_factory=list)
    converted: tuple[str, ...] = ()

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
    messages call the line. One that `is_finished` is in the target language already, and gets no warning.
    `as_read` is the text in the model's own script, if that is another.
    """

    def __init__(
        self,
        text: str,
        direction: Direction | None,
        most_subwords: int,
        name: str = "the line",
        is_finished: bool = False,
        as_read: str | None = None,
    ) -> None:
        self.text = text
        self._is_foreign = direction is None and not is_finished
        self._is_converted = as_read not in (None, text)
        self._parts = [] if direction is None else cut_line(Segment(name, as_read or text), direction, most_subwords)
        self.sentences = [part for part in self._parts if isinstance(part, Sentence)]

    def translation(
        self, outputs: Sequence[Sequence[Output[Hypothesis]]], count: int, judgements: Sequence[Judgement]
    ) -> Translation:
        """Join the `outputs` and the `judgements` of the line's sentences into its `count` best translations."""
        worst = _worst([_of_foreign_line(self.text)] if self._is_foreign else judgements)
        confidence, warning = worst.confidence, worst.warning
        translated = [sentence for sentence in self.sentences if not sentence.is_copied]
        if not translated:
            whole = Part(self.text, confidence, warning, causes=worst.causes)
            return Translation([Candidate(self.text, 0.0)], warning=warning, confidence=confidence, parts=[whole])
        share = 1 / max(1, sum(not sentence.is_kept for sentence in translated))
        remaining, choices, parts = zip(outputs, judgements, strict=True), [], []
        for part in self._parts:
            if isinstance(part, str):
                choices.append([Candidate(part, 0.0)])
                parts.append(Part(part))
                continue
            own, judgement = next(remaining)
            choices.append([candidate.weighted(share) for candidate in _candidates(own)])
            best, *others = dict.fromkeys(output.text for output in own[:count])
            parts.append(Part(best, judgement.confidence, judgement.warning, tuple(others), judgement.causes))
        direction = translated[0].direction
        sides = {"source": self._is_converted, "target": bool(direction.written_as)}
        return Translation(
            candidates=best_joined(choices, count),
            source=direction.source,
            target=direction.written_as or direction.target,
            terms=[term for sentence in translated if not sentence.is_remembered for term in sentence.prepared.terms],
            warning=warning,
            confidence=confidence,
            is_remembered=all(sentence.is_remembered for sentence in translated),
            parts=parts,
            converted=tuple(side for side, is_converted in sides.items() if is_converted),
        )


def _of_foreign_line(text: str) -> Judgement:
    """Judge a line that stays as it is because its script is that of no source language."""
    prose = LITERAL.sub(" ", text)
    script = main_script(prose)
    if script is None or (script == LATIN and is_name(prose)):
        return CERTAIN
    warning = f"This text is in {script} script, which is that of no source language. It is left as it is."
    return Judgement(0.0, warning, (LEFT_IN_OTHER_SCRIPT,))


def _worst(judgements: Sequence[Judgement]) -> Judgement:
    """Return the least confidence, with the warning of the least trusted sentence that has one."""
    known = [judgement.confidence for judgement in judgements if judgement.confidence is not None]
    warned = sorted((one for one in judgements if one.warning), key=lambda one: one.confidence or 0.0)
    confidence = min(known, default=1.0) if len(known) == len(judgements) else None
    return Judgement(confidence, warned[0].warning, warned[0].causes) if warned else Judgement(confidence, "")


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
    worst = _worst([Judgement(line.confidence, line.warning) for line in lines])
    is_remembered = bool(translated) and all(line.is_remembered for line in translated)
    candidates = best_joined(choices, count)
    parts = [part for line in lines for part in (Part("\n"), *line.parts)][1:]
    converted = converted_sides(lines)
    return Translation(
        candidates, first.source, first.target, terms, worst.warning, worst.confidence, is_remembered, parts, converted
    )


def converted_sides(lines: Sequence[Translation]) -> tuple[str, ...]:
    """Return the sides that were converted in any of a text's lines."""
    return tuple(sorted({side for line in lines for side in line.converted}))


def best_joined(choices: Sequence[Sequence[Candidate]], count: int) -> list[Candidate]:
    """Return the `count` best ways to take one candidate from each of the `choices`, by the sum of their scores."""
    if len(choices) == 1:
        return list(choices[0][:count])
    middle = len(choices) // 2
    firsts, seconds = best_joined(choices[:middle], count), best_joined(choices[middle:], count)
    pairs = ((first, second) for first in firsts for second in seconds)
    best = heapq.nlargest(count, pairs, key=lambda pair: pair[0].score + pair[1].score)
    return [Candidate(a.text + b.text, a.score + b.score, a.subwords + b.subwords) for a, b in best]


def _candidates(outputs: Sequence[Output[Hypothesis]]) -> list[Candidate]:
    """Return a sentence's candidates, with scores that can be compared between sentences.

    The search's own cannot, since with a length penalty above 1 any long translation outscores a short one.
    """
    best = outputs[0].hypothesis
    if best is None:
        return [Candidate(outputs[0].text, 0.0)]
    scale = best.mean_log_prob / best.score if best.score else 1.0
    return [
        Candidate(output.text, scale * output.hypothesis.score, len(output.hypothesis.tokens))
        for output in outputs
        if output.hypothesis is not None
    ]
