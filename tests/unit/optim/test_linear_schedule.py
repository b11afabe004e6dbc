"""The learning rate of xlm_linear."""

from argparse import Namespace
from types import SimpleNamespace

import pytest
from fairseq.optim import FairseqOptimizer

from fairseq_xlm_mnzh.optim import linear_schedule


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
