"""The plan for adapting a model, and the table of scores before and after."""

from dataclasses import replace

import pytest

from fairseq_xlm_mnzh.storage.locations import SHIPPED
from fairseq_xlm_mnzh.storage.starting_model import read_record
from fairseq_xlm_mnzh.training.adapting import Adaptation, make_plan
from fairseq_xlm_mnzh.training.adapting_steps import comparison_rows
from fairseq_xlm_mnzh.training.planning.speed import Machine
from fairseq_xlm_mnzh.training.planning.task import Task

RECORD = read_record(SHIPPED)
BOTH = Adaptation(RECORD, RECORD.directions, has_documents=False)
TASK = Task(2, 7000, 250_000, 250_000, 14_000, 14_000, 0, longest=100)
CPU = Machine(2e11, 2e-3, 1, [])


def option(plan, flag):
    options = plan.stages["mt"]
    return options[options.index(flag) + 1]


@pytest.mark.parametrize("minutes", [3, 10, 60])
def test_training_takes_most_of_the_time_and_leaves_enough_to_finish(minutes):
    seconds = 3600 * option(make_plan(BOTH, TASK, CPU, 60 * minutes), "--stop-time-hours")
    assert 0.6 * 60 * minutes < seconds < 60 * minutes - 30


def test_the_plan_says_what_it_cannot_keep():
    remembering = BOTH._replace(record=replace(RECORD, memory_length=64))
    plan = make_plan(remembering, TASK._replace(other_files=("mono.txt",)), CPU, 20)
    assert option(plan, "--mem-len") == 0
    assert all(words in plan.summary for words in ("no document memory", "too short", "not train on mono.txt"))
    assert "--mem-len" not in make_plan(remembering._replace(has_documents=True), TASK, CPU, 600).stages["mt"]


def test_a_small_card_cuts_the_batch_and_the_update_keeps_its_size():
    task = TASK._replace(train=10**8)
    large, small = (make_plan(BOTH, task, Machine(5e13, 1e-3, 1, [], free), 10**5) for free in (80 << 30, 1 << 30))
    parts = option(small, "--update-freq")
    assert parts > option(large, "--update-freq") == 1
    assert parts * option(small, "--max-tokens") == pytest.approx(option(large, "--max-tokens"), abs=parts)


def scores(direction, value):
    both = {"bleu": {"score": value}, "chrf": {"score": value + 1}}
    return {"origin": "a.tsv", "direction": direction, "sentences": 1200, "scores": both}


def test_the_table_marks_what_was_not_trained_is_worse_or_is_new():
    before = [scores("mn-zh", 10), scores("zh-mn", 8)]
    after = [scores("mn-zh", 30), scores("zh-mn", 2), scores("mn-en", 5)]
    assert comparison_rows(before, after, trained=["mn-zh", "mn-en"]) == [
        ["mn-zh", "10.0 → 30.0", "11.0 → 31.0", "a.tsv", "1,200", ""],
        ["zh-mn", "8.0 → 2.0", "9.0 → 3.0", "a.tsv", "1,200", "not trained, worse than before"],
        ["mn-en", "none → 5.0", "none → 6.0", "a.tsv", "1,200", "new to the model"],
    ]
