"""recipes/best.sh and its plan."""

import random
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from fairseq_xlm_mnzh.workflows.planning.plan import LEAST_TRAINING_SECONDS, Task, make_plan
from fairseq_xlm_mnzh.workflows.planning.speed import SHAPES, Machine, fit_costs
from running import MICRO, REPOSITORY, refusal, run

RECIPE = REPOSITORY / "recipes/best.sh"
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


def test_the_recipe_uses_every_kind_of_text_and_ends_with_a_model_folder(corpus, tmp_path):
    rng, more = random.Random(0), toy.sentences(9000, seed=7)
    others = {" ".join(rng.choices(toy.WORDS_MN[:3], k=8)): "".join(rng.choices("甲乙丙丁", k=8)) for _ in range(1500)}
    options = [*corpus.options, "--train", toy.write_pairs(tmp_path / "others.tsv", others.items())]
    for column, language in enumerate(("mn", "zh")):
        options += ["--mono", f"{language}={toy.write_lines(tmp_path / language, [row[column] for row in more])}"]
    narrow = " ".join(MICRO) + " --dropout 0 --warmup-updates 30 --lr 6e-3 --max-tokens 400 --save-interval-updates 90"
    command = [RECIPE, "--langs", "mn,zh", *options, "--minutes", 6000, "--int8", "yes", "--summary", "A toy."]
    command += ["--lm-updates", 2, "--lm-args", narrow, "--mt-updates", 270, "--mt-args", narrow]
    first = run(*command, "--out", out := tmp_path / "a run")
    assert [path.stem for path in sorted(out.glob("plan/*.options"))] == ["general", "mt", "tlm"]
    shares = (
        float(re.search(r"others.tsv has weight \S+, and (\S+)%", (out / name / "train.log").read_text())[1])
        for name in ("general", "mt")
    )
    assert 25 > next(shares) > 3 * next(shares) > 0
    assert set(read_checkpoint(out / "mt/model.pt").record.length_penalties) == {"mn-zh", "zh-mn"}
    found = Translator.load(out / "model").translate(row[0] for row in corpus.test)
    assert sum(line == row[1] for line, row in zip(found, corpus.test, strict=True)) > 60
    assert (out / "test/mn-zh/score.txt").read_text() in first.stdout
    assert "A toy." in (out / "model/README.md").read_text()

    assert "\n+ " not in "\n" + run(*command, "--out", out).stderr
    run(*command, "--summary", "Another card.", "--out", out)
    assert "Another card." in (out / "model/README.md").read_text()
    glossary = toy.write_pairs(out / "model/glossary-1.tsv", [(toy.WORDS_MN[0], "岳")])
    assert "model is finished: skipped" in run(*command, "--summary", "Another card.", "--out", out).stderr
    assert "岳" in glossary.read_text()
    assert "was made from other options" in refusal(*command, "--minutes", 5, "--out", out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--minutes", "soon"], "takes a number"),
        (["--minutes", "0.0"], "above 0"),
        (["--arch", "x"], "chooses the size"),
    ],
)
def test_bad_options_are_explained(corpus, tmp_path, options, message):
    assert message in refusal(RECIPE, "--langs", "mn,zh", *corpus.options, *options, "--out", tmp_path)
