"""Finds the shell recipes, starts them, and holds the lock of a recipe's run folder while it runs."""

import ctypes
import os
import re
import shutil
import signal
import sys
from functools import partial
from pathlib import Path
from typing import NoReturn

from ..errors import UserError
from .commands import environment, exit_status_of
from .run_folder import owning_run_folder

_PACKAGE = Path(__file__).parents[1]
_PR_SET_PDEATHSIG = 1  # the option of prctl that names the signal which a process gets when its parent dies


def find_recipes() -> dict[str, Path]:
    """Return each recipe's script by its name. The files that recipes only source have no #! line, and are left out."""
    folders = [_PACKAGE / "recipes"]
    if not folders[0].is_dir():  # a clone keeps them beside the package
        folders = [_PACKAGE.parent / "recipes", _PACKAGE.parent / "packaged_models"]
    scripts = [path for own in folders for path in sorted(own.glob("*.sh")) if path.read_bytes().startswith(b"#!")]
    if not scripts:
        raise UserError(f"{_PACKAGE} has no recipes. Install the package again.")
    return {script.stem: script for script in scripts}


def summary(script: Path) -> str:
    """Return the first whole sentence that has a line of the script to itself, in its help or in a comment."""
    found = re.search(r"^(?:# )?([A-Z].*\.)$", script.read_text(encoding="utf-8"), re.MULTILINE)
    return found[1] if found else ""


def become_recipe(script: Path, arguments: list[str]) -> NoReturn:
    """Replace this process with a recipe, which then uses the Python and the commands of this installation."""
    bash = shutil.which("bash")
    if bash is None:
        raise UserError(
            "The recipes are bash scripts, and bash is not on the PATH. Install it or, on Windows, use WSL."
        )
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and bash would inherit that
    os.execve(bash, [bash, str(script), *arguments], {**environment(), "MNZH_PYTHON": sys.executable})


def run_in_owned_folder(out: Path, names: list[str], command: list[str]) -> int:
    """Lock and check a run folder, run a recipe in it, and return its exit status."""
    # Nothing can catch SIGKILL, but Linux can then end bash, so that it begins no further stage.
    tie = partial(ctypes.CDLL(None).prctl, _PR_SET_PDEATHSIG, signal.SIGTERM) if sys.platform == "linux" else None
    with owning_run_folder(out, names):
        status = exit_status_of(command, preexec_fn=tie)
    return status if status >= 0 else 128 - status
