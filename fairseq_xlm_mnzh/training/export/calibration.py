"""Fits a model's confidence to how its translations of the validation pairs compare with their references."""

from collections.abc import Sequence

import numpy as np
from sacrebleu.metrics import CHRF
from scipy.optimize import minimize
from scipy.special import expit

from ...inference.confidence import BIAS, Calibration
from ...inference.signs import Signs
from ...text.languages import is_chinese
from ...text.normalising.keys import text_key
from ...text.normalising.normalize import normalize

# A translation is near its reference from this chrF on. Two translators' versions seldom score less, and unrelated
# sentences seldom more. Near the mark, a translation counts as partly near, which makes the fit steadier.
NEAR_CHRF, _BLUR = 0.25, 0.05
_CHINESE_ORDER, _ALPHABET_ORDER = 2, 6  # two Chinese characters are about as long a match as six letters
# The weights are drawn towards the default ones, which so decide whatever a small validation set cannot.
_PULL_ON_WEIGHTS, _PULL_ON_BIAS = 4.0, 0.5


def nearness(translations: Sequence[str], references: Sequence[str], language: str) -> np.ndarray:
    """Return, from 0 to 1, whether each translation is near its reference."""
    chrf = CHRF(char_order=_CHINESE_ORDER if is_chinese(language) else _ALPHABET_ORDER)

    def key(text: str) -> str:
        return text_key(normalize(text, language), language)

    pairs = zip(translations, references, strict=True)
    scores = np.array([chrf.sentence_score(key(own), [key(reference)]).score / 100 for own, reference in pairs])
    return expit((scores - NEAR_CHRF) / _BLUR)


def fitted(signs: Sequence[Signs], near: np.ndarray, default: Calibration) -> Calibration:
    """Return the logistic regression of `near` on the signs. No sign of doubt may raise the confidence."""
    names = [BIAS, *Signs._fields]
    inputs = np.column_stack([np.ones(len(signs)), -np.array(signs).reshape(len(signs), len(Signs._fields))])
    start = np.array([default[name] for name in names])
    pull = np.array([_PULL_ON_BIAS] + [_PULL_ON_WEIGHTS] * len(Signs._fields))

    def loss_and_gradient(weights: np.ndarray) -> tuple[float, np.ndarray]:
        logits, away = inputs @ weights, weights - start
        loss = (np.logaddexp(0, logits) - near * logits).sum() + pull @ away**2 / 2
        return loss, inputs.T @ (expit(logits) - near) + pull * away

    bounds = [(None, None)] + [(0, None)] * len(Signs._fields)
    weights = minimize(loss_and_gradient, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return {name: round(float(weight), 3) for name, weight in zip(names, weights, strict=True)}
