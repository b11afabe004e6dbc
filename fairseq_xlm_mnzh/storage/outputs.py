"""Keeps commands from harming a user's files.

There is one rule: we replace only what we wrote, we check that before the work starts, and one command at a time owns
an output. A command enters one of these blocks before its work, and does the work inside it:

    output_file      one file, such as a translation
    output_folder    a folder that is replaced whole, such as a model folder
    output_entries   some entries of a folder whose other entries are left alone, such as prepare's bin/ and text/
    owning           only the lock, for a command that writes bit by bit, such as training

A file whose name the command chooses, such as a page beside --out, goes through `check_unnamed_output` first.
"""

import errno
import os
import re
import shutil
import stat
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import UserError
from .atomic_writes import LOCK, Swap, beside, existing_folder, files_under, real, replacing_file
from .output_record import RECORD, check_ours, write_record

# Paths of files or folders. "-" is standard input, and None, as an option that was not given, is skipped.
Inputs = Iterable[Path | str | None]

_STANDARD_INPUT, _STANDARD_OUTPUT = 0, 1  # file descriptors
_MOST_LINKS = 40  # as many as Linux follows in one path
_NO_SPACE = {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}
_OPENING_LENGTH = 1000  # characters


@contextmanager
def owning(path: Path) -> Iterator[None]:
    """Keep every other command from writing a file or folder, which need not exist yet.

    A second owner, even in this process, gets a UserError that says "already in use". So do not nest this with an
    `output_` block of the same path, which locks it too. Paths within a folder have locks of their own. A swap that
    a killed owner left half done is finished or undone first.
    """
    with _locked(path):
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
                with _locked(owned):
                    swap.settle()


@contextmanager
def output_file(path: Path, inputs: Inputs = (), parents: bool = False) -> Iterator[Path]:
    """Own a file, and yield the path to open for writing. A plain file is replaced only if the block succeeds.

    `inputs` are the files and folders that the command reads, with "-" for standard input; None is skipped. An
    output that is one of them is refused. A symlink, FIFO or device is written through, so do not count on seeking
    in the yielded path or on reading it back. Missing folders on the way are made only if `parents`.
    """
    status = _status(path)
    # A terminal, or /dev/null, can be read and written at once.
    if status is not None and (path.is_file() or path.is_fifo()) and (name := _input_with(status, inputs)):
        raise UserError(f"{path} would overwrite an input of this command ({name}). Choose another output.")
    _refuse_unwritable_file(path, status, parents)
    is_plain_file = status is None or stat.S_ISREG(status.st_mode)
    descriptor = _descriptor_named(path)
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
def output_folder(path: Path, inputs: Inputs = ()) -> Iterator[Path]:
    """Own a folder, and yield an empty scratch folder that takes its place if the block succeeds.

    The folder must be absent, or hold only unchanged files that we wrote, and neither one of `inputs` nor the
    working directory. That is checked now, and again before the swap.
    """
    _refuse_folder(path, [path], inputs)
    if path.exists() and (os.path.ismount(real(path)) or not os.access(real(path).parent, os.W_OK)):
        raise UserError(
            f"{path} cannot be replaced, as it is a mounted drive or lies in a read-only folder. "
            "Choose a new folder within it."
        )
    with _replacing_ours(path, names=None) as scratch:
        yield scratch


@contextmanager
def output_entries(folder: Path, names: Sequence[str], inputs: Inputs = ()) -> Iterator[Path]:
    """Own a folder, and yield a scratch folder whose entries `names` replace the folder's if the block succeeds.

    Those entries are checked as `output_folder` checks a folder, and all others are left alone. The last name is
    removed first and arrives last, so its presence means that all are complete. A name that the block does not write
    is only removed, and scratch files of other names are discarded.
    """
    _refuse_folder(folder, [folder / name for name in names], inputs)
    with _replacing_ours(folder, names) as scratch:
        yield scratch


def refuse_printing_into(inputs: Inputs) -> None:
    """Refuse to print into one of the inputs, as `a.txt >> a.txt` would until the disk was full."""
    with suppress(OSError):
        status = os.fstat(_STANDARD_OUTPUT)
        if stat.S_ISREG(status.st_mode) and (name := _input_with(status, inputs)):
            raise UserError(
                f"The output is redirected into an input of this command ({name}). Send it to another file."
            )


@contextmanager
def _replacing_ours(folder: Path, names: Sequence[str] | None) -> Iterator[Path]:
    """Lock and check the entries `names` of a folder, or all of it, and yield the scratch folder that replaces them."""
    target = real(folder)
    swap = Swap.of_folder(target) if names is None else Swap.of_entries(target)
    with _reporting_full_disk(folder), owning(folder):
        checked = check_ours(folder, names)
        with swap.replacing([target.name] if names is None else [RECORD, *names]) as new:
            scratch = new / target.name if names is None else new
            scratch.mkdir(exist_ok=True)
            yield scratch
            write_record(scratch, folder, names)
            try:
                check_ours(folder, names, checked)
            except UserError as error:  # a user's file has come in the way, and hours of work must not be lost
                parent = target.parent if names is None else folder
                kept = Path(tempfile.mkdtemp(prefix="new-output-", dir=parent))
                for entry in list(scratch.iterdir()):
                    entry.rename(kept / entry.name)
                raise UserError(f"{error} The finished new output is in {kept}.") from None


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """Hold the lock of a file or folder, which need not exist. The system frees it if the process dies."""
    import filelock  # it is slow to import, and most commands only print

    # The lock lies beside the output, since the output may be replaced, unless only the output itself can be written.
    target = real(path)
    is_inside = target.is_dir() and (target == target.parent or not os.access(target.parent, os.W_OK))
    lock_file = target / LOCK if is_inside else beside(target, LOCK)
    lock = filelock.FileLock(lock_file, thread_local=False)
    with ExitStack() as stack:
        try:
            stack.enter_context(existing_folder(lock_file.parent))
            lock.acquire(timeout=0)
        except filelock.Timeout:
            raise UserError(
                f"{path} is already in use by another command. Wait for that one to end, or choose another output."
            ) from None
        except (FileExistsError, NotADirectoryError):
            raise UserError(f"{path} cannot be written: a part of its path is a file. Choose another output.") from None
        except OSError as error:
            if error.errno not in (errno.ENOLCK, errno.ENOTSUP):
                raise UserError(f"{path} cannot be written ({error.strerror}). Choose another output.") from None
            # Some network drives have no locks, and work on them must still be possible.
            print(
                f"warning: the drive of {path} has no locks, so a second command could write it too.", file=sys.stderr
            )
        holder = os.getpid()
        try:
            yield
        finally:
            if os.getpid() == holder:  # a forked worker that ends must leave its parent's lock alone
                # The file goes while it is still held, so that nobody locks it just before it vanishes.
                stack.callback(lock.release)
                with suppress(OSError):
                    lock_file.unlink()


def _input_with(status: os.stat_result, inputs: Inputs) -> str | None:
    """Return the name of the input, or of the file in an input folder, that `status` describes, if there is one."""
    for given in filter(None, inputs):
        files: dict[str, Path | int] = {str(given): Path(given)}
        if str(given) == "-":
            files = {"standard input": _STANDARD_INPUT}
        elif Path(given).is_dir():
            files = {str(file): file for file in files_under(real(given))}
        for name, file in files.items():
            with suppress(OSError):  # whoever reads a missing input reports it
                if os.path.samestat(os.stat(file), status):  # noqa: PTH116 (it may be a file descriptor)
                    return name
    return None


def _descriptor_named(path: Path) -> int | None:
    """Return the file descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, or None for other paths."""
    for _ in range(_MOST_LINKS):
        resolved = (real(path.parent) / path.name).as_posix()
        if match := re.fullmatch(r"(?:/dev|/proc/\d+)/fd/(\d+)", resolved):
            return int(match[1])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


def _status(path: Path) -> os.stat_result | None:
    try:
        return path.stat()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise UserError(f"{path} cannot be written ({error.strerror}). Choose another output.") from None


def _refuse_unwritable_file(path: Path, status: os.stat_result | None, parents: bool) -> None:
    if status is None:
        if _descriptor_named(path) is not None:
            raise UserError(f"{path} is not open. Choose another output.")
        if not parents and not real(path).parent.is_dir():
            raise UserError(f"{path} cannot be written: there is no folder {real(path).parent}. Make it first.")
    elif stat.S_ISDIR(status.st_mode):
        raise UserError(f"{path} is a folder. Give the name of a file.")
    elif not os.access(path, os.W_OK):
        raise UserError(f"{path} is read-only. Change its permissions, or choose another output.")


def _refuse_folder(folder: Path, replaced: Sequence[Path], inputs: Inputs) -> None:
    """Refuse a folder that cannot be written, or whose `replaced` paths hold an input or the working directory."""
    if _status(folder) is not None:
        if not folder.is_dir():
            raise UserError(f"{folder} is not a folder. Give --out the name of a folder.")
        if not os.access(folder, os.W_OK):
            raise UserError(f"{folder} is read-only. Change its permissions, or choose another output.")
    paths = [given for given in inputs if given is not None and str(given) != "-"]
    for path in replaced:
        if real(os.curdir).is_relative_to(real(path)):
            raise UserError(
                f"{path} would be replaced, and this command works from within it. "
                "Choose another --out, such as a new folder."
            )
        for given in paths:
            if real(given).is_relative_to(real(path)):
                raise UserError(f"{path} would be replaced, with this command's input {given}. Choose another --out.")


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
