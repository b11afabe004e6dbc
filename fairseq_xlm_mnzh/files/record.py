"""Records which files we wrote in a folder, so that we can tell them from a user's.

The record holds sizes and checksums but no times or absolute paths, so a copied folder is still ours.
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
    """The list of the files that we wrote in one folder.

    `files` maps each relative path to the file's size and checksum. `whole` says that we wrote the folder itself, and
    not only some of its entries.
    """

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
            self.files = {path: fingerprint for path, fingerprint in self.files.items() if not _within(path, names)}
        for relative, file in _listing(folder, names).items():
            self.files[relative] = _fingerprint(file)

    def covers(self, relative: str) -> bool:
        """Return whether we wrote the entry that holds the path `relative`, so that the record alone judges it."""
        entry = relative.partition("/")[0]
        return self.whole or any(_within(path, [entry]) for path in self.files)

    def matches(self, relative: str, file: Path) -> bool:
        """Return whether the `file` at the path `relative` is as we wrote it. One of another size is not even read."""
        recorded = str(self.files.get(relative))
        return recorded.startswith(f"{file.lstat().st_size} ") and recorded == _fingerprint(file)


class Inspection:
    """Checks that every file which would be replaced in a `folder` is ours.

    `names` are the entries that would be replaced, or None for the whole folder. `recognise` finds the files of release
    1, which kept no record. When the check is repeated, it reads only the files that have changed since.
    """

    def __init__(self, folder: Path, names: Sequence[str] | None, recognise: Recognise | None) -> None:
        self._folder = folder
        self._names = names
        self._recognised: set[str] = set()
        self._passed: dict[str, tuple[int, int, int]] = {}  # each file's inode, size and time when it last passed
        record = Record.load(folder)
        if recognise and not all(record.covers(relative) for relative in _listing(folder, names)):
            self._recognised = {Path(relative).as_posix() for relative in recognise(folder)}

    def check(self) -> None:
        """Raise a UserError that names the first file which is not ours, or which has changed."""
        record = Record.load(self._folder)
        for relative, file in _listing(self._folder, self._names).items():
            if not os.access(file.parent, os.W_OK):
                raise UserError(f"{file.parent} is read-only. Change its permissions, or choose another --out.")
            status = file.lstat()
            state = (status.st_ino, status.st_size, status.st_mtime_ns)
            if self._passed.get(relative) == state:
                continue
            has_passed_before = relative in self._passed
            is_from_release_1 = relative in self._recognised and not record.covers(relative) and not file.is_symlink()
            if record.matches(relative, file) or (is_from_release_1 and not has_passed_before):
                self._passed[relative] = state
                continue
            if relative in record.files or has_passed_before:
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
