"""Replaces files and folders atomically, so that the old or the new one survives any accident whole.

Nothing here locks or checks an output. Commands do both through the module `outputs`.
"""

import glob
import hashlib
import json
import os
import secrets
import shutil
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ..errors import UserError

# The endings of our working files.
LOCK = ".mnzh-lock"
SWAP = ".mnzh-swap"  # a folder in which new entries are written, and exchanged for the old
PARTIAL = ".mnzh-partial"  # a file that is still being written

_MOST_NAME_BYTES = 200  # file systems allow 255, and our endings need the rest
_TOKEN_BYTES = 4


def real(path: Path | str) -> Path:
    """Return the absolute path with every symlink followed. Unlike Path.resolve, this raises no error at a loop."""
    return Path(os.path.realpath(path))


def beside(path: Path, ending: str) -> Path:
    """Return the path of the hidden working file with this `ending` that belongs to `path`, in the same folder."""
    name = path.name
    if len(os.fsencode(name)) > _MOST_NAME_BYTES:
        name = hashlib.sha256(os.fsencode(name)).hexdigest()
    return path.parent / f".{name}{ending}"


def files_under(path: Path) -> Iterator[Path]:
    """Yield everything at or under `path` but folders, in order. Symlinks are listed, not followed."""
    if path.is_dir() and not path.is_symlink():
        for entry in sorted(path.iterdir()):
            yield from files_under(entry)
    elif os.path.lexists(path):
        yield path


@contextmanager
def existing_folder(folder: Path) -> Iterator[None]:
    """Make a folder and its parents. If the block fails, remove those that were made and are still empty."""
    missing = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for path in missing:
            with suppress(OSError):
                path.rmdir()
        raise


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield an empty temporary file, which takes the place and the permissions of `path` if the block succeeds."""
    _remove_partial_files(path)
    temporary = beside(path, f".{secrets.token_hex(_TOKEN_BYTES)}{PARTIAL}")
    try:
        # Text that replaces a private file must not be readable while it is being written.
        temporary.touch(0o600 if path.exists() else 0o666, exist_ok=False)
        yield temporary
        _flush(temporary)
        _copy_permissions(path, temporary)
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def _remove_partial_files(path: Path) -> None:
    """Remove the temporary files that killed commands left while they were writing `path`."""
    prefix = glob.escape(beside(path, ".").name)
    any_token = "[0-9a-f]" * (2 * _TOKEN_BYTES)
    for leftover in path.parent.glob(f"{prefix}{any_token}{PARTIAL}"):
        leftover.unlink(missing_ok=True)


class Swap:
    """Exchanges some entries of the folder `home`, by way of a `work` folder that shows how far the exchange has come.

    The new entries are written in new/. The old ones move to leaving/, which is then renamed old/, and only then do the
    new ones move in. So an interrupted swap is undone if leaving/ exists, and finished if old/ does.
    """

    def __init__(self, home: Path, work: Path) -> None:
        self.home = home
        self.work = work
        self.new = work / "new"
        self.leaving = work / "leaving"
        self.old = work / "old"
        self.order = work / "order.json"  # the names of the entries, in the order in which they move in

    @classmethod
    def of_folder(cls, path: Path) -> "Swap":
        """Return the swap of the whole folder `path`, whose work folder lies beside it."""
        return cls(path.parent, beside(path, SWAP))

    @classmethod
    def of_entries(cls, folder: Path) -> "Swap":
        """Return the swap of some entries of a `folder`, whose work folder lies within it."""
        return cls(folder, folder / SWAP)

    @contextmanager
    def replacing(self, names: Sequence[str]) -> Iterator[Path]:
        """Yield the folder in which to write the new entries, and swap them in if the block succeeds.

        The last name is removed first and arrives last, so its presence means that all are complete. A name that the
        block does not write is only removed.
        """
        self.settle()
        with existing_folder(self.home):
            try:
                self.work.mkdir(mode=0o700)  # what it replaces may be private
                self.new.mkdir()
                yield self.new
                self._move_old_entries_out(names)
                self._move_home(self.new)
            finally:
                self.settle()

    def settle(self) -> None:
        """Finish or undo a swap that has begun, and only then remove the work folder."""
        if not os.path.lexists(self.work):
            return
        own = {self.new, self.leaving, self.old, self.order}
        if self.work.is_symlink() or not self.work.is_dir() or not own.issuperset(self._work_entries()):
            raise UserError(f"{self.work} is not ours, and we need its name for unfinished outputs. Move it elsewhere.")
        if self.leaving.exists():
            self._move_home(self.leaving)
        elif self.old.exists():
            self._move_home(self.new)
        # Without the order nothing moves again, however far the removal comes.
        self.order.unlink(missing_ok=True)
        shutil.rmtree(self.work, ignore_errors=True)

    def _work_entries(self) -> list[Path]:
        return [entry for entry in self.work.iterdir() if entry.name != ".DS_Store"]

    def _move_old_entries_out(self, names: Sequence[str]) -> None:
        self.order.write_text(json.dumps(list(names)), encoding="utf-8")
        _flush(self.order)
        for name in names:
            for file in files_under(self.new / name):
                _flush(file)
            _copy_permissions(self.home / name, self.new / name)
        self.leaving.mkdir()
        for name in reversed(names):
            if os.path.lexists(self.home / name):
                (self.home / name).rename(self.leaving / name)
        self.leaving.rename(self.old)

    def _move_home(self, source: Path) -> None:
        """Move the entries from `source`, which is new/ or leaving/, into the home folder."""
        if not self.order.exists():
            return
        for name in json.loads(self.order.read_text(encoding="utf-8")):
            if not os.path.lexists(source / name):
                continue
            target = self.home / name
            with suppress(OSError):
                target.rmdir()  # a script that is run again may have made an empty folder there
            if os.path.lexists(target):
                raise UserError(
                    f"An interrupted command left {source / name}, which belongs at {target}, but something else is "
                    "there. Move or delete one of the two."
                )
            (source / name).rename(target)


def _flush(file: Path) -> None:
    """Send a file to the disk, or a power cut could leave its name without its content."""
    if not file.is_symlink() and os.access(file, os.W_OK):
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())


def _copy_permissions(old: Path, new: Path) -> None:
    """Give a file the mode and owner of the one that it replaces, and likewise all that is in a folder."""
    if not old.exists() or not new.exists() or new.is_symlink() or old.is_dir() != new.is_dir():
        return
    if new.is_dir():
        for entry in new.iterdir():
            _copy_permissions(old / entry.name, entry)
    status = old.stat()
    if hasattr(os, "chown"):
        with suppress(OSError):  # only root may give a file away, but anyone may choose among their own groups
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)
    with suppress(PermissionError):  # FAT and some network drives have no modes
        new.chmod(stat.S_IMODE(status.st_mode))


@contextmanager
def explaining_failed_write(path: Path | str, remedy: str) -> Iterator[None]:
    """Turn a failure to write a checkpoint into a UserError. torch.save wraps the cause in a RuntimeError."""
    try:
        yield
    except (OSError, RuntimeError) as error:
        cause = error.__context__ if isinstance(error, RuntimeError) and error.__context__ else error
        if isinstance(cause, BrokenPipeError | KeyboardInterrupt):
            raise cause from None
        raise UserError(
            f"{path} could not be written ({getattr(cause, 'strerror', None) or error}). {remedy}"
        ) from None
