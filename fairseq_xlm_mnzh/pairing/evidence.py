"""Weighs whether two texts translate each other, by the cosine of their vectors and by their lengths."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import expit

DOUBTFUL_BELOW = 0.7  # of a score

_LENGTH_SLACK = 20  # added to both lengths, since those of short texts vary more
_ODD_LENGTHS = 0.02  # the share of translations whose lengths say nothing
_EVIDENCE_PER_LOGIT = 4.0  # without it nearly every score would round to 0 or 1
_PAIRS_OF_EXPECTATION = 10  # what is expected counts as this many pairs against what is seen
_MAD_TO_DEVIATION = 1.4826
_LEAST_SPREAD, _LEAST_RATIO_SPREAD, _MOST_RATIO_SPREAD = 0.02, 0.08, 0.3


class EmbeddedTexts(NamedTuple):
    """The vectors and the lengths of one language's texts."""

    vectors: np.ndarray  # [texts, width], at unit length or zero
    lengths: np.ndarray  # [texts]

    @property
    def size(self) -> int:
        """The number of texts."""
        return len(self.lengths)

    def rows(self, chosen: slice | np.ndarray) -> "EmbeddedTexts":
        """Return some of the texts."""
        return EmbeddedTexts(self.vectors[chosen], self.lengths[chosen])


class PairFeatures(NamedTuple):
    """The cosine and the ratio of lengths of each of some pairs of texts."""

    cosines: np.ndarray
    ratios: np.ndarray  # see `length_ratios`

    @classmethod
    def of(cls, first: EmbeddedTexts, second: EmbeddedTexts) -> "PairFeatures":
        """Compare each text with the one that has the same index."""
        cosines = np.einsum("ij,ij->i", first.vectors, second.vectors, dtype=np.float32)
        return cls(cosines, length_ratios(first.lengths, second.lengths))

    @classmethod
    def joined(cls, parts: Sequence["PairFeatures"]) -> "PairFeatures":
        """Concatenate the features of several sets of pairs."""
        return cls(*(np.concatenate([np.zeros(0), *(part[field] for part in parts)]) for field in range(2)))

    def rows(self, chosen: np.ndarray) -> "PairFeatures":
        """Return the features of some of the pairs."""
        return PairFeatures(self.cosines[chosen], self.ratios[chosen])


def length_ratios(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the logarithms of the ratios of some lengths."""
    return np.log(first + _LENGTH_SLACK) - np.log(second + _LENGTH_SLACK)


class PairModel(NamedTuple):
    """The distributions of the features of translations and of unrelated texts, for one scorer and kind of text."""

    unrelated: float  # the usual cosine of texts that do not translate each other
    gap: float  # by how much that of translations is higher
    spread: float  # of the cosines of translations
    unrelated_spread: float
    ratio: float  # the usual ratio of translations' lengths
    ratio_spread: float
    unrelated_ratio_spread: float
    least_gap: float = 0.0  # so that a text with no translations in it cannot lower the standard to its own

    @classmethod
    def of(cls, translations: PairFeatures, unrelated: PairFeatures) -> "PairModel":
        """Estimate a model from some translations and some unrelated pairs."""
        high, low = translations.cosines, unrelated.cosines
        of_cosines = float(low.mean()), float(high.mean() - low.mean()), float(high.std()), float(low.std())
        return cls(*of_cosines, *_middle(translations.ratios), _middle(unrelated.ratios)[1])

    def fitted(self, translations: PairFeatures, unrelated: PairFeatures) -> "PairModel":
        """Interpolate between this model and that of some pairs, which weighs more as their number grows."""
        count = min(len(translations.cosines), len(unrelated.cosines))
        if not count:
            return self
        share = count / (count + _PAIRS_OF_EXPECTATION)
        seen = PairModel.of(translations, unrelated)
        mixed = PairModel(*(own + share * (other - own) for own, other in zip(self, seen, strict=True)))
        return mixed._replace(gap=max(mixed.gap, self.least_gap), least_gap=self.least_gap)

    def evidence(self, features: PairFeatures) -> np.ndarray:
        """Return the logarithm of how much likelier the features are for translations than for unrelated texts."""
        # This is the tangent to the odds of two normal distributions, where a cosine is equally far out in both.
        high, low = max(self.spread, _LEAST_SPREAD), max(self.unrelated_spread, _LEAST_SPREAD)
        even = self.unrelated + self.gap * low / (high + low)
        return max(0.0, self.gap) / (high * low) * (features.cosines - even) + self.length_evidence(features.ratios)

    def length_evidence(self, ratios: np.ndarray) -> np.ndarray:
        """Return the part of the evidence that lengths give."""
        narrow = min(max(self.ratio_spread, _LEAST_RATIO_SPREAD), _MOST_RATIO_SPREAD)
        wide = max(self.unrelated_ratio_spread, narrow)
        odds = wide / narrow * np.exp((ratios - self.ratio) ** 2 * (wide**-2 - narrow**-2) / 2)
        return np.log((1 - _ODD_LENGTHS) * odds + _ODD_LENGTHS)


def score_of(evidence: np.ndarray) -> np.ndarray:
    """Return scores from 0 to 1. At 0.5 the evidence is even."""
    return expit(evidence / _EVIDENCE_PER_LOGIT)


def _middle(values: np.ndarray) -> tuple[float, float]:
    """Return a median and a spread, which a minority of false translations hardly moves."""
    median = float(np.median(values))
    return median, _MAD_TO_DEVIATION * float(np.median(np.abs(values - median)))
