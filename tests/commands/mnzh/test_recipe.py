"""mnzh recipe and mnzh train, which hand their process over to a recipe."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from running import COLD, REPOSITORY, refusal, run

MNZH = Path(sys.executable).with_name("mnzh")


def test_every_recipe_is_listed_with_a_whole_sentence():
    rows = [line.split(maxsplit=1) for line in run("mnzh", "recipe").stdout.splitlines() if line.startswith("  ")]
    scripts = [path for path in REPOSITORY.glob("recipes/*.sh") if os.access(path, os.X_OK)]
    assert {name for name, _ in rows} == {path.stem for path in scripts}
    assert all(summary[0].isupper() and summary.endswith(".") for _, summary in rows)


@pytest.mark.parametrize(
    ("command", "usage"),
    [
        (["mnzh", "train"], "mnzh train --langs"),
        (["mnzh", "recipe", "init_grid"], "mnzh recipe init_grid --preset"),
        (["mnzh", "recipe", "demo.sh"], "mnzh recipe demo --out"),
        ([REPOSITORY / "recipes/best.sh"], "recipes/best.sh --langs"),
    ],
)
def test_the_usage_shows_the_command_as_it_was_typed(command, usage):
    assert f"\nusage: {usage}" in run(*command, "--help").stdout


@pytest.mark.parametrize("option", [["--start-from", "shipped"], ["--start-from=shipped"]])
def test_starting_from_a_model_is_left_to_the_recipe_that_adapts(option):
    adapting = run("mnzh", "recipe", "adapt", "--help").stdout
    assert run("mnzh", "train", "--langs", "mn,zh", *option, "--help").stdout == adapting


def test_mistakes_get_one_message():
    assert "There is no recipe 'lib'" in refusal("mnzh", "recipe", "lib")
    assert "not 'two words'" in refusal("mnzh", "train", "--langs=mn,zh", "--train=a", "--out=b", "--minutes=two words")
    assert "bash is not on the PATH" in refusal(MNZH, "train", "--help", env={**COLD, "PATH": str(MNZH.parent)})


def test_a_script_finds_the_environment_behind_a_link_to_mnzh(tmp_path):
    (tmp_path / "mnzh").symlink_to(MNZH)
    script = ["bash", "-c", 'source "$0"; echo "$PYTHON"; command -v fairseq-train', REPOSITORY / "recipes/lib.sh"]
    found = run(*script, env={**COLD, "PATH": f"{tmp_path}{os.pathsep}{os.defpath}"}).stdout.splitlines()
    assert found == [str(MNZH.resolve().with_name(name)) for name in ("python", "fairseq-train")]


def test_ctrl_c_ends_the_recipe_and_frees_its_folder(corpus, tmp_path):
    command = list(map(str, [MNZH, "train", "--langs", "mn,zh", *corpus.options, "--out", tmp_path]))
    with subprocess.Popen(
        command,
        env=COLD,
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background ignores it
    ) as recipe:
        assert recipe.stderr.readline().startswith("+ mnzh prepare")
        recipe.stderr.readline()  # so mnzh prepare is at work
        os.killpg(recipe.pid, signal.SIGINT)
        assert "Traceback" not in recipe.stderr.read()
    assert recipe.returncode in (130, -signal.SIGINT)
    assert not (tmp_path / "data/finished").exists()
    assert "no such file" in refusal("mnzh", "train", "--langs", "mn,zh", "--train", "absent.tsv", "--out", tmp_path)
