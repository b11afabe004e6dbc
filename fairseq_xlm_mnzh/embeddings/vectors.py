"""Word vectors, and the .vec text format of fastText and word2vec."""

import itertools
import logging
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..progress import shown
from ..reading.decoding import read_lines

logger = logging.getLogger(__name__)

SOURCE_FILE, TARGET_FILE = "source.vec", "target.vec"


@dataclass(frozen=True)
class Vectors:
    words: list[str]  # commonest first
    matrix: np.ndarray

    @cached_property
    def index(self) -> dict[str, int]:
        return {word: row for row, word in enumerate(self.words)}

    def centred(self) -> "Vectors":
        """Of unit length, around the origin. Without centring, Chinese often fails to align."""
        matrix = unit(self.matrix)
        return Vectors(self.words, unit(matrix - matrix.mean(axis=0)))

    def write(self, path: Path) -> None:
        numbers = " %.5f" * self.matrix.shape[1]
        with path.open("w", encoding="utf-8", newline="\n") as file:
            file.write("{} {}\n".format(*self.matrix.shape))
            file.writelines(
                f"{word}{numbers % tuple(row)}\n" for word, row in zip(self.words, self.matrix, strict=True)
            )


def unit(matrix: np.ndarray) -> np.ndarray:
    return matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-12)


def read_vectors(path: Path, most: int | None = None, encoding: str | None = None) -> Vectors:
    """The first line may give the numbers of words and dimensions. Only spaces and tabs separate fields."""
    rows = _fields(path, encoding)
    first = next(rows, (1, []))
    has_header = len(first[1]) == 2 and all(field.isascii() and field.isdigit() for field in first[1])
    promised, width = map(int, first[1]) if has_header else (0, len(first[1]) - 1)
    found: dict[str, np.ndarray] = {}
    read = 0
    for number, fields in shown(rows if has_header else itertools.chain([first], rows), f"reading {path}"):
        if len(found) == most:
            logger.warning(f"{path}: only the first {most:,} words are read")
            break
        read += 1
        found.setdefault(fields[0] if fields else "", _numbers(fields[1:], width, f"{path}, line {number}"))
    else:
        if read < promised:
            raise UserError(f"{path} promises {promised:,} words and has {read:,}. It is cut short: copy it again.")
    if len(found) < 2:
        raise UserError(f"{path} has fewer than two vectors. Give a .vec file of fastText or word2vec.")
    if read > len(found):
        logger.warning(f"{path}: {read - len(found):,} words repeat an earlier one, and are not used")
    return Vectors(list(found), np.stack(list(found.values())))


def _fields(path: Path, encoding: str | None) -> Iterator[tuple[int, list[str]]]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if fields := list(filter(None, line.replace("\t", " ").split(" "))):
            yield number, fields


def _numbers(fields: list[str], width: int, place: str) -> np.ndarray:
    try:
        vector = np.array(fields, dtype=np.float32)
        if len(vector) == width > 1 and np.isfinite(vector).all():
            return vector
    except ValueError:
        pass
    count = f"{width} finite numbers" if width > 1 else "its numbers"
    raise UserError(
        f"{place}: this is not a word followed by {count}. Give a .vec file in text form, or mend the line."
    )
