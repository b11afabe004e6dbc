"""How well cosines follow people's ratings of how alike two words are, as in SemEval-2017's files."""

import math
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import stats

from ..errors import UserError
from ..formats.file_types import read_tables
from ..formats.headers import filled
from ..formats.table import Table
from .dictionaries import Lexicon

Rating = tuple[str, str, float]


def read_ratings(path: Path, encoding: str | None) -> list[Rating]:
    """The rows of a table that has a word of the source, a word of the target and a number."""
    ratings = [rating for table in read_tables(path, encoding, False, Counter()) for rating in _ratings(table)]
    if not ratings:
        raise UserError(f"{path} has no ratings. Give two words and their rating on each line, with tabs between.")
    return ratings


def _ratings(table: Table) -> Iterator[Rating]:
    rows = [(row.line, cells) for row in table.rows if (cells := filled(row.cells))]
    if 2 * sum(len(cells) < 3 for _, cells in rows) > len(rows):  # spaces part the columns, and commas are decimal
        rows = [(line, filled(",".join(cells).split(" "))) for line, cells in rows]
    has_started = False
    for line, cells in rows:
        numbers = list(map(_number, cells))
        if not has_started and all(number is None for number in numbers):  # a title, or the one header
            has_started = len(cells) >= 3
            continue
        if len(cells) != 3 or numbers[2] is None or not math.isfinite(numbers[2]):
            raise UserError(f"{table.name}, line {line}: give two words and their rating, with tabs between.")
        has_started = True
        yield cells[0].strip(' "'), cells[1].strip(' "'), numbers[2]


def _number(cell: str) -> float | None:
    try:
        return float(cell.strip(' "').replace(",", "."))
    except ValueError:
        return None


def correlations(ratings: list[Rating], name: str, source: Lexicon, target: Lexicon) -> dict[str, float]:
    found = [
        (*rows, rating) for first, second, rating in ratings if all(rows := (source.rows(first), target.rows(second)))
    ]
    if len({rating for *_, rating in found}) < 3:
        raise UserError(f"{name}: under three pairs with different ratings have vectors. Put the source word first.")
    firsts, seconds, given = zip(*found, strict=True)
    cosines = np.sum(source.means(firsts).numpy() * target.means(seconds).numpy(), axis=1)
    return {
        "pairs": len(found),
        "pairs_given": len(ratings),
        "pearson": round(float(stats.pearsonr(cosines, given)[0]), 4),
        "spearman": round(float(stats.spearmanr(cosines, given)[0]), 4),
    }
