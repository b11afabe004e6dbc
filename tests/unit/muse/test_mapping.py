"""Nearest neighbours by CSLS."""

import numpy as np
import torch

from fairseq_xlm_mnzh.muse.mapping import nearest
from fairseq_xlm_mnzh.muse.vectors import unit


def test_csls_equals_its_formula(monkeypatch):
    monkeypatch.setattr("fairseq_xlm_mnzh.muse.mapping._BLOCK_SCORES", 100)
    x, y = (unit(np.random.default_rng(rows).normal(size=(rows, 4)) + 0.5) for rows in (30, 40))

    def neighbourhood_similarity(vector, others):
        return np.mean(sorted(others @ vector)[-10:])

    expected = [
        max(range(40), key=lambda j: 2 * a @ y[j] - neighbourhood_similarity(a, y) - neighbourhood_similarity(y[j], x))
        for a in x
    ]
    assert nearest(*map(torch.from_numpy, (x, y, x)))[:, 0].tolist() == expected != (x @ y.T).argmax(axis=1).tolist()
