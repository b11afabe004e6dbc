"""Holds word vectors, and reads and writes them in the .vec text format of fastText and word2vec."""

import logging
import re
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..formats.plain_text import read_lines
from ..progress import shown

logger = logging.getLogger(__name__)

SOURCE_FILE, TARGET_FILE = "source.vec", "target.vec"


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
    """Read the first `most` words of a .vec file, whose first line may give the numbers of words and dimensions.

    gensim's reader is not used, since it names no faulty line, and takes a word with one number for a whole vector.
    """
    vectors: dict[str, np.ndarray] = {}
    promised = width = read = 0
    for number, line in enumerate(shown(read_lines(path, encoding), f"reading {path}"), 1):
        fields = re.findall(r"[^ \t]+", line)  # a plain split() would also cut at a suffix's connector
        if not width and len(fields) == 2 and all(field.isascii() and field.isdigit() for field in fields):
            promised, width = map(int, fields)
        elif fields and len(vectors) == most:
            logger.warning(f"{path}: only the first {most:,} words are read")
            promised = read
            break
        elif fields:
            width, read = width or len(fields) - 1, read + 1
            vectors.setdefault(fields[0], _parse_vector(fields[1:], width, f"{path}, line {number}"))
    if read < promised:
        raise UserError(f"{path} promises {promised:,} words and has {read:,}. It is cut short: copy it again.")
    if len(vectors) < 2:
        raise UserError(f"{path} has fewer than two vectors. Give a .vec file of fastText or word2vec.")
    if read > len(vectors):
        logger.warning(f"{path}: {read - len(vectors):,} words repeat an earlier one, and are not used")
    return Vectors(list(vectors), np.stack(list(vectors.values())))


def _parse_vector(numbers: list[str], width: int, where: str) -> np.ndarray:
    with suppress(ValueError), np.errstate(over="ignore"):
        vector = np.array(numbers, dtype=np.float32)
        if len(vector) == width > 1 and np.isfinite(vector).all():
            return vector
    count = f"{width} finite numbers" if width > 1 else "its numbers"
    raise UserError(
        f"{where}: this is not a word followed by {count}. Give a .vec file in text form, or mend the line."
    )
