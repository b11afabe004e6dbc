"""Holds word vectors, and reads and writes them in the .vec text format of fastText and word2vec."""

import itertools
import logging
import re
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..formats.plain_text import read_lines
from ..progress import shown

logger = logging.getLogger(__name__)

SOURCE_FILE, TARGET_FILE = "source.vec", "target.vec"
# Decimal numbers, each after a space. This leaves out nan and inf, which float() would take.
_NUMBERS = re.compile(r"(?: [-+]?(?:\d+(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?)+")

_Rows = Iterator[tuple[int, list[str]]]  # the number and the fields of each line


@dataclass(frozen=True)
class Vectors:
    """Words, commonest first, with a vector for each."""

    words: list[str]
    matrix: np.ndarray  # [words, width]

    @cached_property
    def index(self) -> dict[str, int]:
        """The row of each word."""
        return {word: row for row, word in enumerate(self.words)}

    def centred(self) -> "Vectors":
        """Return the vectors centred on the origin, at unit length. Without this, Chinese often fails to align."""
        matrix = unit(self.matrix)
        return Vectors(self.words, unit(matrix - matrix.mean(axis=0)))

    def write(self, path: Path) -> None:
        """Write a .vec file. Of words that repeat, it has the first."""
        from gensim.models import KeyedVectors

        firsts: dict[str, int] = {}
        for row, word in enumerate(self.words):
            firsts.setdefault(word, row)
        vectors = KeyedVectors(self.matrix.shape[1])
        vectors.add_vectors(list(firsts), self.matrix[list(firsts.values())].round(5))
        vectors.allocate_vecattrs(["count"], [int])  # with equal counts, gensim keeps the order and gives no warning
        vectors.save_word2vec_format(str(path.absolute()))


def unit(matrix: np.ndarray) -> np.ndarray:
    """Return the rows of a matrix scaled to unit length. A row of zeros stays as it is."""
    return matrix / np.maximum(np.linalg.norm(matrix, axis=-1, keepdims=True), 1e-12)


def read_vectors(path: Path, most: int | None = None, encoding: str | None = None) -> Vectors:
    """Read the first `most` words of a .vec file, whose first line may give the numbers of words and dimensions."""
    from gensim.models import KeyedVectors

    with tempfile.TemporaryDirectory() as folder:
        tidy = Path(folder, "tidy.vec")
        with tidy.open("w", encoding="utf-8", newline="\n") as file:
            file.writelines(_tidy_lines(path, most, encoding))
        vectors = KeyedVectors.load_word2vec_format(str(tidy), no_header=True)
    if not np.isfinite(vectors.vectors).all():
        raise UserError(f"{path} has numbers too large for 32 bits. Give a .vec file of fastText or word2vec.")
    return Vectors(vectors.index_to_key, vectors.vectors)


def _tidy_lines(path: Path, most: int | None, encoding: str | None) -> Iterator[str]:
    """Yield the lines as gensim needs them, with single spaces and no repeated words.

    Each line is checked here, since gensim would not name a faulty one.
    """
    promised, width, rows = _after_header(_fields(path, encoding))
    words: set[str] = set()
    read = 0
    for number, (word, *fields) in shown(rows, f"reading {path}"):
        if len(words) == most:
            logger.warning(f"{path}: only the first {most:,} words are read")
            break
        read += 1
        numbers = " " + " ".join(fields)
        if width < 2 or len(fields) != width or not _NUMBERS.fullmatch(numbers):
            count = f"{width} finite numbers" if width > 1 else "its numbers"
            raise UserError(
                f"{path}, line {number}: this is not a word followed by {count}. "
                "Give a .vec file in text form, or mend the line."
            )
        if word not in words:
            words.add(word)
            yield f"{word}{numbers}\n"
    else:  # the whole file was read
        if read < promised:
            raise UserError(f"{path} promises {promised:,} words and has {read:,}. It is cut short: copy it again.")
    if len(words) < 2:
        raise UserError(f"{path} has fewer than two vectors. Give a .vec file of fastText or word2vec.")
    if read > len(words):
        logger.warning(f"{path}: {read - len(words):,} words repeat an earlier one, and are not used")


def _after_header(rows: _Rows) -> tuple[int, int, _Rows]:
    """Return the number of words that the header promises, or 0 if there is none, their width, and their rows."""
    first = next(rows, None)
    if first is None:
        return 0, 0, rows
    _, fields = first
    if len(fields) == 2 and all(field.isascii() and field.isdigit() for field in fields):
        return int(fields[0]), int(fields[1]), rows
    return 0, len(fields) - 1, itertools.chain([first], rows)


def _fields(path: Path, encoding: str | None) -> _Rows:
    """Yield the lines that are not blank. Only spaces and tabs separate fields, since a word may hold a connector."""
    for number, line in enumerate(read_lines(path, encoding), 1):
        fields = list(filter(None, line.replace("\t", " ").split(" ")))
        if fields:
            yield number, fields
