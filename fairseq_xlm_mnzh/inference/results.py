"""What `Translator` returns, and how the translation of a line or a text is joined from those of its sentences."""

import heapq
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from .backend import TargetText
from .confidence import LEFT_IN_OTHER_SCRIPT, Assessment, Cause
from .languages import prose_script
from .preprocessing import Term
from .segmenting import Line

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


class TranslationPart(NamedTuple):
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
    parts: list[TranslationPart] = field(default_factory=list)
    converted: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """The text of the best candidate."""
        return self.candidates[0].text

    @property
    def score(self) -> float:
        """The score of the best candidate."""
        return self.candidates[0].score

    @property
    def rounded_confidence(self) -> float | None:
        """The confidence as JSON has it."""
        return None if self.confidence is None else round(self.confidence, 4)


@dataclass(frozen=True)
class PairScore:
    """How probable the model finds a translation of a sentence.

    Attributes:
        score: The mean log-probability of its subwords, as in `Translation.score`.
        subwords: The translation's subwords and the end symbol. A slot such as `<ph0>` stands for a term or literal.
        log_probs: The natural logarithm of each subword's probability.
        source: The language that the sentence was read as.
        target: The language that the translation was read as.
        warning: What makes the score less meaningful, or "".
    """

    score: float
    subwords: list[str]
    log_probs: list[float]
    source: str
    target: str
    warning: str = ""

    @property
    def log_probability(self) -> float:
        """The log-probability of the whole translation."""
        return sum(self.log_probs)


class TranslatedSentence(NamedTuple):
    """One sentence at the end of the pipeline."""

    texts: list[str]  # of its candidates, best first
    targets: list[TargetText]  # what the model wrote for each, or none if the sentence needed no model
    assessment: Assessment


def join_sentences(line: Line, results: Sequence[TranslatedSentence], count: int) -> Translation:
    """Join the `results` of a line's sentences into its `count` best translations."""
    worst = _worst([_assess_foreign_line(line.text)] if line.is_foreign else [own.assessment for own in results])
    confidence, warning = worst.confidence, worst.warning
    translated = [sentence for sentence in line.sentences if not sentence.is_copied]
    if not translated:
        whole = TranslationPart(line.text, confidence, warning, causes=worst.causes)
        return Translation([Candidate(line.text, 0.0)], warning=warning, confidence=confidence, parts=[whole])
    share = 1 / max(1, sum(sentence.needs_model for sentence in translated))
    remaining, choices, parts = iter(results), [], []
    for part in line.parts:
        if isinstance(part, str):
            choices.append([Candidate(part, 0.0)])
            parts.append(TranslationPart(part))
            continue
        texts, targets, assessment = next(remaining)
        choices.append([candidate.weighted(share) for candidate in _candidates(texts, targets)])
        best, *others = dict.fromkeys(texts[:count])
        parts.append(TranslationPart(best, assessment.confidence, assessment.warning, tuple(others), assessment.causes))
    direction = translated[0].direction
    sides = {"source": line.is_converted, "target": bool(direction.written_as)}
    return Translation(
        candidates=best_joined(choices, count),
        source=direction.source,
        target=direction.written_as or direction.target,
        terms=[term for sentence in translated if not sentence.is_remembered for term in sentence.terms],
        warning=warning,
        confidence=confidence,
        is_remembered=all(sentence.is_remembered for sentence in translated),
        parts=parts,
        converted=tuple(side for side, is_converted in sides.items() if is_converted),
    )


def _candidates(texts: Sequence[str], targets: Sequence[TargetText]) -> list[Candidate]:
    """Return a sentence's candidates, with scores that can be compared between sentences.

    The search's own cannot, since with a length penalty above 1 any long translation outscores a short one.
    """
    if not targets:
        return [Candidate(texts[0], 0.0)]
    found = [target.hypothesis for target in targets]
    scale = found[0].mean_log_prob / found[0].score if found[0].score else 1.0
    return [Candidate(text, scale * one.score, one.length) for text, one in zip(texts, found, strict=True)]


def _assess_foreign_line(text: str) -> Assessment:
    if (script := prose_script(text)) is None:
        return Assessment(1.0)
    warning = f"This text is in {script} script, which is that of no source language. It is left as it is."
    return Assessment(0.0, warning, (LEFT_IN_OTHER_SCRIPT,))


def _worst(assessments: Sequence[Assessment]) -> Assessment:
    """Return the least confidence, with the warning of the least trusted sentence that has one."""
    known = [assessment.confidence for assessment in assessments if assessment.confidence is not None]
    warned = sorted((one for one in assessments if one.warning), key=lambda one: one.confidence or 0.0)
    confidence = min(known, default=1.0) if len(known) == len(assessments) else None
    return Assessment(confidence, warned[0].warning, warned[0].causes) if warned else Assessment(confidence, "")


def split_texts(texts: Sequence[str]) -> list[str]:
    """Return the lines of several texts, with a blank one after each text, which ends its document."""
    return [line for text in texts for line in (*text.split("\n"), "")]


def join_texts(texts: Sequence[str], lines: Sequence[Translation], count: int) -> list[Translation]:
    """Return the translation of each text, given those of the lines from `split_texts`."""
    ends = itertools.accumulate((text.count("\n") + 2 for text in texts), initial=0)
    return [_join_lines(lines[start : end - 1], count) for start, end in itertools.pairwise(ends)]


def _join_lines(lines: Sequence[Translation], count: int) -> Translation:
    """Join the translations of a text's lines into its `count` best translations."""
    translated = [line for line in lines if line.source is not None]
    share = 1 / max(1, len(translated))
    choices = []
    for number, line in enumerate(lines):
        opening = "\n" if number else ""
        choices.append([candidate.weighted(share, opening) for candidate in line.candidates])
    first = (translated or lines)[0]
    terms = [term for line in lines for term in line.terms]
    worst = _worst([Assessment(line.confidence, line.warning) for line in lines])
    is_remembered = bool(translated) and all(line.is_remembered for line in translated)
    candidates = best_joined(choices, count)
    parts = [part for line in lines for part in (TranslationPart("\n"), *line.parts)][1:]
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
