"""Finds the shell recipes, and starts them with the commands of this installation on their PATH."""

import ctypes
import os
import shutil
import signal
import site
import subprocess
import sys
import sysconfig
from functools import partial
from pathlib import Path

from ..errors import UserError
from ..processes import running

_PACKAGE = Path(__file__).parents[1]
_PR_SET_PDEATHSIG = 1  # the option of prctl that names the signal which a process gets when its parent dies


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


def run_script(script: Path, arguments: list[str]) -> int:
    """Run a recipe to its end, and return its exit status. If this process is stopped, so are all of the recipe's."""
    # Nothing can catch SIGKILL, but Linux can then end bash, so that it begins no further stage.
    tie = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGTERM) if sys.platform == "linux" else None
    with running([_bash(), str(script), *arguments], env=_environment(), close_fds=False, preexec_fn=tie) as bash:
        status = bash.wait()
    return status if status >= 0 else 128 - status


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
