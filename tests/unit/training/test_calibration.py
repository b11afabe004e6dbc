"""Fitting confidence to validation pairs."""

import numpy as np
import pytest

from fairseq_xlm_mnzh.inference.confidence import BIAS, TWO_WAY_DEFAULT, ConfidenceFeatures, confidence_of
from fairseq_xlm_mnzh.training.export.calibration import fitted, nearness


def test_the_fit_finds_the_true_weights_and_leaves_the_rest_at_their_default():
    rng = np.random.default_rng(0)
    truth = TWO_WAY_DEFAULT | {BIAS: 1.0, "unsure": 3.0, "unexplained": 0.0}
    signs = [ConfidenceFeatures(rng.random(), 5 * rng.random(), 0, 0, 0) for _ in range(20_000)]
    near = rng.random(len(signs)) < [confidence_of(own, truth) for own in signs]
    assert fitted(signs, near.astype(float), TWO_WAY_DEFAULT) == pytest.approx(truth, abs=0.15)
    assert fitted([], np.array([]), TWO_WAY_DEFAULT) == TWO_WAY_DEFAULT


def test_a_paraphrase_is_near_and_another_sentence_is_not():
    paraphrase, other = nearness(["明天的天气如何", "播放音乐"], ["明天天气怎么样"] * 2, "zh")
    assert paraphrase > 0.8 and other < 0.05
