"""Measures how well cosines follow people's ratings of how alike two words are, as in SemEval-2017's files."""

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

Rating = tuple[str, str, float]  # a word of the source, a word of the target, and how alike they are
_COLUMNS = 3
_FEWEST_DISTINCT_RATINGS = 3  # with fewer, a correlation means nothing


def read_ratings(path: Path, encoding: str | None) -> list[Rating]:
    """Read a table, in any format, whose rows have a word of the source, a word of the target and a number."""
    ratings: list[Rating] = []
    for table in read_tables(path, encoding, one_language=False, notes=Counter()):
        ratings += _ratings(table)
    if not ratings:
        raise UserError(f"{path} has no ratings. Give two words and their rating on each line, with tabs between.")
    return ratings


def _ratings(table: Table) -> Iterator[Rating]:
    rows = [(row.line, filled(row.cells)) for row in table.rows if filled(row.cells)]
    short_rows = sum(1 for _, cells in rows if len(cells) < _COLUMNS)
    if short_rows > len(rows) / 2:
        # Spaces part the columns, so any cut that the reader made was at a decimal comma.
        rows = [(line, filled(",".join(cells).split(" "))) for line, cells in rows]

    has_started = False
    for line, cells in rows:
        numbers = [_number(cell) for cell in cells]
        if not has_started and all(number is None for number in numbers):
            has_started = len(cells) >= _COLUMNS  # titles may come first, but only data may follow the header
            continue
        rating = numbers[-1] if len(cells) == _COLUMNS else None
        if rating is None or not math.isfinite(rating):
            raise UserError(f"{table.name}, line {line}: give two words and their rating, with tabs between.")
        has_started = True
        yield cells[0].strip(' "'), cells[1].strip(' "'), rating


def _number(cell: str) -> float | None:
    try:
        return float(cell.strip(' "').replace(",", "."))
    except ValueError:
        return None


def correlations(ratings: list[Rating], name: str, source: Lexicon, target: Lexicon) -> dict[str, float]:
    """Return the correlations of cosines with the ratings whose words have vectors. `name` is that of their file."""
    firsts, seconds, given = [], [], []
    for first, second, rating in ratings:
        source_rows, target_rows = source.rows(first), target.rows(second)
        if source_rows and target_rows:
            firsts.append(source_rows)
            seconds.append(target_rows)
            given.append(rating)
    if len(set(given)) < _FEWEST_DISTINCT_RATINGS:
        raise UserError(f"{name}: under three pairs with different ratings have vectors. Put the source word first.")
    cosines = np.sum(source.means(firsts).numpy() * target.means(seconds).numpy(), axis=1)
    return {
        "pairs": len(given),
        "pairs_given": len(ratings),
        "pearson": round(float(stats.pearsonr(cosines, given)[0]), 4),
        "spearman": round(float(stats.spearmanr(cosines, given)[0]), 4),
    }
