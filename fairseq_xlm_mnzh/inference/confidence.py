"""Says how far each translation can be trusted, and why not."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ..search.beams import Hypothesis
from ..text.protecting.finding import NAME_KIND, PROTECTED_KINDS
from ..text.tokenising.subwords import SLOT_COUNT
from .engine import Engine
from .sentence import Sentence
from .signs import Signs, measure_signs, unseen_words

Calibration = dict[str, float]  # a bias, and what each of the `Signs` takes from it, in log-odds
BIAS = "bias"
DOUBTFUL_BELOW = 0.5
_AT_BEST_WHEN_FLAWED = 0.4

# These serve a model that has no calibration of its own. They are rounded from benchmarks/confidence.py --fit.
TWO_WAY_DEFAULT = {BIAS: 3.1, "unsure": 1.55, "unexplained": 0.32, "unseen": 1.1, "short": 1.0, "repeated": 1.4}
ONE_WAY_DEFAULT = {BIAS: 2.8, "unsure": 2.3, "unexplained": 0.0, "unseen": 2.25, "short": 1.3, "repeated": 1.9}

_REASONS = {
    "unsure": "the model is unsure of its words",
    "unexplained": "it does not lead back to the source",
    "short": "it is so short that a part may be missing",
    "repeated": "it repeats itself",
}
# A sign that is no higher than this is usual in good translations, and so is no reason.
_USUAL = Signs(unsure=0.5, unexplained=2.0, unseen=0.0, short=0.1, repeated=0.05)
_MOST_REASONS = _MOST_WORDS_NAMED = 3


class Judgement(NamedTuple):
    """How far a translation can be trusted. The confidence is None where it was not asked for."""

    confidence: float | None
    warning: str


CERTAIN = Judgement(1.0, "")


def confidence_of(signs: Signs, calibration: Calibration) -> float:
    """Return the estimated chance that a translation with these signs is near a translator's."""
    log_odds = calibration[BIAS] - sum(calibration[name] * value for name, value in signs._asdict().items())
    return (1 + math.tanh(log_odds / 2)) / 2


def unjudged(sentences: Sequence[Sentence]) -> list[Judgement]:
    """Return judgements that cost no time: no confidence, and only the warning of an unknown script."""
    return [Judgement(None, sentence.warning) for sentence in sentences]


class Judge:
    """Judges the translations of an engine, which was `trained` in some directions and has `calibrations` for some.

    Any `advice` ends each warning of low confidence.
    """

    def __init__(
        self,
        engine: Engine,
        trained: Collection[tuple[str, str]],
        calibrations: Mapping[str, Calibration],
        advice: str = "",
    ) -> None:
        self._engine, self._trained, self._calibrations, self._advice = engine, trained, calibrations, advice

    def calibration(self, source: str, target: str) -> Calibration:
        """Return a direction's own calibration, or else the default."""
        default = TWO_WAY_DEFAULT if (target, source) in self._trained else ONE_WAY_DEFAULT
        return default | self._calibrations.get(f"{source}-{target}", {})

    def signs(self, sentences: Sequence[Sentence], best: Sequence[Hypothesis | None]) -> dict[int, Signs]:
        """Return the signs of each sentence that has a `best` hypothesis, by its place."""
        pairs = {place: (sentences[place], found) for place, found in enumerate(best) if found is not None}
        return dict(zip(pairs, measure_signs(list(pairs.values()), self._engine, self._trained), strict=True))

    def judgements(self, sentences: Sequence[Sentence], best: Sequence[Hypothesis | None]) -> list[Judgement]:
        """Judge each sentence's `best` hypothesis, which is None where the model did not see the sentence."""
        signs, judgements = self.signs(sentences, best), []
        for place, (sentence, hypothesis) in enumerate(zip(sentences, best, strict=True)):
            if warning := sentence.warning:
                judgements.append(Judgement(0.0, warning))
            elif hypothesis is None:
                judgements.append(CERTAIN)
            else:
                judgements.append(self._judged(sentence, hypothesis, signs[place]))
        return judgements

    def _judged(self, sentence: Sentence, hypothesis: Hypothesis, signs: Signs) -> Judgement:
        calibration = self.calibration(sentence.direction.source, sentence.direction.target)
        confidence, flaws = confidence_of(signs, calibration), _flaws(sentence, hypothesis)
        reasons = _reasons(sentence, signs, calibration) if confidence < DOUBTFUL_BELOW else []
        if flaws:
            confidence = min(confidence, _AT_BEST_WHEN_FLAWED)
        if confidence >= DOUBTFUL_BELOW:
            return Judgement(confidence, "")
        warning = f"This translation is doubtful: {'; '.join((flaws + reasons)[:_MOST_REASONS])}."
        return Judgement(confidence, f"{warning} {self._advice}" if reasons and self._advice else warning)


def _flaws(sentence: Sentence, hypothesis: Hypothesis) -> list[str]:
    """Return what is wrong with a translation whatever its signs are."""
    flaws, direction = [], sentence.direction
    if sentence.segment.is_torn:
        flaws.append(
            "the sentence is far longer than the model's training sentences, and was cut where it has no pause"
        )
    if direction.keeps_literals:
        without_slot = [span for span in sentence.spans[SLOT_COUNT:] if span.kind in PROTECTED_KINDS]
    else:
        without_slot = [span for _, span in sentence.masked.hidden if span.kind != NAME_KIND]
    if without_slot:
        written = direction.pipeline.decode(hypothesis.tokens.tolist())
        if lost := [span.value for span in without_slot if span.value not in written]:
            flaws.append(f"it lacks {_listed(lost)}")
    return flaws


def _reasons(sentence: Sentence, signs: Signs, calibration: Calibration) -> list[str]:
    """Return what lowers a confidence, the weightiest first."""
    costs = {
        name: calibration[name] * (value - usual)
        for name, value, usual in zip(Signs._fields, signs, _USUAL, strict=True)
    }
    reasons = []
    for name in sorted(costs, key=lambda name: -costs[name]):
        if costs[name] > 0 and name == "unseen":
            reasons.append(f"the model never saw {_listed(unseen_words(sentence)[0])}")
        elif costs[name] > 0:
            reasons.append(_REASONS[name])
    return reasons or ["few of this model's translations were right in validation"]


def _listed(words: Sequence[str]) -> str:
    distinct = [word.strip() for word in dict.fromkeys(words)]
    more = len(distinct) - _MOST_WORDS_NAMED
    return ", ".join(distinct[:_MOST_WORDS_NAMED]) + (f" and {more} more" if more > 0 else "")
