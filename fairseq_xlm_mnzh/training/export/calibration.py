"""Fits a model's confidence to how its translations of the validation pairs compare with their references."""

import statistics
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from sacrebleu.metrics import CHRF
from scipy.optimize import minimize
from scipy.special import expit

from ...inference.confidence import BIAS, Calibration, ConfidenceFeatures
from ...inference.pipeline import buffers, translate_sentences
from ...inference.results import join_sentences
from ...inference.translator import Translator
from ...text.languages import is_chinese
from ...text.normalising.keys import text_key
from ...text.normalising.normalize import normalize

# A translation is near its reference from this chrF on. Two translators' versions seldom score less, and unrelated
# sentences seldom more. Near the mark, a translation counts as partly near, which makes the fit steadier.
NEAR_CHRF, _BLUR = 0.25, 0.05
_CHINESE_ORDER, _ALPHABET_ORDER = 2, 6  # two Chinese characters are about as long a match as six letters
# The weights are drawn towards the default ones, which so decide whatever a small validation set cannot.
_PULL_ON_WEIGHTS, _PULL_ON_BIAS = 4.0, 0.5


def translate_with_features(
    translator: Translator, lines: Iterable[str], source: str, target: str
) -> Iterator[tuple[str, ConfidenceFeatures | None]]:
    """Yield each line's translation with the mean of its sentences' features, which is None if the model saw none."""
    pipeline = translator.pipeline(source, target)
    for texts in buffers(lines):
        split = pipeline.split_and_preprocess(texts)
        sentences = [sentence for line in split for sentence in line.sentences]
        results = iter(
            translate_sentences(sentences, pipeline.backend, pipeline.search, pipeline.document, pipeline.estimator)
        )
        for line in split:
            own = [next(results) for _ in line.sentences]
            found = [result.assessment.features for result in own if result.assessment.features]
            mean = ConfidenceFeatures(*map(statistics.fmean, zip(*found, strict=True))) if found else None
            yield join_sentences(line, own, 1).text, mean


def nearness(translations: Sequence[str], references: Sequence[str], language: str) -> np.ndarray:
    """Return, from 0 to 1, whether each translation is near its reference."""
    chrf = CHRF(char_order=_CHINESE_ORDER if is_chinese(language) else _ALPHABET_ORDER)

    def key(text: str) -> str:
        return text_key(normalize(text, language), language)

    pairs = zip(translations, references, strict=True)
    scores = np.array([chrf.sentence_score(key(own), [key(reference)]).score / 100 for own, reference in pairs])
    return expit((scores - NEAR_CHRF) / _BLUR)


def fitted(features: Sequence[ConfidenceFeatures], near: np.ndarray, default: Calibration) -> Calibration:
    """Return the logistic regression of `near` on the features. No sign of doubt may raise the confidence."""
    names = [BIAS, *ConfidenceFeatures._fields]
    inputs = np.column_stack(
        [np.ones(len(features)), -np.array(features).reshape(len(features), len(ConfidenceFeatures._fields))]
    )
    start = np.array([default[name] for name in names])
    pull = np.array([_PULL_ON_BIAS] + [_PULL_ON_WEIGHTS] * len(ConfidenceFeatures._fields))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = inputs @ weights, weights - start
        loss = (np.logaddexp(0, logits) - near * logits).sum() + pull @ away**2 / 2
        return loss, inputs.T @ (expit(logits) - near) + pull * away

    bounds = [(None, None)] + [(0, None)] * len(ConfidenceFeatures._fields)
    weights = minimize(loss_and_gradient, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}
