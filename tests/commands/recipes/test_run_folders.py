"""A recipe owns its --out, leaves a user's files alone, and never mixes the results of different options."""

import subprocess

import pytest

from running import ENVIRONMENT, REPOSITORY, refusal, run

RECIPES = REPOSITORY / "recipes"
OWN_OPTIONS = {"classification": ["--from", "zh", "--to", "mn"], "word_vectors": ["--words", "a.tsv"]}


def write(path, text="mine"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def script(folder, body):
    """Write a recipe of a few lines, and return its command."""
    return ["bash", write(folder / "recipe.sh", f"set -euo pipefail; source '{RECIPES}/stages.sh'; {body}")]


@pytest.mark.parametrize(
    ("recipe", "name"),
    [
        ("best", "plan/summary.txt"),
        ("best", "model/model.json"),
        ("best", "data/finished"),
        ("best", "data/text/a.txt"),
        ("pretrain_translate", "mt/checkpoint_best.pt"),
        ("semi_supervised", "test/mn-zh/reference.txt"),
        ("unsupervised", "mlm"),
        ("back_translate", "back/finished"),
        ("classification", "text/mn/test.txt"),
        ("compare_pretraining", "results.png"),
        ("init_grid", "results.json"),
        ("language_models", "results.md"),
        ("word_vectors", "vectors/procrustes/source.vec"),
        ("demo", "corpus/names.tsv"),
    ],
)
def test_a_users_file_is_refused_before_any_work(tmp_path, recipe, name):
    mine = write(tmp_path / "run" / name)
    options = ["--langs", "mn,zh", "--train", "a.tsv", *OWN_OPTIONS.get(recipe, [])]
    assert refusal(RECIPES / f"{recipe}.sh", "--out", tmp_path / "run", *options).startswith(f"{mine} is not a file")
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == [mine]


def test_a_second_recipe_is_kept_out_until_the_first_ends(tmp_path):
    write(tmp_path / "run/notes.txt")
    command = list(map(str, script(tmp_path, "out=run; claim mt; echo running; cat")))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, cwd=tmp_path, env=ENVIRONMENT, **pipes) as first:
        assert first.stdout.readline() == b"running\n"
        second = [RECIPES / "best.sh", "--langs", "mn,zh", "--train", "a.tsv", "--out", "."]
        assert "already in use" in refusal(*second, cwd=tmp_path / "run")
        first.communicate()
    assert run(*command, cwd=tmp_path).stdout == "running\n"
    assert [path.name for path in sorted(tmp_path.rglob("*"))] == ["recipe.sh", "run", "notes.txt"]


def test_a_stage_that_fails_ends_the_recipe_and_is_resumed(tmp_path):
    work = 'work() { echo half >>"$1/any name.tsv"; [[ -z ${FAULT-} ]]; true; }'
    recipe = script(
        tmp_path, f"{work}; out=run; claim back; stage run/back/mn-zh words.tsv -- work run/back/mn-zh; echo on"
    )
    failed = run(*recipe, cwd=tmp_path, env={**ENVIRONMENT, "FAULT": "yes"}, check=False)
    assert (failed.returncode, failed.stdout) == (1, "")
    assert run(*recipe, cwd=tmp_path).stdout == "on\n"
    assert "is finished: skipped" in run(*recipe, cwd=tmp_path).stderr
    assert (tmp_path / "run/back/mn-zh/any name.tsv").read_text() == "half\nhalf\n"
    write(tmp_path / "words.tsv")
    assert "words.tsv has changed" in refusal(*recipe, cwd=tmp_path)


def test_quotes_hold_in_options_that_are_passed_on(tmp_path):
    recipe = script(
        tmp_path, 'read_options "summary" "$@"; printf "[%s]" "${mt_options[@]}" "${lm_options[@]}" "$summary"'
    )
    recipe += ["--langs", "mn,zh", "--train", "a.tsv", "--out", "run", "--summary", "It's mine", "--tlm-args", ""]
    given = """--adam-betas '(0.9, 0.98)'\n --tm="х it's.tsv" a\\ b '' * $HOME $(id)"""
    shown = run(*recipe, "--mt-args", given, "--lm-args=--help").stdout
    assert shown == "[--adam-betas][(0.9, 0.98)][--tm=х it's.tsv][a b][][*][$HOME][$(id)][--help][It's mine]"
    assert "quotation mark is not closed in: --tm it's" in refusal(*recipe, "--mt-args", "--tm it's")


def test_the_general_recipe_leaves_a_users_corpora_alone(tmp_path):
    mine = write(tmp_path / "run/corpora/news.tsv")
    assert refusal(REPOSITORY / "packaged_models/general.sh", tmp_path / "run/corpora", tmp_path / "run").startswith(
        f"{mine} is not"
    )
