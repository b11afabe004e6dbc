"""The distribution of the tokens that a masked language model predicts."""

import numpy as np
import pytest

from batching import COMMON, RARE, masker
from fairseq_xlm_mnzh.data.masking import inclusion_chances
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, FIRST_TEXT_ID, MASK, PAD


@pytest.mark.parametrize(
    ("chosen", "mask", "random", "power"), [(0.15, 0.8, 0.1, 0.5), (0.3, 0.5, 0.4, 0), (0.15, 1, 0, 1)]
)
def test_masking_has_the_stated_distribution(chosen, mask, random, power):
    rng = np.random.default_rng(0)
    tokens = rng.choice([COMMON, RARE, EOS, PAD], (400, 500), p=[0.72, 0.08, 0.1, 0.1])
    inputs, target = masker(chosen=chosen, mask=mask, random=random, frequency_power=power)(tokens, rng)
    picked = target != PAD

    assert not picked[tokens < FIRST_TEXT_ID].any()
    assert (target[picked] == tokens[picked]).all()
    assert (inputs[~picked] == tokens[~picked]).all()
    assert picked[tokens >= FIRST_TEXT_ID].mean() == pytest.approx(chosen, abs=1e-4)
    assert picked[tokens == RARE].mean() / picked[tokens == COMMON].mean() == pytest.approx(9**power, rel=0.04)
    assert (inputs[picked] == MASK).mean() == pytest.approx(mask, abs=0.01)
    assert (inputs[picked] == tokens[picked]).mean() == pytest.approx(1 - mask - random, abs=0.01)
    assert ((inputs[picked] == MASK) | (inputs[picked] >= FIRST_TEXT_ID)).all()


def test_chances_are_capped_at_one_and_keep_their_total():
    assert inclusion_chances(np.array([100.0, 3, 1, 0]), 2).tolist() == [1, 0.75, 0.25, 0]
    assert inclusion_chances(np.array([5.0, 1, 0]), 2).tolist() == [1, 1, 0]


def test_even_the_smallest_batch_has_a_target():
    for seed in range(20):
        assert masker()(np.array([[COMMON, EOS]]), np.random.default_rng(seed))[1].tolist() == [[COMMON, PAD]]
