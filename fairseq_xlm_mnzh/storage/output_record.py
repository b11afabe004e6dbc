"""Records which files we wrote in a folder, so that we can tell them from a user's.

The record holds sizes and checksums but no times or absolute paths, so a copied folder is still ours.
"""

import json
import os
from collections.abc import Collection, Sequence
from pathlib import Path

from ..errors import UserError
from .atomic_writes import LOCK, PARTIAL, files_under
from .checksums import file_sha256

RECORD = ".mnzh-files.json"
_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", RECORD}

FileVersion = tuple[str, int, int, int]  # a relative path, with the file's inode, size and time


def write_record(scratch: Path, folder: Path, names: Sequence[str] | None) -> None:
    """Record the entries `names` of a `scratch` folder, or all of them, before they replace those of `folder`.

    What the record of `folder` says of its other entries is carried over.
    """
    files = {}
    if names is not None:
        files = {path: entry for path, entry in _read_record(folder).items() if path.split("/")[0] not in names}
    files |= {path: _size_and_checksum(file) for path, file in _listing(scratch, names).items()}
    content = json.dumps({"files": files, "whole": names is None}, indent=1, sort_keys=True)
    (scratch / RECORD).write_text(content + "\n", encoding="utf-8")


def check_ours(
    folder: Path, names: Sequence[str] | None = None, checked: Collection[FileVersion] = ()
) -> set[FileVersion]:
    """Raise a UserError unless the entries `names` of a folder, or all of it, are absent or as we wrote them.

    Given the result of an earlier call as `checked`, this hashes only the files that have changed since.
    """
    record, files, versions = _read_record(folder), _listing(folder, names), set()
    for path, file in files.items():
        if not os.access(file.parent, os.W_OK):
            raise UserError(f"{file.parent} is read-only. Change its permissions, or choose another --out.")
        status = file.lstat()
        versions.add(version := (path, status.st_ino, status.st_size, status.st_mtime_ns))
        if version in checked or (path in record and _matches(file, record[path])):
            continue
        fault = "has been changed since we wrote it" if path in record else "is not a file that we wrote"
        remedy = "Move or delete it, or choose another --out."
        if len(files) > 1 and record.keys().isdisjoint(files):  # moving one file would only bring up the next
            entries = [folder] if names is None else [folder / name for name in names if (folder / name).exists()]
            remedy = f"Choose another --out, or move away all that would be replaced: {', '.join(map(str, entries))}"
        raise UserError(f"{file} {fault}, and it would be lost. {remedy}")
    return versions


def is_litter(path: Path) -> bool:
    """Return whether a file is a file manager's note or a working file of ours, and so nobody's content."""
    return path.name in _LITTER or path.name.startswith("._") or path.name.endswith((LOCK, PARTIAL))


def _listing(folder: Path, names: Sequence[str] | None) -> dict[str, Path]:
    """Return the files under the entries `names` of a folder, or under all of it, by their relative paths."""
    if not folder.is_dir():
        return {}
    if names is None:
        names = sorted(entry.name for entry in folder.iterdir())
    files = (file for name in names for file in files_under(folder / name) if not is_litter(file))
    return {file.relative_to(folder).as_posix(): file for file in files}


def _read_record(folder: Path) -> dict[str, str]:
    """Return the size and checksum of each recorded file. A record that is missing or damaged vouches for nothing."""
    try:
        return dict(json.loads((folder / RECORD).read_bytes())["files"])
    except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
        return {}


def _size_and_checksum(file: Path) -> str:
    return f"{file.stat().st_size} {file_sha256(file)}"


def _matches(file: Path, recorded: str) -> bool:
    """Return whether a file is as recorded. We write no links or pipes, and a file of another size is not even read."""
    if file.is_symlink() or not file.is_file():
        return False
    return str(recorded).startswith(f"{file.stat().st_size} ") and recorded == _size_and_checksum(file)
