"""Defines the blocks in which a command writes an output. Each locks it, checks it, and replaces it at the end."""

import errno
import os
import re
import shutil
import stat
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import UserError
from .inputs import Inputs, refuse_if_around, refuse_if_input
from .locks import locked
from .paths import descriptor_named, real
from .record import RECORD, Inspection, Recognise, Record
from .replacing import Swap, replacing_entries, replacing_file, replacing_folder

_NO_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_OPENING_LENGTH = 1000  # characters


@contextmanager
def owning(path: Path) -> Iterator[None]:
    """Keep every other command from writing a file or folder, which need not exist yet.

    A second owner, even in this process, gets a UserError that says "already in use". So do not nest this with an
    `output_` block of the same path, which locks it too. Paths within a folder have locks of their own. A swap that
    a killed owner left half done is finished or undone first.
    """
    with locked(path):
        Swap.of_folder(real(path)).settle()
        Swap.of_entries(path).settle()
        yield


def restore_after_kill(path: Path) -> None:
    """Before reading a folder, finish or undo a swap that a killed command left it in. A live one is left alone."""
    path = real(path)
    swaps = [(path, Swap.of_folder(path)), (path, Swap.of_entries(path)), (path.parent, Swap.of_entries(path.parent))]
    for owned, swap in swaps:
        # If this fails, the reader goes on to report what it finds missing.
        with suppress(UserError, OSError):
            if swap.order.exists():
                with locked(owned):
                    swap.settle()


@contextmanager
def output_file(path: Path, inputs: Inputs = (), parents: bool = False) -> Iterator[Path]:
    """Own a file, and yield the path to open for writing. A plain file is replaced only if the block succeeds.

    `inputs` are the files and folders that the command reads, with "-" for standard input; None is skipped. An
    output that is one of them is refused. A symlink, FIFO or device is written through, so do not count on seeking
    in the yielded path or on reading it back. Missing folders on the way are made only if `parents`.
    """
    status = _status(path)
    if status is not None:
        refuse_if_input(path, status, inputs)
    _refuse_unwritable_file(path, status, parents)
    is_plain_file = status is None or stat.S_ISREG(status.st_mode)
    descriptor = descriptor_named(path)
    with _reporting_full_disk(path):
        if is_plain_file and descriptor is not None:
            with _written_to_descriptor(descriptor) as temporary:
                yield temporary
        elif is_plain_file:
            with owning(path), replacing_file(real(path)) as temporary:
                yield temporary
        elif path.is_fifo() and descriptor is None:
            with owning(path):
                yield path
        else:  # a device or an inherited pipe, which has no folder of its own for a lock
            yield path


def check_unnamed_output(path: Path, opening: str, option: str) -> None:
    """Refuse to replace a file whose name the user did not give, unless it starts as ours do.

    `opening` is a pattern for that start, and `option` is the one that names the file.
    """
    if not os.path.lexists(path):
        return
    if path.is_file():
        with path.open(encoding="utf-8", errors="replace") as file:
            if re.match(opening, file.read(_OPENING_LENGTH), re.DOTALL):
                return
    raise UserError(f"{path} is not a file that we wrote, and it would be lost. Move it, or give {option}.")


@contextmanager
def output_folder(path: Path, inputs: Inputs = (), recognise: Recognise | None = None) -> Iterator[Path]:
    """Own a folder, and yield an empty scratch folder that takes its place if the block succeeds.

    The folder must be absent, or hold only unchanged files that we wrote, and neither one of `inputs` nor the
    working directory. That is checked now, and again before the swap. For a folder with no record,
    `recognise(path)` returns the relative paths of the files that release 1 wrote there, or nothing if it is not
    such an output.
    """
    _refuse_unwritable_folder(path)
    refuse_if_around([path], inputs)
    if path.exists() and (os.path.ismount(real(path)) or not os.access(real(path).parent, os.W_OK)):
        raise UserError(
            f"{path} cannot be replaced, as it is a mounted drive or lies in a read-only folder. "
            "Choose a new folder within it."
        )
    with _reporting_full_disk(path), owning(path):
        inspection = Inspection(path, names=None, recognise=recognise)
        inspection.check()
        with replacing_folder(path) as scratch:
            yield scratch
            record = Record()
            record.renew(scratch, names=None)
            record.save(scratch)
            _check_again(inspection, scratch, real(path).parent)


@contextmanager
def output_entries(
    folder: Path, names: Sequence[str], inputs: Inputs = (), recognise: Recognise | None = None
) -> Iterator[Path]:
    """Own a folder, and yield a scratch folder whose entries `names` replace the folder's if the block succeeds.

    Those entries are checked as `output_folder` checks a folder, and `recognise(folder)` is as there. All other
    entries are left alone. The last name is removed first and arrives last, so its presence means that all are
    complete. A name that the block does not write is only removed, and scratch files of other names are discarded.
    """
    _refuse_unwritable_folder(folder)
    refuse_if_around([folder / name for name in names], inputs)
    with _reporting_full_disk(folder), owning(folder):
        inspection = Inspection(folder, names, recognise)
        inspection.check()
        with replacing_entries(real(folder), [RECORD, *names]) as scratch:
            yield scratch
            record = Record.load(folder)
            record.renew(scratch, names)
            record.save(scratch)
            _check_again(inspection, scratch, folder)


def _check_again(inspection: Inspection, scratch: Path, parent: Path) -> None:
    """Repeat the `inspection` just before the swap.

    If a user's file has come in the way, the finished `scratch` is moved to a new folder in `parent`, so that hours of
    work are not lost.
    """
    try:
        inspection.check()
    except UserError as error:
        kept = Path(tempfile.mkdtemp(prefix="new-output-", dir=parent))
        for entry in list(scratch.iterdir()):
            entry.rename(kept / entry.name)
        raise UserError(f"{error} The finished new output is in {kept}.") from None


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"{path} cannot be written ({error.strerror}). Choose another output.") from None


def _refuse_unwritable_file(path: Path, status: os.stat_result | None, parents: bool) -> None:
    if status is None:
        if descriptor_named(path) is not None:
            raise UserError(f"{path} is not open. Choose another output.")
        if not parents and not real(path).parent.is_dir():
            raise UserError(f"{path} cannot be written: there is no folder {real(path).parent}. Make it first.")
    elif stat.S_ISDIR(status.st_mode):
        raise UserError(f"{path} is a folder. Give the name of a file.")
    elif not os.access(path, os.W_OK):
        raise UserError(f"{path} is read-only. Change its permissions, or choose another output.")


def _refuse_unwritable_folder(path: Path) -> None:
    status = _status(path)
    if status is None:
        return
    if not stat.S_ISDIR(status.st_mode):
        raise UserError(f"{path} is not a folder. Give --out the name of a folder.")
    if not os.access(path, os.W_OK):
        raise UserError(f"{path} is read-only. Change its permissions, or choose another output.")


@contextmanager
def _written_to_descriptor(descriptor: int) -> Iterator[Path]:
    """Yield a temporary file, which is copied to an open `descriptor` if the block succeeds.

    This serves `--out /dev/stdout >> log`, where opening the path again would empty the log.
    """
    with tempfile.TemporaryDirectory() as folder:
        temporary = Path(folder, "output")
        temporary.touch()
        yield temporary
        with temporary.open("rb") as written, open(descriptor, "wb", closefd=False) as target:
            shutil.copyfileobj(written, target)


@contextmanager
def _reporting_full_disk(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno not in _NO_SPACE:
            raise
        raise UserError(
            f"{path} could not be written ({error.strerror}). Free some space, or choose another output."
        ) from None
