"""Subword sampling, weights for each corpus, the linear schedule, and Muon."""

import random
from argparse import Namespace
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from fairseq.optim import FairseqOptimizer
from hypothesis import given
from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh.corpus.vocabulary import learn_vocabulary
from fairseq_xlm_mnzh.data.batches import BatchLimits
from fairseq_xlm_mnzh.data.corpus_weights import mixture_shares
from fairseq_xlm_mnzh.data.pairs import Side, TranslationPairs
from fairseq_xlm_mnzh.data.subword_sampling import SubwordSampling, merge_table
from fairseq_xlm_mnzh.modules.attention import linear
from fairseq_xlm_mnzh.optim import linear_schedule
from fairseq_xlm_mnzh.optim.muon import Muon
from fairseq_xlm_mnzh.storage.token_files import TokenList
from fairseq_xlm_mnzh.text.pipeline import Language, TextPipeline
from fairseq_xlm_mnzh.text.tokenising.subwords import EOS, is_symbol

WORDS = [f" {first}{second}" for first in toy.WORDS_EN for second in toy.WORDS_EN[:5]]
PIPELINE = TextPipeline(learn_vocabulary(Counter(WORDS * 9), 400, 0), {"en": Language("en")})


def test_every_merged_piece_is_cut_into_earlier_ones():
    pieces = PIPELINE.subwords.pieces
    table = merge_table(pieces)
    assert set(table) == {index for index, piece in enumerate(pieces) if len(piece) > 1 and not is_symbol(piece)}
    for index, halves in table.items():
        assert "".join(pieces[half] for half in halves) == pieces[index]
        assert all(half < index or len(pieces[half]) == 1 for half in halves)


@given(st.lists(st.sampled_from([*WORDS, "山", "?"])), st.floats(0, 1), st.randoms(use_true_random=True))
def test_sampling_keeps_the_text(words, chance, rng):
    ids = PIPELINE.encode("".join(words), "en")
    assert set(map(PIPELINE.decode, SubwordSampling(PIPELINE, chance)(ids, ids, rng))) == {PIPELINE.decode(ids)}


def test_a_piece_is_cut_with_the_chance_asked_for():
    sampling, rng, piece = SubwordSampling(PIPELINE, 0.2), random.Random(0), max(merge_table(PIPELINE.subwords.pieces))
    assert np.mean([sampling.cut([piece], rng) != [piece] for _ in range(5000)]) == pytest.approx(0.2, abs=0.02)


def test_rows_come_as_often_as_their_weights_say():
    side = Side(0, TokenList([[50, EOS]] * 30))
    pairs, weights = TranslationPairs("a-b", (side, side), 9, training=True), np.repeat([2.5, 0.25, 0], 10)
    pairs.weigh_rows(weights)
    _, plans = pairs.training_plans(BatchLimits(None, 100), np.random.default_rng(0))
    counts = np.bincount(np.concatenate([next(plans) for _ in range(2000)]), minlength=30)
    np.testing.assert_allclose(counts / 2000, weights, atol=0.05)


def test_the_mixture_is_the_likeliest_on_a_grid():
    likelihoods = np.random.default_rng(0).random((2, 40)) ** 3
    grid = np.linspace(0, 1, 1001)
    best = max(grid, key=lambda share: np.log(share * likelihoods[0] + (1 - share) * likelihoods[1]).sum())
    assert mixture_shares(np.log(likelihoods) - 900)[0] == pytest.approx(best, abs=0.002)


def test_the_rate_falls_with_whichever_limit_is_nearer_and_a_pause_does_not_count(monkeypatch):
    clock, rates = SimpleNamespace(now=0), []
    monkeypatch.setattr(linear_schedule, "time", SimpleNamespace(monotonic=lambda: clock.now))
    cfg = Namespace(lr=[2.0], warmup_updates=10, final_lr_share=0.2, max_update=1000, stop_time_hours=1)

    optimizer = FairseqOptimizer(None)
    optimizer.set_lr, optimizer.get_lr = rates.append, lambda: rates[-1]
    first = linear_schedule.LinearSchedule(cfg, optimizer)
    assert (first.step_update(0), first.step_update(500)) == pytest.approx((0.2, 1.2))
    clock.now = 2700
    assert first.step_update(500) == pytest.approx(0.8)
    state, clock.now = first.state_dict(), 9000
    (resumed := linear_schedule.LinearSchedule(cfg, optimizer)).load_state_dict(state)
    assert resumed.step_update(500) == pytest.approx(0.8)


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_steps_a_matrix_along_its_momentums_singular_vectors_and_the_rest_as_adam(shape):
    torch.manual_seed(0)
    layer, momentum = linear(*shape), 0
    bias = layer.bias.detach().clone().requires_grad_()
    muon, adam = Muon(layer.parameters(), 0.1, 0.5), torch.optim.AdamW([bias], 0.1, (0.9, 0.98), weight_decay=0.5)
    for _ in range(3):
        gradient = layer.weight.grad = torch.randn_like(layer.weight)
        bias.grad = layer.bias.grad = torch.randn_like(bias)
        momentum, shrunk = 0.95 * momentum + gradient, 0.95 * layer.weight.detach()
        left, _, right = torch.linalg.svd(gradient + 0.95 * momentum, full_matrices=False)
        muon.step()
        adam.step()
        values = left.T @ (shrunk - layer.weight.detach()) @ right.T / (0.1 * 0.2 * 48**0.5)
        assert 0.6 < values.diag().min() < values.diag().max() < 1.25
        assert (values - values.diag().diag()).abs().max() < 0.06
        torch.testing.assert_close(layer.bias, bias)
