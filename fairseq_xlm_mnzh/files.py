"""Writing output: always as UTF-8, and so that a half-written file never takes a good one's name."""

import io
import os
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def print_in_utf8() -> None:
    """Under the C locale, or in a Windows pipe, Python's own choice cannot write Mongolian."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """Yield a temporary path, which takes the place of `path` if the block succeeds."""
    temporary = path.with_name(f".{path.name}.partial")
    try:
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())  # or a power cut could leave the name without the content
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: Path) -> Iterator[Path]:
    """Yield a scratch folder, which takes the place of `path` if the block succeeds."""
    path = path.resolve()
    scratch, old = (path.with_name(f".{path.name}.{state}") for state in ("partial", "old"))
    for leftover in (scratch, old):
        shutil.rmtree(leftover, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        if path.exists():
            path.rename(old)
        scratch.rename(path)
        shutil.rmtree(old, ignore_errors=True)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)


@contextmanager
def replacing_entries(folder: Path, names: list[str]) -> Iterator[Path]:
    """Yield a scratch folder, whose entries `names` replace those in `folder` if the block succeeds.

    The last name is removed first and arrives last, so its presence means that all are complete.
    """
    scratch = folder / ".partial"
    shutil.rmtree(scratch, ignore_errors=True)
    scratch.mkdir(parents=True)
    try:
        yield scratch
        for name in reversed(names):
            if os.path.lexists(folder / name):
                (folder / name).rename(scratch / f"old-{name}")
        for name in names:
            (scratch / name).rename(folder / name)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
