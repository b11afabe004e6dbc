"""Reads the file of a translation memory, which can be in any format that pairs can."""

import logging
from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from ..text.normalising.normalize import trim
from .glossaries import read_rows
from .sources import ReadingOptions, parallel_source

logger = logging.getLogger(__name__)

MemoryFiles = str | Path | Sequence[str | Path] | None


def read_memory(argument: str, languages: Sequence[str], source: str, target: str) -> list[tuple[str, str]]:
    """Return a file's pairs from `source` to `target`, in its order. Those with an empty side are counted."""
    name, file_languages, rows = read_rows(argument, ReadingOptions(languages))
    if not {source, target} <= set(file_languages):
        raise UserError(f"{name} has {' and '.join(file_languages)}. Give a memory of {source} and {target}.")
    pairs = [(row[file_languages.index(source)], row[file_languages.index(target)]) for row in rows]
    complete = [pair for pair in pairs if all(map(trim, pair))]
    if len(complete) < len(pairs):
        logger.warning(f"{name}: {len(pairs) - len(complete):,} entries lack {source} or {target}, and are not used")
    return complete


class WatchedFiles:
    """The files of a translation memory, which can tell whether they have changed since they were read.

    Attributes:
        arguments: What the user called them.
        paths: The files that those stand for.
    """

    def __init__(self, files: MemoryFiles, languages: Sequence[str]) -> None:
        self.arguments = list(map(str, [files] if isinstance(files, str | Path) else files or []))
        reading = ReadingOptions(languages)
        self.paths = [path for argument in self.arguments for path in parallel_source(argument, reading).paths]
        self._read = self._latest = self._stamps()

    def _stamps(self) -> list[tuple[int, int]]:
        return [(path.stat().st_mtime_ns, path.stat().st_size) for path in self.paths if path.is_file()]

    def have_changed(self) -> bool:
        """Tell whether any file differs in time or size from when it was last read."""
        self._latest = self._stamps()
        return self._latest != self._read

    def mark_as_read(self) -> None:
        """Take note that the files were read as `have_changed` last found them."""
        self._read = self._latest
