"""Checks that a command does not write over what it reads."""

import os
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path

from ..errors import UserError
from .paths import files_under, real

STANDARD_INPUT = "-"
_STANDARD_INPUT_NUMBER = 0
_STANDARD_OUTPUT_NUMBER = 1

# Paths of files or folders. "-" is standard input, and None, as an option that was not given, is skipped.
Inputs = Iterable[Path | str | None]


def refuse_if_input(path: Path, status: os.stat_result, inputs: Inputs) -> None:
    """Refuse an output `path` that is one of the `inputs` by any name, or a file within an input folder.

    `status` is the result of `path.stat()`.
    """
    if not stat.S_ISREG(status.st_mode) and not stat.S_ISFIFO(status.st_mode):
        return  # a terminal, or /dev/null, can be read and written at once
    if name := _input_with(status, inputs):
        raise UserError(f"{path} would overwrite an input of this command ({name}). Choose another output.")


def refuse_printing_into(inputs: Inputs) -> None:
    """Refuse to print into one of the inputs, as `a.txt >> a.txt` would until the disk was full."""
    status = _status(_STANDARD_OUTPUT_NUMBER)
    if status is None or not stat.S_ISREG(status.st_mode):
        return
    if name := _input_with(status, inputs):
        raise UserError(f"The output is redirected into an input of this command ({name}). Send it to another file.")


def refuse_if_around(replaced: Iterable[Path], inputs: Inputs) -> None:
    """Refuse if any of the `replaced` paths is, or holds, one of the `inputs` or the working directory."""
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


def _input_with(status: os.stat_result, inputs: Inputs) -> str | None:
    """Return the name of the input that is the file which `status` describes, or None if no input is."""
    for name, file in _input_files(inputs):
        its_status = _status(file)
        if its_status is not None and os.path.samestat(its_status, status):
            return name
    return None


def _input_files(inputs: Inputs) -> Iterator[tuple[str, Path | int]]:
    """Yield each file that the inputs stand for: its name for messages, and its path or file descriptor."""
    for given in inputs:
        if given is None:
            continue
        if str(given) == STANDARD_INPUT:
            yield "standard input", _STANDARD_INPUT_NUMBER
        elif Path(given).is_dir():
            yield from ((str(file), file) for file in files_under(real(given)))
        else:
            yield str(given), Path(given)


def _status(file: Path | int) -> os.stat_result | None:
    try:
        return os.fstat(file) if isinstance(file, int) else file.stat()
    except OSError:
        return None  # whoever reads a missing input reports it
