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

_WORDING = {
    "torn": "the sentence is far longer than the model's training sentences, and was cut where it has no pause",
    "lacks": "it lacks {}",
    "unsure": "the model is unsure of its words",
    "unexplained": "it does not lead back to the source",
    "unseen": "the model never saw {}",
    "short": "it is so short that a part may be missing",
    "repeated": "it repeats itself",
    "weak": "few of this model's translations were right in validation",
}
# A sign that is no higher than this is usual in good translations, and so is no reason.
_USUAL = Signs(unsure=0.5, unexplained=2.0, unseen=0.0, short=0.1, repeated=0.05)
_MOST_REASONS = _MOST_WORDS_NAMED = 3


class Cause(NamedTuple):
    """A cause of a warning, for programs that word it themselves: a stable `code`, and any `words` that it is about."""

    code: str
    words: tuple[str, ...] = ()


LEFT_IN_OTHER_SCRIPT, READ_IN_OTHER_SCRIPT = Cause("left_in_other_script"), Cause("read_in_other_script")


class Judgement(NamedTuple):
    """How far a translation can be trusted. The confidence is None where it was not asked for."""

    confidence: float | None
    warning: str
    causes: tuple[Cause, ...] = ()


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
                cause = LEFT_IN_OTHER_SCRIPT if hypothesis is None else READ_IN_OTHER_SCRIPT
                judgements.append(Judgement(0.0, warning, (cause,)))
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
        causes = tuple((flaws + reasons)[:_MOST_REASONS])
        warning = f"This translation is doubtful: {'; '.join(map(_worded, causes))}."
        return Judgement(confidence, f"{warning} {self._advice}" if reasons and self._advice else warning, causes)


def _flaws(sentence: Sentence, hypothesis: Hypothesis) -> list[Cause]:
    """Return what is wrong with a translation whatever its signs are."""
    flaws, direction = [], sentence.direction
    if sentence.segment.is_torn:
        flaws.append(Cause("torn"))
    if direction.keeps_literals:
        without_slot = [span for span in sentence.spans[SLOT_COUNT:] if span.kind in PROTECTED_KINDS]
    else:
        without_slot = [span for _, span in sentence.masked.hidden if span.kind != NAME_KIND]
    if without_slot:
        written = direction.pipeline.decode(hypothesis.tokens.tolist())
        if lost := [span.value for span in without_slot if span.value not in written]:
            flaws.append(Cause("lacks", _distinct(lost)))
    return flaws


def _reasons(sentence: Sentence, signs: Signs, calibration: Calibration) -> list[Cause]:
    """Return what lowers a confidence, the weightiest first."""
    costs = {
        name: calibration[name] * (value - usual)
        for name, value, usual in zip(Signs._fields, signs, _USUAL, strict=True)
    }
    reasons = []
    for name in sorted(costs, key=lambda name: -costs[name]):
        if costs[name] > 0:
            reasons.append(Cause(name, _distinct(unseen_words(sentence)[0]) if name == "unseen" else ()))
    return reasons or [Cause("weak")]


def _distinct(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.strip() for word in dict.fromkeys(words))


def _worded(cause: Cause) -> str:
    more = len(cause.words) - _MOST_WORDS_NAMED
    listed = ", ".join(cause.words[:_MOST_WORDS_NAMED]) + (f" and {more} more" if more > 0 else "")
    return _WORDING[cause.code].format(listed)
