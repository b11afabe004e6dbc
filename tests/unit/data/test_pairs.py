"""Batches of pairs: joined for TLM, too long, and weighted."""

from collections import Counter

import numpy as np
import pytest
import torch

from batching import batches, masker, numbered_sentences, unmasked
from fairseq_xlm_mnzh.data.batches import BatchLimits
from fairseq_xlm_mnzh.data.pairs import Side, TranslationPairs
from fairseq_xlm_mnzh.storage.token_files import TokenList
from fairseq_xlm_mnzh.tasks.xlm_tlm import JoinedPairs
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, PAD


def test_tlm_rows_restart_positions_and_come_in_both_orders():
    first, second = numbered_sentences(60), numbered_sentences(60, first=1000)[::-1]
    source = JoinedPairs("a-b", (Side(0, TokenList(first)), Side(1, TokenList(second))), 20, True, masker())
    orders = Counter()
    for batch in batches([source], BatchLimits(100, None), training=True):
        assert batch["target"].numel() <= 100
        inputs = batch["net_input"]
        for row, languages, positions in zip(unmasked(batch), inputs["languages"], inputs["positions"], strict=True):
            halves = [(languages == language) & (row != PAD) for language in (0, 1)]
            assert row[halves[1]].tolist() == second[first.index(row[halves[0]].tolist())]
            assert all(positions[half].tolist() == list(range(half.sum())) for half in halves)
            orders[int(languages[0])] += 1
    assert orders.total() == 60
    assert min(orders[0], orders[1]) > 15


@pytest.mark.parametrize(("training", "rows", "fate"), [(True, 50, "skipped"), (False, 70, "cut short")])
def test_long_pairs_are_counted_and_only_training_skips_them(training, rows, fate, caplog):
    side = Side(0, TokenList(numbered_sentences(70)))
    all_batches = batches([TranslationPairs("a-b", (side, side), 6, training)], BatchLimits(30, None), training)
    ids = torch.cat([batch["id"] for batch in all_batches]).tolist()
    assert len(ids) == len(set(ids)) == rows
    assert all(batch["target"].size(1) <= 6 and batch["target"].numel() <= 30 for batch in all_batches)
    assert "20 of 70 rows" in caplog.text
    assert fate in caplog.text


def test_rows_come_as_often_as_their_weights_say():
    side = Side(0, TokenList([[50, EOS]] * 30))
    pairs, weights = TranslationPairs("a-b", (side, side), 9, training=True), np.repeat([2.5, 0.25, 0], 10)
    pairs.weigh_rows(weights)
    _, plans = pairs.training_plans(BatchLimits(None, 100), np.random.default_rng(0))
    counts = np.bincount(np.concatenate([next(plans) for _ in range(2000)]), minlength=30)
    np.testing.assert_allclose(counts / 2000, weights, atol=0.05)
