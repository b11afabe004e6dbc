"""mnzh recipe and mnzh train, which run a recipe and stop it."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from fairseq_xlm_mnzh.storage.outputs import owning
from running import COLD, MICRO, REPOSITORY, refusal, run

MNZH = Path(sys.executable).with_name("mnzh")


def test_every_recipe_is_listed_with_a_whole_sentence():
    rows = [line.split(maxsplit=1) for line in run("mnzh", "recipe").stdout.splitlines() if line.startswith("  ")]
    scripts = [
        path
        for path in [*REPOSITORY.glob("recipes/*.sh"), *REPOSITORY.glob("packaged_models/*.sh")]
        if os.access(path, os.X_OK)
    ]
    assert {name for name, _ in rows} == {path.stem for path in scripts}
    assert all(summary[0].isupper() and summary.endswith(".") for _, summary in rows)


@pytest.mark.parametrize(
    ("command", "usage"),
    [
        (["mnzh", "train"], "mnzh train --langs"),
        (["mnzh", "recipe", "init_grid"], "mnzh recipe init_grid --preset"),
        (["mnzh", "recipe", "demo.sh"], "mnzh recipe demo --out"),
        (["mnzh", "recipe", "adapt"], "mnzh train --langs"),
        (["mnzh", "recipe", "shipped"], "mnzh recipe shipped"),
        ([REPOSITORY / "recipes/unsupervised.sh"], "recipes/unsupervised.sh --langs"),
    ],
)
def test_the_usage_shows_the_command_as_it_was_typed(command, usage):
    assert f"\nusage: {usage}" in "\n" + run(*command, "--help").stdout


def test_mistakes_get_one_message():
    assert "Give --start-from" in refusal("mnzh", "recipe", "adapt", "--langs", "mn,zh")
    assert "There is no recipe 'lib'" in refusal("mnzh", "recipe", "lib")
    assert "not 'two words'" in refusal("mnzh", "train", "--langs=mn,zh", "--train=a", "--out=b", "--minutes=two words")
    assert "bash is not on the PATH" in refusal(MNZH, "recipe", "demo", env={**COLD, "PATH": str(MNZH.parent)})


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


def descendants_once_running(process, word):
    """Wait until a descendant of the process has this word in its command, and return them all."""
    while process.poll() is None:
        tree = psutil.Process(process.pid).children(recursive=True)
        for child in tree:
            with suppress(psutil.NoSuchProcess):  # one that has ended must not hide the others
                if word in " ".join(child.cmdline()):
                    return tree
        time.sleep(0.05)
    raise AssertionError(f"{word} never ran")


def survivors(tree):
    """Kill the processes that still run, and return them."""
    alive = []
    for process in tree:
        with suppress(psutil.NoSuchProcess):
            if process.status() != psutil.STATUS_ZOMBIE:
                alive.append(process.cmdline())
                process.kill()
    return alive


@pytest.mark.parametrize(
    ("words", "child", "number"),
    [
        ([REPOSITORY / "recipes/pretrain_translate.sh", "--lm-args", " ".join(MICRO)], "fairseq-train", signal.SIGTERM),
        ([MNZH, "train"], "fairseq_cli.preprocess", signal.SIGHUP),
        ([MNZH, "prepare"], "fairseq_cli.preprocess", signal.SIGTERM),
    ],
)
def test_kill_stops_all_that_a_command_has_started(corpus, tmp_path, words, child, number):
    command = list(map(str, [*words, "--langs", "mn,zh", *corpus.options, "--out", tmp_path / "run"]))
    with subprocess.Popen(
        command,
        env=COLD,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),  # nohup ignores one of them
    ) as process:
        tree = descendants_once_running(process, child)
        process.send_signal(number)
        assert process.wait(30) == -signal.SIGTERM
        assert survivors(tree) == []
        assert "Traceback" not in process.stderr.read()
    assert not list(tmp_path.rglob(".*mnzh-lock")) + list(tmp_path.rglob(".mnzh-swap"))
    with owning(tmp_path / "run"):
        assert not (tmp_path / "run/tlm/finished").exists()


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells a process that its parent has died")
def test_a_recipe_begins_nothing_more_after_sigkill(corpus, tmp_path):
    command = list(map(str, [MNZH, "recipe", "unsupervised", "--langs", "mn,zh", *corpus.options, "--out", tmp_path]))
    with subprocess.Popen(command, env=COLD) as process:
        tree = descendants_once_running(process, "mnzh prepare")
        process.kill()
    time.sleep(1)
    assert not [words for words in survivors(tree) if Path(words[0]).name == "bash"]


def test_a_clone_that_asks_for_crlf_has_the_same_scripts_and_models(tmp_path):
    origin, clone = tmp_path / "origin", tmp_path / "clone"
    for folder in ("recipes", "preprocess", "fairseq_xlm_mnzh/conversion"):
        shutil.copytree(REPOSITORY / folder, origin / folder, ignore=shutil.ignore_patterns("__pycache__"))
    shutil.copy(REPOSITORY / ".gitattributes", origin)
    files = [path.relative_to(origin) for path in origin.rglob("*") if path.is_file()]
    for words in (["init"], ["add", "."], ["-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m", "a"]):
        run("git", *words, cwd=origin)
    run("git", "clone", "--config", "core.autocrlf=true", origin, clone)
    assert [file for file in files if (clone / file).read_bytes() != (origin / file).read_bytes()] == []
    assert "usage: recipes/demo.sh" in run(clone / "recipes/demo.sh", "--help").stdout
