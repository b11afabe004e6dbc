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
