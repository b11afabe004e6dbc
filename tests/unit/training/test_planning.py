"""The plan that fits training to a corpus, a machine and a time."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_xlm_mnzh.training.planning.plan import LEAST_TRAINING_SECONDS, make_plan
from fairseq_xlm_mnzh.training.planning.speed import SHAPES, Machine, fit_costs
from fairseq_xlm_mnzh.training.planning.task import Task

LAPTOP, GPUS = Machine(6e10, 5e-3, 1, []), Machine(5e13, 3e-3, 8, ["--fp16"])
SMALL_CORPUS = Task(2, 4000, train=240_000, in_domain=240_000, valid=40_000, test=30_000, monolingual=0)


def option(options, flag):
    return options[options.index(flag) + 1]


@given(st.sampled_from([LAPTOP, GPUS]), st.floats(2.5, 6), st.floats(2, 9), st.floats(0.05, 1), st.booleans())
def test_any_plan_keeps_to_the_time_and_saves_checkpoints_to_average(machine, seconds, tokens, in_domain, has_text):
    seconds, tokens = 10**seconds, round(10**tokens)
    task = SMALL_CORPUS._replace(train=tokens, in_domain=round(in_domain * tokens), monolingual=tokens * has_text)
    stages = make_plan(task, machine, seconds).stages
    hours = [option(options, "--stop-time-hours") for options in stages.values()]
    assert min(hours) > 0  # which fairseq would take for no limit
    assert 0.9 * LEAST_TRAINING_SECONDS < 3600 * sum(hours) < seconds - 30
    assert all(option(options, "--save-interval-updates") > 0 for options in stages.values())
    assert list(stages)[-1] == "mt"


def test_the_size_grows_with_the_time_as_far_as_the_corpus_can_teach_it():
    def widths(task, machine):
        plans = (make_plan(task, machine, 60 * minutes) for minutes in (5, 10_000))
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
