"""Reads the file of a translation memory, which can be in any format that pairs can."""

import logging
from collections.abc import Sequence
from contextlib import suppress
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


class MemoryTables:
    """The rows of a translation memory's files, as they were when each could last be read.

    Attributes:
        paths: The files.
    """

    def __init__(self, files: MemoryFiles, languages: Sequence[str]) -> None:
        self._reading = ReadingOptions(languages)
        self._arguments = list(map(str, [files] if isinstance(files, str | Path) else files or []))
        self.paths = [path for argument in self._arguments for path in parallel_source(argument, self._reading).paths]
        self._stamps = self._current_stamps()
        self._tables = [read_rows(argument, self._reading) for argument in self._arguments]

    def pairs(self, source: str, target: str) -> list[tuple[str, str]]:
        """Return the pairs from `source` to `target`, in their order. Those with an empty side are counted."""
        found = []
        for name, languages, rows in self._tables:
            if not {source, target} <= set(languages):
                raise UserError(f"{name} has {' and '.join(languages)}. Give a memory of {source} and {target}.")
            pairs = [(row[languages.index(source)], row[languages.index(target)]) for row in rows]
            complete = [pair for pair in pairs if all(map(trim, pair))]
            if lacking := len(pairs) - len(complete):
                logger.warning(f"{name}: {lacking:,} entries lack {source} or {target}, and are not used")
            found += complete
        return found

    def refresh(self) -> bool:
        """Read the files again if any has changed, and tell whether one has.

        A file that is being saved may be missing, empty or cut short, so one that cannot be read keeps its rows.
        """
        stamps = self._current_stamps()
        if stamps == self._stamps:
            return False
        self._stamps = stamps
        for index, argument in enumerate(self._arguments):
            try:
                name, languages, rows = read_rows(argument, self._reading)
                if not rows or not set(self._tables[index][1]) <= set(languages):
                    raise UserError(f"{name} has lost its pairs.")
                self._tables[index] = name, languages, rows
            except (UserError, OSError) as error:
                logger.warning(f"{error} Until it is mended, the translation memory keeps its earlier entries.")
        return True

    def _current_stamps(self) -> list[tuple[int, int]]:
        stamps = []
        for path in self.paths:
            with suppress(OSError):  # An editor may save a file by removing it and renaming another.
                if path.is_file():
                    stamps.append((path.stat().st_mtime_ns, path.stat().st_size))
        return stamps
