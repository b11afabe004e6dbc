"""Mining by margin."""

import numpy as np
import torch

from fairseq_xlm_mnzh.pairing import mining
from fairseq_xlm_mnzh.pairing.evidence import EmbeddedTexts, PairModel

CPU = torch.device("cpu")


def unit(vectors):
    return (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)


def test_blocks_find_the_neighbours_that_one_table_would(monkeypatch):
    monkeypatch.setattr(mining, "_BLOCK_ROWS", 16)
    first, second = (unit(np.random.default_rng(count).normal(size=(count, 8))) for count in (50, 35))
    cosines = first @ second.T
    for found, table in zip(mining.nearest(first, second, 5, CPU), (cosines, cosines.T), strict=True):
        assert (found.indices.numpy() == np.argsort(-table, axis=1)[:, :5]).all()


def test_translations_are_found_and_sentences_that_are_all_alike_are_not():
    rng = np.random.default_rng(0)
    meanings, hub = rng.normal(size=(30, 200)), rng.normal(size=200)
    sides = []
    for _ in range(2):
        loose, alike = rng.normal(size=(100, 200)), hub + 0.3 * rng.normal(size=(20, 200))
        sides.append(
            EmbeddedTexts(unit(np.vstack([meanings + 0.6 * rng.normal(size=(30, 200)), loose, alike])), np.ones(150))
        )
    mined = mining.mine(*sides, PairModel(0.0, 0.7, 0.1, 0.1, 0.0, 0.2, 0.6), CPU)
    is_kept = mined.scores > 0.5
    assert mined.first[is_kept].tolist() == mined.second[is_kept].tolist() == list(range(30))
