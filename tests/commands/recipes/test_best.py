"""mnzh train from scratch. It trains too briefly to learn here; test_wheel.py checks that it can."""

import json
import random
import re

import pytest

import toy
from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint
from running import MICRO, REPOSITORY, refusal, run

RECIPE = REPOSITORY / "recipes/best.sh"


def test_the_recipe_uses_every_kind_of_text_and_ends_with_a_model_folder(corpus, tmp_path):
    rng, more = random.Random(0), toy.sentences(3400, seed=7)
    others = {" ".join(rng.choices(toy.WORDS_MN[:3], k=8)): "".join(rng.choices("甲乙丙丁", k=8)) for _ in range(500)}
    options = ["--train", toy.write_pairs(tmp_path / "others.tsv", others.items())]
    for split, rows in {"train": corpus.train[:1000], "valid": corpus.valid[:24], "test": corpus.test[:8]}.items():
        options += [f"--{split}", toy.write_pairs(tmp_path / f"{split}.tsv", rows)]
    for column, language in enumerate(("mn", "zh")):
        options += ["--mono", f"{language}={toy.write_lines(tmp_path / language, [row[column] for row in more])}"]
    narrow = " ".join(MICRO) + " --dropout 0 --warmup-updates 10 --lr 6e-3 --max-tokens 400 --save-interval-updates 20"
    command = [RECIPE, "--langs", "mn,zh", *options, "--minutes", 6000, "--int8", "yes", "--summary", "A toy."]
    command += ["--mt-args", f"--log-file '{tmp_path}/my log'"]
    command += ["--lm-updates", 2, "--lm-args", narrow, "--mt-updates", 40, "--mt-args", narrow]
    first = run(*command, "--out", out := tmp_path / "a run")
    assert list(json.loads((out / "plan/plan.json").read_text())["stages"]) == ["tlm", "general", "mt"]
    assert (tmp_path / "my log").exists()
    shares = (
        float(re.search(r"others.tsv has weight \S+, and (\S+)%", (out / name / "train.log").read_text())[1])
        for name in ("general", "mt")
    )
    assert 25 > next(shares) > 3 * next(shares) > 0
    checkpoint = read_checkpoint(out / "mt/model.pt")
    assert [stage.task for stage in checkpoint.history.stages] == ["xlm_tlm", "xlm_unmt", "xlm_translation"]
    assert set(checkpoint.record.length_penalties) == {"mn-zh", "zh-mn"}
    assert (out / "test/mn-zh/score.txt").read_text() in first.stdout
    assert "A toy." in (out / "model/README.md").read_text()

    assert "\n+ " not in "\n" + run(*command, "--out", out).stderr
    run(*command, "--summary", "Another card.", "--out", out)
    assert "Another card." in (out / "model/README.md").read_text()
    glossary = toy.write_pairs(out / "model/glossary-1.tsv", [(toy.WORDS_MN[0], "岳")])
    assert "exported is finished: skipped" in run(*command, "--summary", "Another card.", "--out", out).stderr
    assert "岳" in glossary.read_text()
    assert "was made from other options" in refusal(*command, "--minutes", 5, "--out", out)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--minutes", "soon"], "takes a number"),
        (["--minutes", "0.0"], "above 0"),
        (["--arch", "x"], "chooses the size"),
        (["--mt-args", "--tm it's"], "quotation mark is not closed in: --tm it's"),
        (["--from", "en"], "take one of mn,zh"),
    ],
)
def test_bad_options_are_explained(corpus, tmp_path, options, message):
    assert message in refusal(RECIPE, "--langs", "mn,zh", *corpus.options, *options, "--out", tmp_path)
