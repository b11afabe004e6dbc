"""The record of the files that we wrote in a folder, by which we tell them from a user's.

It holds sizes and checksums but no times or absolute paths, so a copied folder is still ours.
"""

import hashlib
import json
import os
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from ..errors import UserError
from .paths import LOCK, PARTIAL, files_under
from .replacing import replacing_file

RECORD = ".mnzh-files.json"

# Given a folder, this returns the relative paths of the files that release 1, which kept no record, wrote there.
Recognise = Callable[[Path], Iterable[str | Path]]

_LITTER = {".DS_Store", "Thumbs.db", "desktop.ini", RECORD}
_BLOCK_BYTES = 1 << 20


@dataclass
class Record:
    """The size and checksum of each file, by its relative path. `whole` says that we wrote the folder itself."""

    files: dict[str, str] = field(default_factory=dict)
    whole: bool = False

    @classmethod
    def load(cls, folder: Path) -> "Record":
        """Read a folder's record. One that is missing or damaged vouches for nothing."""
        try:
            stored = json.loads((folder / RECORD).read_bytes())
            return cls(dict(stored["files"]), bool(stored["whole"]))
        except (FileNotFoundError, NotADirectoryError, ValueError, KeyError, TypeError):
            return cls()

    def save(self, folder: Path) -> None:
        """Write the record into a folder."""
        with replacing_file(folder / RECORD) as temporary:
            temporary.write_text(json.dumps(asdict(self), indent=1, sort_keys=True) + "\n", encoding="utf-8")

    def renew(self, folder: Path, names: Sequence[str] | None) -> None:
        """Describe the entries `names` of a folder as they are now, or all of the folder if `names` is None."""
        if names is None:
            self.files, self.whole = {}, True
        else:
            self.files = {path: mark for path, mark in self.files.items() if not _within(path, names)}
        for relative, file in _listing(folder, names).items():
            self.files[relative] = _fingerprint(file)

    def covers(self, relative: str) -> bool:
        """Whether the record has the last word on a path, because we wrote the entry that holds it."""
        entry = relative.partition("/")[0]
        return self.whole or any(_within(path, [entry]) for path in self.files)

    def matches(self, relative: str, file: Path) -> bool:
        """Whether a file is as we wrote it. One of another size is not read."""
        recorded = str(self.files.get(relative))
        return recorded.startswith(f"{file.lstat().st_size} ") and recorded == _fingerprint(file)


class Inspection:
    """The check that all which would be replaced in a folder is ours. Repeating it reads only what has changed."""

    def __init__(self, folder: Path, names: Sequence[str] | None, recognise: Recognise | None) -> None:
        self.folder, self.names = folder, names
        self.vouched: set[str] = set()
        self.passed: dict[str, tuple[int, int, int]] = {}
        record = Record.load(folder)
        if recognise and not all(record.covers(relative) for relative in _listing(folder, names)):
            self.vouched = {Path(relative).as_posix() for relative in recognise(folder)}

    def check(self) -> None:
        """Raise a UserError that names the first file which is not ours, or which has changed."""
        record = Record.load(self.folder)
        for relative, file in _listing(self.folder, self.names).items():
            if not os.access(file.parent, os.W_OK):
                raise UserError(f"{file.parent} is read-only. Change its permissions, or choose another --out.")
            status = file.lstat()
            state = (status.st_ino, status.st_size, status.st_mtime_ns)
            if self.passed.get(relative) == state:
                continue
            from_release_1 = relative in self.vouched and not record.covers(relative) and not file.is_symlink()
            if record.matches(relative, file) or (from_release_1 and relative not in self.passed):
                self.passed[relative] = state
                continue
            if relative in record.files or relative in self.passed:
                fault = "has been changed since we wrote it"
            else:
                fault = "is not a file that we wrote"
            raise UserError(f"{file} {fault}, and it would be lost. Move or delete it, or choose another --out.")


def check_ours(folder: Path, names: Sequence[str] | None = None, recognise: Recognise | None = None) -> None:
    """Raise a UserError unless the entries `names` of a folder, or all of it, are absent or as we wrote them."""
    Inspection(folder, names, recognise).check()


def record_as_ours(folder: Path, names: Sequence[str]) -> None:
    """Record entries that the caller has just written or changed in place, while it owns the folder."""
    record = Record.load(folder)
    record.renew(folder, names)
    record.save(folder)


def is_litter(path: Path) -> bool:
    """Whether a file is a file manager's note or a working file of ours, neither of which is anyone's content."""
    return path.name in _LITTER or path.name.startswith("._") or path.name.endswith((LOCK, PARTIAL))


def _listing(folder: Path, names: Sequence[str] | None) -> dict[str, Path]:
    if not folder.is_dir():
        return {}
    if names is None:
        names = sorted(entry.name for entry in folder.iterdir())
    files = (file for name in names for file in files_under(folder / name) if not is_litter(file))
    return {file.relative_to(folder).as_posix(): file for file in files}


def _within(relative: str, names: Sequence[str]) -> bool:
    return any(relative == name or relative.startswith(f"{name}/") for name in names)


def _fingerprint(file: Path) -> str:
    digest = hashlib.sha256()
    if file.is_symlink():
        digest.update(b"link to " + os.fsencode(file.readlink()))
    elif file.is_file():
        with file.open("rb") as opened:
            while block := opened.read(_BLOCK_BYTES):
                digest.update(block)
    return f"{file.lstat().st_size} {digest.hexdigest()}"
