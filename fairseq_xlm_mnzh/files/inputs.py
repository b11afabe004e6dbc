"""The checks that a command does not write over what it reads."""

import os
import stat
from collections.abc import Iterable
from pathlib import Path

from ..errors import UserError
from .paths import files_under, real

STANDARD_INPUT = "-"

# Paths of files or folders. "-" is standard input, and None, as an option that was not given, is skipped.
Inputs = Iterable[Path | str | None]


def refuse_if_input(path: Path, status: os.stat_result, inputs: Inputs) -> None:
    """Refuse an output file that is one of the inputs by any name, or a file within one that is a folder."""
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISFIFO(status.st_mode):
        return  # a terminal, or /dev/null, can be read and written at once
    for given in inputs:
        if given is None:
            continue
        if str(given) == STANDARD_INPUT:
            files: Iterable[Path | int] = [0]
        else:
            files = files_under(real(given)) if os.path.isdir(given) else [Path(given)]  # noqa: PTH112
        for file in files:
            if _is_same(file, status):
                name = "standard input" if isinstance(file, int) else file
                raise UserError(f"{path} would overwrite an input of this command ({name}). Choose another --out.")


def refuse_if_around(replaced: Iterable[Path], inputs: Inputs) -> None:
    """Refuse to replace a file or folder that is, or holds, an input or the working directory."""
    paths = [given for given in inputs if given is not None and str(given) != STANDARD_INPUT]
    for place in replaced:
        if real(os.curdir).is_relative_to(real(place)):
            raise UserError(
                f"{place} would be replaced, and this command works from within it. "
                "Choose another --out, such as a new folder."
            )
        for given in paths:
            if real(given).is_relative_to(real(place)):
                raise UserError(f"{place} would be replaced, with this command's input {given}. Choose another --out.")


def _is_same(file: Path | int, status: os.stat_result) -> bool:
    try:
        return os.path.samestat(os.stat(file), status)  # noqa: PTH116
    except OSError:
        return False  # whoever reads a missing input reports it
