"""A corpus while it is being prepared: its text stays on disk, and memory holds a few bytes a row."""

from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ..errors import UserError
from ..text.pipeline import trim
from .folder import SPLITS
from .sources import Source

TRAIN, VALID, TEST = (SPLITS.index(split) for split in ("train", "valid", "test"))
DROPPED = -1


class Spool:
    """The rows of one source. `splits` says where each row goes, and `counts` what was dropped or changed."""

    def __init__(self, name: str, source: Source, split: int, folder: Path) -> None:
        self.name = name
        self.source = source
        self.languages = source.languages
        self.given_split = split
        self.counts: Counter[str] = Counter()
        self._paths = [folder / f"{name}.{language}" for language in self.languages]
        line_numbers, documents = self._copy()
        self.line_numbers = np.array(line_numbers)
        self.documents = np.array(documents)
        self.splits = np.full(len(line_numbers), split, dtype=np.int8)

    def __len__(self) -> int:
        return len(self.splits)

    @property
    def is_parallel(self) -> bool:
        return len(self.languages) > 1

    @property
    def has_documents(self) -> bool:
        return bool(self.documents[0] != self.documents[-1])

    def size(self, split: int) -> int:
        return int((self.splits == split).sum())

    def sentences(self, language: str, chosen: np.ndarray) -> Iterator[tuple[int, str]]:
        """Yield the row number and text of each row where `chosen` is true."""
        if not chosen.any():
            return
        with self._paths[self.languages.index(language)].open(encoding="utf-8", newline="\n") as file:
            for row, (wanted, line) in enumerate(zip(chosen.tolist(), file, strict=True)):
                if wanted:
                    yield row, line[:-1]

    def _copy(self) -> tuple["array[int]", "array[int]"]:
        line_numbers, documents, document = array("q"), array("q"), 0
        with ExitStack() as stack:
            files = [stack.enter_context(path.open("w", encoding="utf-8", newline="\n")) for path in self._paths]
            rows = tqdm(self.source.rows(), f"reading {self.source.name}", unit=" lines", delay=2)
            for number, cells in enumerate(rows, 1):
                trimmed = [trim(cell) for cell in cells]
                if not any(trimmed):
                    self.counts["blank lines, read as document breaks"] += 1
                    document += 1
                elif not all(trimmed) and self.given_split == TRAIN:
                    self.counts["dropped: one side is empty"] += 1
                else:
                    if trimmed != cells:
                        self.counts["trimmed of outer spaces"] += 1
                    for file, cell in zip(files, trimmed, strict=True):
                        file.write(cell + "\n")
                    line_numbers.append(number)
                    documents.append(document)
        if not line_numbers:
            raise UserError(f"{self.source.name} has no complete row. Check the file, or leave it out.")
        return line_numbers, documents
