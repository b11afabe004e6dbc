"""Reads the file of a translation memory, which can be in any format that pairs can."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from ..errors import UserError
from .glossaries import PairTable
from .sources import ReadingOptions, parallel_source

logger = logging.getLogger(__name__)

MemoryFiles = str | Path | Sequence[str | Path] | None


class MemoryTables:
    """The rows of a translation memory's files, as they were when each could last be read.

    Attributes:
        paths: The files.
    """

    def __init__(self, files: MemoryFiles, languages: Sequence[str]) -> None:
        self._languages, reading = languages, ReadingOptions(languages)
        self._arguments = list(map(str, [files] if isinstance(files, str | Path) else files or []))
        self.paths = [path for argument in self._arguments for path in parallel_source(argument, reading).paths]
        self._stamps = self._current_stamps()
        self._tables = [PairTable.read(argument, languages) for argument in self._arguments]

    def pairs(self, source: str, target: str) -> list[tuple[str, str]]:
        """Return the pairs from `source` to `target`, in their order. Those with an empty side are counted."""
        return [pair for table in self._tables for pair in table.pairs(source, target, "memory")]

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
                table = PairTable.read(argument, self._languages)
                if not table.rows or not set(self._tables[index].languages) <= set(table.languages):
                    raise UserError(f"{table.name} has lost its pairs.")
                self._tables[index] = table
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
