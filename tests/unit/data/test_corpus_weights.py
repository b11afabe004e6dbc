"""The mixture of corpora that is most like the validation set."""

import numpy as np
import pytest

from fairseq_xlm_mnzh.data.corpus_weights import mixture_shares


def test_the_mixture_is_the_likeliest_on_a_grid():
    likelihoods = np.random.default_rng(0).random((2, 40)) ** 3
    grid = np.linspace(0, 1, 1001)
    best = max(grid, key=lambda share: np.log(share * likelihoods[0] + (1 - share) * likelihoods[1]).sum())
    assert mixture_shares(np.log(likelihoods) - 900)[0] == pytest.approx(best, abs=0.002)
