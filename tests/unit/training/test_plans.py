"""The plan that fits training to a corpus, a machine and a time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.storage.locations import SHIPPED
from fairseq_xlm_mnzh.storage.starting_model import read_record
from fairseq_xlm_mnzh.training.planning.corpus_sizes import EncodedSizes, ParallelSizes
from fairseq_xlm_mnzh.training.planning.machine import EncoderSpeed, Machine, fit_costs
from fairseq_xlm_mnzh.training.planning.plans import (
    LEAST_TRAINING_SECONDS,
    STATES_SHARE,
    StartingModel,
    plan_adaptation,
    plan_from_scratch,
    plan_on_aligned_encoder,
)
from fairseq_xlm_mnzh.training.planning.shapes import SHAPES

LAPTOP, GPUS = Machine(6e10, 5e-3, 1, []), Machine(5e13, 3e-3, 8, ["--fp16"])
SMALL_CORPUS = ParallelSizes(2, 4000, train=240_000, in_domain=240_000, valid=40_000, test=30_000, monolingual=0)
BOTH = StartingModel(read_record(SHIPPED), untrained_directions=0, loses_memory=False)
TASK = ParallelSizes(2, 7000, 250_000, 250_000, 14_000, 14_000, 0, longest=100)
TEXT = EncodedSizes(
    2, 30_000, pairs=900_000, monolingual=1_500_000, target_share=1, valid=9000, test=9000, can_back_translate=True
)
CPU, SLOW = Machine(1e11, 0.01, 1, []), EncoderSpeed(1000, 1000, 768)


def option(options, flag):
    return options[options.index(flag) + 1]


@given(st.sampled_from([LAPTOP, GPUS]), st.floats(2.5, 6), st.floats(2, 9), st.floats(0.05, 1), st.booleans())
def test_any_plan_keeps_to_the_time_and_saves_checkpoints_to_average(machine, seconds, tokens, in_domain, has_text):
    seconds, tokens = 10**seconds, round(10**tokens)
    task = SMALL_CORPUS._replace(train=tokens, in_domain=round(in_domain * tokens), monolingual=tokens * has_text)
    stages = plan_from_scratch(task, machine, seconds).stages
    hours = [option(options, "--stop-time-hours") for options in stages.values()]
    assert min(hours) > 0  # which fairseq would take for no limit
    assert 0.9 * LEAST_TRAINING_SECONDS < 3600 * sum(hours) < seconds - 30
    assert all(option(options, "--save-interval-updates") > 0 for options in stages.values())
    assert list(stages)[-1] == "mt"


def test_the_size_grows_with_the_time_as_far_as_the_corpus_can_teach_it():
    def widths(task, machine):
        plans = (plan_from_scratch(task, machine, 60 * minutes) for minutes in (5, 10_000))
        return [option(plan.stages["mt"], "--encoder-embed-dim") for plan in plans]

    assert widths(SMALL_CORPUS, LAPTOP) == [128, 256]
    assert widths(SMALL_CORPUS._replace(train=6 * 10**7, in_domain=6 * 10**7), GPUS)[-1] == 1024


def test_two_timings_give_a_machines_costs_and_an_upset_one_gives_no_absurd_speed():
    seconds = {shape: 600 / LAPTOP.tokens_per_second(shape, 4000, 600) for shape in (SHAPES[0], SHAPES[2])}
    assert fit_costs(seconds, 4000, 600) == pytest.approx(LAPTOP[:2])
    for factor in (0.01, 100):
        machine = Machine(*fit_costs(seconds | {SHAPES[2]: factor * seconds[SHAPES[2]]}, 4000, 600), 1, [])
        small, large = (machine.tokens_per_second(shape, 4000, 600) for shape in seconds)
        assert 0 < large < small == pytest.approx(600 / seconds[SHAPES[0]])


@pytest.mark.parametrize("minutes", [3, 10, 60])
def test_adapting_takes_most_of_the_time_and_leaves_enough_to_finish(minutes):
    seconds = 3600 * option(
        plan_adaptation(BOTH, TASK, Machine(2e11, 2e-3, 1, []), 60 * minutes).stages["mt"], "--stop-time-hours"
    )
    assert 0.6 * 60 * minutes < seconds < 60 * minutes - 30


def test_a_small_card_cuts_the_batch_and_the_update_keeps_its_size():
    task = TASK._replace(train=10**8)
    large, small = (
        plan_adaptation(BOTH, task, Machine(5e13, 1e-3, 1, [], free), 10**5).stages["mt"]
        for free in (80 << 30, 1 << 30)
    )
    parts = option(small, "--update-freq")
    assert parts > option(large, "--update-freq") == 1
    assert parts * option(small, "--max-tokens") == pytest.approx(option(large, "--max-tokens"), abs=parts)


@pytest.mark.parametrize("minutes", [10, 60, 600, 6000])
def test_states_and_training_keep_to_the_time(minutes):
    stages = plan_on_aligned_encoder(TEXT, CPU, SLOW, 60 * minutes).stages
    pairs, monolingual = (option(stages["states"], f"--{kind}-share") for kind in ("pair", "mono"))
    storing = (pairs * TEXT.pairs + monolingual * TEXT.monolingual) / SLOW.storing
    training = sum(3600 * option(stages[name], "--stop-time-hours") for name in ("first", "mt") if name in stages)
    assert storing <= 1.02 * STATES_SHARE * 60 * minutes and min(pairs, monolingual) > 0.05
    assert 0.4 < (storing + training) / (60 * minutes) < 1
