"""Names our own working files, and finds what a user's path leads to."""

import hashlib
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

# The endings of our working files.
LOCK = ".mnzh-lock"
SWAP = ".mnzh-swap"  # a folder in which new entries are written, and exchanged for the old
PARTIAL = ".mnzh-partial"  # a file that is still being written

_MOST_NAME_BYTES = 200  # file systems allow 255, and our endings need the rest
_MOST_LINKS = 40  # as many as Linux follows in one path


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


def descriptor_named(path: Path) -> int | None:
    """Return the file descriptor that a path such as /dev/stdout or /dev/fd/3 stands for, or None for other paths."""
    for _ in range(_MOST_LINKS):
        place = (real(path.parent) / path.name).as_posix()
        if match := re.fullmatch(r"(?:/dev|/proc/\d+)/fd/(\d+)", place):
            return int(match[1])
        if not path.is_symlink():
            break
        path = path.parent / path.readlink()
    return None


@contextmanager
def existing_folder(folder: Path) -> Iterator[None]:
    """Make a folder and its parents. If the block fails, remove those that were made and are still empty."""
    missing = [place for place in (folder, *folder.parents) if not os.path.lexists(place)]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    except BaseException:
        for place in missing:
            with suppress(OSError):
                place.rmdir()
        raise
