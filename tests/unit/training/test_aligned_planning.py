"""How mnzh train --aligned-encoder shares its time."""

import pytest

from fairseq_xlm_mnzh.training.planning.aligned import STATES_SHARE, Text, make_plan
from fairseq_xlm_mnzh.training.planning.encoder_speed import EncoderSpeed
from fairseq_xlm_mnzh.training.planning.speed import Machine

TEXT = Text(2, 30_000, pairs=900_000, monolingual=1_500_000, written=1, valid=9000, test=9000, can_back_translate=True)
CPU, GPU = Machine(1e11, 0.01, 1, []), Machine(5e13, 1e-3, 1, [], free_bytes=24 << 30)
SLOW, FAST = EncoderSpeed(1000, 1000, 768), EncoderSpeed(100_000, 30_000, 768)


def option(options, name):
    return options[options.index(name) + 1]


@pytest.mark.parametrize("minutes", [10, 60, 600, 6000])
def test_states_and_training_keep_to_the_time(minutes):
    stages = make_plan(TEXT, CPU, SLOW, 60 * minutes).stages
    pairs, monolingual = (option(stages["states"], f"--{kind}-share") for kind in ("pair", "mono"))
    storing = (pairs * TEXT.pairs + monolingual * TEXT.monolingual) / SLOW.storing
    training = sum(3600 * option(stages[name], "--stop-time-hours") for name in ("first", "mt") if name in stages)
    assert storing <= 1.02 * STATES_SHARE * 60 * minutes and min(pairs, monolingual) > 0.05
    assert 0.4 < (storing + training) / (60 * minutes) < 1


def test_more_time_buys_a_larger_model_and_back_translation():
    short, long = make_plan(TEXT, CPU, SLOW, 1200).stages, make_plan(TEXT, GPU, FAST, 3600).stages
    assert list(short) == ["states", "mt"] and list(long) == ["states", "first", "back", "mt"]
    assert option(short["states"], "--width") < option(long["states"], "--width")
    assert option(make_plan(TEXT, GPU, FAST._replace(width=384), 3600).stages["states"], "--width") == 384
    assert "back" not in make_plan(TEXT._replace(can_back_translate=False), GPU, FAST, 3600).stages


def test_it_needs_no_pairs():
    plan = make_plan(TEXT._replace(pairs=0), CPU, SLOW, 3600)
    assert option(plan.stages["mt"], "--parallel-weight") == 0 and "pairs" not in plan.summary
