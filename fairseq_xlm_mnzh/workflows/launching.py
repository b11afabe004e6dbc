"""Finds the shell recipes, and starts them with the commands of this installation on their PATH."""

import os
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import NoReturn

from ..errors import UserError

_PACKAGE = Path(__file__).parents[1]


def find_recipes() -> dict[str, Path]:
    """Return each recipe's script by its name. The files that recipes only source have no #! line, and are left out."""
    folder = _PACKAGE / "recipes"
    if not folder.is_dir():  # a checkout keeps them beside the package
        folder = _PACKAGE.parent / "recipes"
    scripts = [path for path in sorted(folder.glob("*.sh")) if path.read_bytes().startswith(b"#!")]
    if not scripts:
        raise UserError(f"{_PACKAGE} has no recipes. Install the package again.")
    return {script.stem: script for script in scripts}


def summary(script: Path) -> str:
    """Return the first line of a recipe's help."""
    shown = subprocess.run([_bash(), script, "--help"], env=_environment(), capture_output=True, encoding="utf-8")
    return shown.stdout.partition("\n")[0]


def become_recipe(script: Path, arguments: list[str]) -> NoReturn:
    """Replace this process with a recipe, so that its streams, signals and exit status are the recipe's own."""
    bash = _bash()
    # Python ignores these signals, and the recipe's commands would inherit that.
    for name in ("SIGPIPE", "SIGXFSZ"):
        if hasattr(signal, name):
            signal.signal(getattr(signal, name), signal.SIG_DFL)
    os.execve(bash, [bash, str(script), *arguments], _environment())


def _bash() -> str:
    bash = shutil.which("bash")
    if bash is None:
        raise UserError(
            "The recipes are bash scripts, and bash is not on the PATH. Install it or, on Windows, use WSL."
        )
    return bash


def _environment() -> dict[str, str]:
    """pipx and uv tool put only mnzh on the PATH, and another installation's commands may come before it."""
    folders = [str(Path(sys.executable).parent), sysconfig.get_path("scripts")]
    if site.ENABLE_USER_SITE:
        folders.append(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
    path = os.pathsep.join([*dict.fromkeys(folders), *os.get_exec_path()])
    return {**os.environ, "PATH": path, "MNZH_PYTHON": sys.executable}
