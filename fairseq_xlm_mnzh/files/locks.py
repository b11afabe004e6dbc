"""The lock that gives an output to one command at a time."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from ..errors import UserError
from .paths import LOCK, beside, existing_folder, real


@contextmanager
def locked(path: Path) -> Iterator[None]:
    """Hold the lock of a file or folder, which need not exist. The system frees it if the process dies."""
    import filelock

    lock_file = _lock_file(real(path))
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
            raise UserError(f"{path} cannot be written ({error.strerror}). Choose another output.") from None
        holder = os.getpid()
        try:
            yield
        finally:
            if os.getpid() == holder:  # a forked worker that ends must leave its parent's lock alone
                # The file goes while it is still held, so that nobody locks it just before it vanishes.
                with suppress(OSError):
                    lock_file.unlink()
                lock.release()


def _lock_file(path: Path) -> Path:
    """The lock lies beside the output, which may be replaced, unless only the output itself can be written."""
    if path.is_dir() and (path == path.parent or not os.access(path.parent, os.W_OK)):
        return path / LOCK
    return beside(path, LOCK)
