"""The wheel trains, translates and serves with no checkout beside it, in environments like those that users make."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import sysconfig
import urllib.request
import venv
import zipfile
from importlib import metadata
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

import toy
from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.cli.dependencies import NOT_FOR_TRANSLATING
from running import COLD, MICRO, REPOSITORY, refusal, run

PACKAGE = "fairseq_xlm_mnzh"
FOR_BUILDING = ("pyproject.toml", "setup.py", "MANIFEST.in", "README.md", "LICENSE")
SHELL_TOOLS = "bash cat dirname"
LINE = "маргааш цаг агаар ямар байх вэ"


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The wheel, built from the source distribution of a copy, so that no build folder is left in the checkout."""
    root = tmp_path_factory.mktemp("wheel")
    for name in (PACKAGE, "recipes"):
        shutil.copytree(REPOSITORY / name, root / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in FOR_BUILDING:
        shutil.copy(REPOSITORY / name, root / "source")
    run(sys.executable, "-c", "from setuptools import build_meta; build_meta.build_sdist('..')", cwd=root / "source")
    building = ["wheel", "--no-deps", "--no-build-isolation", "--no-index", "--no-cache-dir", "--wheel-dir", root]
    run(sys.executable, "-m", "pip", *building, *root.glob("*.tar.gz"), env=COLD)
    return next(root.glob("*.whl"))


def install(wheel, root):
    """Install the wheel alone in a new virtual environment, and return its site-packages."""
    venv.create(root, symlinks=True)
    installing = ["install", "--no-deps", "--no-index", "--no-compile", wheel]
    run(sys.executable, "-m", "pip", "--python", root / "bin/python", *installing, env=COLD, cwd=root)
    return next(root.glob("lib/*/site-packages"))


def with_path(*folders):
    inherited = {name: value for name, value in COLD.items() if name != "PYTHONPATH"}
    return {**inherited, "PATH": os.pathsep.join(map(str, folders))}


def write_script(path, line):
    path.write_text(f"#!/bin/sh\n{line}\n")
    path.chmod(0o700)


@pytest.fixture(scope="module")
def like_pipx(wheel):
    """An environment whose PATH has a link to mnzh, the shell's tools, and another installation that must not run."""
    root, links = wheel.parent / "my tools", wheel.parent / "links"
    # Python does not read the .pth files in a folder that is added so, and so it does not find the checkout.
    (install(wheel, root) / "dependencies.pth").write_text(sysconfig.get_path("purelib"))
    links.mkdir()
    for script in Path(sysconfig.get_path("scripts")).glob("fairseq-*"):
        write_script(root / "bin" / script.name, f'exec {shlex.join([str(root / "bin/python"), str(script)])} "$@"')
    for name in ("mnzh", "python", "fairseq-train"):
        write_script(links / name, "echo 'the wrong installation ran' >&2; exit 9")
    for name in SHELL_TOOLS.split():
        (links / name).symlink_to(shutil.which(name))
    (links / "our-mnzh").symlink_to(root / "bin/mnzh")
    return with_path(links)


def translating_requirements():
    lines = (REPOSITORY / "requirements-translate.txt").read_text().splitlines()
    return [Requirement(line) for line in lines if line and not line.startswith("#")]


def always_needed(distribution):
    requirements = map(Requirement, distribution.requires or [])
    return [one for one in requirements if not one.marker or one.marker.evaluate({"extra": ""})]


@pytest.fixture(scope="module")
def for_translating(wheel):
    """An environment that holds the wheel and what requirements-translate.txt brings, and no other package."""
    root = wheel.parent / "light"
    site_packages = install(wheel, root)
    waiting, linked = translating_requirements(), set()
    while waiting:
        name = canonicalize_name(waiting.pop().name)
        if name in linked:
            continue
        linked.add(name)
        distribution = metadata.distribution(name)
        waiting += always_needed(distribution)
        for entry in {file.parts[0] for file in distribution.files} - {"..", "__pycache__"}:
            if not (site_packages / entry).exists():
                (site_packages / entry).symlink_to(distribution.locate_file(entry))
    return with_path(root / "bin")


def test_the_wheel_has_every_file_of_the_package_the_recipes_and_the_start_up_hook(wheel):
    def files(folder):
        paths = (path for path in (REPOSITORY / folder).rglob("*") if "__pycache__" not in path.parts)
        return {path.relative_to(REPOSITORY).as_posix() for path in paths if path.is_file()}

    expected = files(PACKAGE) | {f"{PACKAGE}/{name}" for name in files("recipes")} | {f"{PACKAGE}_compat.pth"}
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_it_lists_its_own_recipes(like_pipx, tmp_path):
    listed = run("our-mnzh", "recipe", env=like_pipx, cwd=tmp_path).stdout
    assert "Train the best translator" in listed
    assert "/my tools/lib/" in listed.splitlines()[-1]
    assert "needs a clone" in refusal("our-mnzh", "recipe", "general", env=like_pipx, cwd=tmp_path)


def test_it_trains_a_translator_in_an_empty_folder(like_pipx, corpus, tmp_path):
    if sys.version_info >= (3, 11):  # the first that can keep the working folder off the module path
        (tmp_path / "tokenize.py").write_text("raise SystemExit('a script of the user was imported')")
    # So short a time plans no pretraining, and the updates then set the length of training.
    quickly = " ".join(MICRO) + " --dropout 0 --warmup-updates 20 --lr 8e-3 --max-tokens 500"
    quickly += " --stop-time-hours 0 --save-interval-updates 160"
    command = ["train", "--langs", "mn,zh", *corpus.options, "--from", "mn", "--to", "zh", "--minutes", 0.1]
    command += ["--mt-updates", 160, "--mt-args", quickly, "--out", "a run"]
    result = run("our-mnzh", *command, env=like_pipx, cwd=tmp_path)
    assert "\n+ fairseq-train " in result.stderr

    found = Translator.load(tmp_path / "a run/model").translate(row[0] for row in corpus.test)
    assert sum(line == row[1] for line, row in zip(found, corpus.test, strict=True)) > 60


def test_the_requirements_for_translating_are_the_packages_own_less_those_for_training(wheel):
    information = next(entry for entry in zipfile.Path(wheel).iterdir() if entry.name.endswith(".dist-info"))
    declared = always_needed(metadata.PathDistribution(information))
    assert set(NOT_FOR_TRANSLATING) <= {one.name for one in declared}
    assert set(translating_requirements()) == {one for one in declared if one.name not in NOT_FOR_TRANSLATING}


def test_those_requirements_are_enough_to_translate_and_to_serve(for_translating, tmp_path):
    expected = Translator.load().translate(LINE)
    assert run("mnzh", "translate", stdin=f"{LINE}\n", env=for_translating, cwd=tmp_path).stdout == f"{expected}\n"

    command = ["mnzh", "serve", "--port", "0"]
    with subprocess.Popen(command, env=for_translating, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as server:
        try:
            address = server.stdout.readline().split()[-1].rstrip("/")
            body = json.dumps({"q": LINE, "source": "mn", "target": "zh"}).encode()
            request = urllib.request.Request(f"{address}/translate", body, {"Content-Type": "application/json"})
            with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
                assert json.load(response)["translatedText"] == expected
        finally:
            server.terminate()


@pytest.mark.parametrize(
    ("command", "package"),
    [
        ("prepare --langs mn,zh --train a.tsv --out run", "fairseq"),
        ("train --langs mn,zh --train a.tsv --out run", "fairseq"),
        ("align --source a.vec --target a.vec --out run", "(gensim|scipy)"),
        ("report run", "(matplotlib|scipy)"),
        ("score --lang zh --ref a.tsv --hyp a.tsv", "sacrebleu"),
    ],
)
def test_a_command_that_needs_more_says_how_to_install_it(for_translating, tmp_path, command, package):
    pairs = toy.write_pairs(tmp_path / "a.tsv", toy.sentences(50, seed=0))
    message = refusal("mnzh", *command.split(), env=for_translating, cwd=tmp_path)
    assert re.match(f"This command needs {package}, which is not installed.* -m pip install \\.$", message)
    assert list(tmp_path.iterdir()) == [pairs]
