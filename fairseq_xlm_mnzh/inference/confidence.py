"""Estimates how far each translation can be trusted, with no reference, and says why not.

The confidence is a logistic regression on a few features. Checks of a translation against its source can cap it.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..text.languages import is_chinese
from ..text.protecting.slots import Slotted
from ..text.tokenising.subwords import SLOT_COUNT
from ..text.tokenising.word_list import tokens
from .backend import Backend, TargetText
from .preprocessing import Sentence

Calibration = dict[str, float]  # a bias, and what each of the `ConfidenceFeatures` takes from it, in log-odds
BIAS = "bias"
DOUBTFUL_BELOW = 0.5

# These serve a model that has no calibration of its own. They are rounded from benchmarks/confidence.py --fit.
TWO_WAY_DEFAULT = {BIAS: 3.1, "unsure": 1.55, "unexplained": 0.32, "unseen": 1.1, "short": 1.0, "repeated": 1.4}
ONE_WAY_DEFAULT = {BIAS: 2.8, "unsure": 2.3, "unexplained": 0.0, "unseen": 2.25, "short": 1.3, "repeated": 1.9}

_MOST_AFTER_FAILED_CHECK = 0.4
_WORST_LOG_PROB = -12.0  # so that one impossible token does not outweigh a sentence
_USUAL_SHORTNESS = 0.75  # of the expected length; a translation that is no shorter has no gap in its coverage
_MOST_CAUSES = _MOST_WORDS_NAMED = 3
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


class ConfidenceFeatures(NamedTuple):
    """What is measured of one translation. Each is 0 at best, and grows with doubt. Model folders store these names."""

    unsure: float  # the mean loss of its tokens
    unexplained: float  # the mean loss of the source's tokens given the translation, or 0 if the model is one-way
    unseen: float  # the share of the source's words that training never saw
    short: float  # the logarithm of how far it falls short of the usual length
    repeated: float  # the share of its bigrams that it has written before, beyond the source's share


# A feature that is no higher than this is usual in good translations, and so is not named as a cause.
_USUAL = ConfidenceFeatures(unsure=0.5, unexplained=2.0, unseen=0.0, short=0.1, repeated=0.05)


class Cause(NamedTuple):
    """A cause of a warning, for programs that word it themselves: a stable `code`, and any `words` that it is about."""

    code: str
    words: tuple[str, ...] = ()


LEFT_IN_OTHER_SCRIPT, READ_IN_OTHER_SCRIPT = Cause("left_in_other_script"), Cause("read_in_other_script")


class Assessment(NamedTuple):
    """How far a translation can be trusted. The confidence is None where it was not asked for."""

    confidence: float | None
    warning: str = ""
    causes: tuple[Cause, ...] = ()
    features: ConfidenceFeatures | None = None  # if the model wrote the translation


def confidence_of(features: ConfidenceFeatures, calibration: Calibration) -> float:
    """Return the estimated chance that a translation with these features is near a translator's."""
    log_odds = calibration[BIAS] - sum(calibration[name] * value for name, value in features._asdict().items())
    return (1 + math.tanh(log_odds / 2)) / 2


@dataclass(frozen=True)
class ConfidenceEstimator:
    """Assesses the translations of a model that was `trained` in some directions, and has `calibrations` for some."""

    backend: Backend
    trained: Collection[tuple[str, str]]
    calibrations: Mapping[str, Calibration]
    advice: str = ""  # ends each warning of low confidence

    def assess(self, sentences: Sequence[Sentence], best: Sequence[TargetText | None]) -> list[Assessment]:
        """Assess each sentence's `best` translation, which is None where the sentence needed no model."""
        # What a translation leaves out, it cannot lead back to.
        two_way = [target for target in best if target and target.source.languages[::-1] in self.trained]
        reverse_losses = {
            target.source: -float(np.maximum(log_probs, _WORST_LOG_PROB).mean())
            for target, log_probs in zip(two_way, self.backend.score_reverse(two_way), strict=True)
        }
        assessments = []
        for sentence, target in zip(sentences, best, strict=True):
            features = (
                None if target is None else self._features(sentence, target, reverse_losses.get(target.source, 0))
            )
            if warning := sentence.script_warning:
                cause = LEFT_IN_OTHER_SCRIPT if target is None else READ_IN_OTHER_SCRIPT
                assessments.append(Assessment(0.0, warning, (cause,), features))
            elif target is None or features is None:
                assessments.append(Assessment(1.0))
            else:
                assessments.append(self._assessment(sentence, target, features))
        return assessments

    def _features(self, sentence: Sentence, target: TargetText, reverse_loss: float) -> ConfidenceFeatures:
        unseen, words = _unseen_words(sentence)
        return ConfidenceFeatures(
            unsure=-target.hypothesis.mean_log_prob,
            unexplained=float(reverse_loss),
            unseen=len(unseen) / max(1, words),
            short=_shortness(sentence, self.backend.measure(sentence.source).subwords, target.hypothesis.length - 1),
            repeated=self.backend.repetition(target),
        )

    def _assessment(self, sentence: Sentence, target: TargetText, features: ConfidenceFeatures) -> Assessment:
        languages = sentence.source.languages
        default = TWO_WAY_DEFAULT if languages[::-1] in self.trained else ONE_WAY_DEFAULT
        calibration = default | self.calibrations.get("-".join(languages), {})
        confidence, failures = confidence_of(features, calibration), _failed_checks(sentence, target)
        reasons = _reasons(sentence, features, calibration) if confidence < DOUBTFUL_BELOW else []
        if failures:
            confidence = min(confidence, _MOST_AFTER_FAILED_CHECK)
        if confidence >= DOUBTFUL_BELOW:
            return Assessment(confidence, features=features)
        causes = tuple((failures + reasons)[:_MOST_CAUSES])
        warning = f"This translation is doubtful: {'; '.join(map(_worded, causes))}."
        if reasons and self.advice:
            warning += f" {self.advice}"
        return Assessment(confidence, warning, causes, features)


def _failed_checks(sentence: Sentence, target: TargetText) -> list[Cause]:
    """Return what is wrong with a translation whatever its features are."""
    failures = [Cause("torn")] if sentence.segment.is_torn else []
    written = "".join(target.text.texts)
    if lost := [value for value in sentence.literals_without_slots if value not in written]:
        failures.append(Cause("lacks", _distinct(lost)))
    return failures


def _unseen_words(sentence: Sentence) -> tuple[list[str], int]:
    """Return the words that the model reads in a sentence and training never had, and the number of all of them.

    Chinese has no word list, so its characters are counted.
    """
    language = sentence.direction.source_language
    unseen, total = [], 0
    for number, text in enumerate(Slotted.of(sentence.normalized, sentence.spans[:SLOT_COUNT]).texts):
        for token in tokens(text, language.rules):
            word = text[token.start : token.end]
            if not any(map(str.isalpha, word)) or (number and token.start == 0 and not is_chinese(language.code)):
                continue  # It is a mark, or the ending of a slot.
            total += 1
            if is_chinese(language.code):
                is_seen = sentence.direction.pipeline.is_in_vocabulary(word)
            else:
                is_seen = language.words.count(token.key) > 0
            if not is_seen:
                unseen.append(word)
    return unseen, total


def _shortness(sentence: Sentence, source_length: int, target_length: int) -> float:
    source_mean, target_mean = (
        sentence.direction.source_stats.mean_subwords,
        sentence.direction.target_stats.mean_subwords,
    )
    if not source_mean or not target_mean:
        return 0.0
    expected = _USUAL_SHORTNESS * source_length * target_mean / source_mean
    return max(0.0, math.log((expected + 2) / (target_length + 2)))  # A token more or less means little.


def _reasons(sentence: Sentence, features: ConfidenceFeatures, calibration: Calibration) -> list[Cause]:
    """Return what lowers a confidence, the weightiest first."""
    costs = {
        name: calibration[name] * (value - usual)
        for name, value, usual in zip(ConfidenceFeatures._fields, features, _USUAL, strict=True)
    }
    reasons = []
    for name in sorted(costs, key=lambda name: -costs[name]):
        if costs[name] > 0:
            reasons.append(Cause(name, _distinct(_unseen_words(sentence)[0]) if name == "unseen" else ()))
    return reasons or [Cause("weak")]


def _distinct(words: Sequence[str]) -> tuple[str, ...]:
    return tuple(word.strip() for word in dict.fromkeys(words))


def _worded(cause: Cause) -> str:
    more = len(cause.words) - _MOST_WORDS_NAMED
    listed = ", ".join(cause.words[:_MOST_WORDS_NAMED]) + (f" and {more} more" if more > 0 else "")
    return _WORDING[cause.code].format(listed)
