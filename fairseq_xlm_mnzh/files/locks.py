"""Locks an output, so that only one command at a time can write it."""

import errno
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from ..errors import UserError
from .paths import LOCK, beside, existing_folder, real

if TYPE_CHECKING:
    import filelock

_NO_LOCKS = {errno.ENOLCK, errno.ENOTSUP}


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock of a file or folder, which need not exist. The system frees it if the process dies."""
    import filelock  # it is slow to import, and most commands only print

    lock_file = _lock_file(real(path))
    lock = filelock.FileLock(lock_file, thread_local=False)
    with ExitStack() as stack:
        try:
            stack.enter_context(existing_folder(lock_file.parent))
            _acquire(lock, path)
        except filelock.Timeout:
            raise UserError(
                f"{path} is already in use by another command. Wait for that one to end, or choose another output."
            ) from None
        except (FileExistsError, NotADirectoryError):
            raise UserError(f"{path} cannot be written: a part of its path is a file. Choose another output.") from None
        except OSError as error:
            raise UserError(f"{path} cannot be written ({error.strerror}). Choose another output.") from None
        holder = os.getpid()
        try:
            yield
        finally:
            if os.getpid() == holder:  # a forked worker that ends must leave its parent's lock alone
                # The file goes while it is still held, so that nobody locks it just before it vanishes.
                stack.callback(lock.release)
                with suppress(OSError):
                    lock_file.unlink()


def _acquire(lock: "filelock.BaseFileLock", path: Path) -> None:
    try:
        lock.acquire(timeout=0)
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        # Some network drives have no locks, and work on them must still be possible.
        print(f"warning: the drive of {path} has no locks, so a second command could write it too.", file=sys.stderr)


def _lock_file(path: Path) -> Path:
    """Return the path of an output's lock file.

    It lies beside the output, since the output may be replaced, unless only the output itself can be written.
    """
    if path.is_dir() and (path == path.parent or not os.access(path.parent, os.W_OK)):
        return path / LOCK
    return beside(path, LOCK)
