"""How well cosines follow people's ratings of how alike two words are, as in SemEval-2017's files."""

import math
from pathlib import Path

import numpy as np
from scipy import stats

from ..errors import UserError
from ..reading.decoding import read_lines
from .dictionaries import Lexicon

Rating = tuple[str, str, float]


def read_ratings(path: Path, encoding: str | None) -> list[Rating]:
    """A word of the source, a word of the target and a number, with tabs, commas or spaces between."""
    ratings, lines = [], ((n, line) for n, line in enumerate(read_lines(path, encoding), 1) if line.strip(" \t,;"))
    for index, (number, line) in enumerate(lines):
        separator = next((mark for mark in "\t;," if line.count(mark) >= 2), " ")
        fields = [field.strip(' "') for field in line.split(separator) if field.strip(" ")]
        try:
            first, second, rating = fields[0], fields[1], float(fields[2].replace(",", "."))
        except (IndexError, ValueError):
            if index == 0:  # a header
                continue
            rating = math.nan
        if len(fields) != 3 or not math.isfinite(rating):
            raise UserError(f"{path}, line {number}: give two words and their rating, with tabs between.")
        ratings.append((first, second, rating))
    return ratings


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
