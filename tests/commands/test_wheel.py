"""The wheel holds all that the commands need, with no checkout beside it."""

import shutil
import sys
import zipfile

import pytest

from fairseq_xlm_mnzh import Translator
from running import COLD, REPOSITORY, run

PACKAGE = "fairseq_xlm_mnzh"
_FOR_BUILDING = ("pyproject.toml", "setup.py", "README.md", "LICENSE")


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    """The wheel, built from a copy so that no build folder is left in the checkout."""
    root = tmp_path_factory.mktemp("wheel")
    for name in (PACKAGE, "recipes"):
        shutil.copytree(REPOSITORY / name, root / "source" / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in _FOR_BUILDING:
        shutil.copy(REPOSITORY / name, root / "source")
    building = ["wheel", "--no-deps", "--no-build-isolation", "--no-index", "--wheel-dir", root, root / "source"]
    run(sys.executable, "-m", "pip", *building, env=COLD)
    return next(root.glob("*.whl"))


@pytest.fixture(scope="module")
def installed(wheel):
    """An environment in which the wheel's copy of the package comes before the checkout."""
    site = wheel.parent / "site"
    run(sys.executable, "-m", "pip", "install", "--no-deps", "--no-index", "--no-compile", "--target", site, wheel)
    return {**COLD, "PYTHONPATH": str(site)}


def test_the_wheel_has_every_file_of_the_package_and_the_start_up_hook(wheel):
    files = (path for path in (REPOSITORY / PACKAGE).rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    expected = {path.relative_to(REPOSITORY).as_posix() for path in files} | {f"{PACKAGE}_compat.pth"}
    assert expected - set(zipfile.ZipFile(wheel).namelist()) == set()


def test_it_translates_in_an_empty_folder(installed, tmp_path):
    where = run(sys.executable, "-c", f"import {PACKAGE}; print({PACKAGE}.__file__)", env=installed, cwd=tmp_path)
    assert where.stdout.startswith(installed["PYTHONPATH"])
    line = "маргааш цаг агаар ямар байх вэ"
    found = run("mnzh", "translate", stdin=f"{line}\n", env=installed, cwd=tmp_path).stdout
    assert found == f"{Translator.load().translate(line)}\n"
