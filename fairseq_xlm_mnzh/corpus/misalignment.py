"""Finds where one side of a file of pairs is shifted against the other, by the lengths of its sentences alone.

The states of a hidden Markov model are the possible offsets, and a Viterbi search finds the likeliest sequence.
"""

from typing import NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

MOST_OFFSET = 30  # rows
_OFFSETS = np.array(sorted(range(-MOST_OFFSET, MOST_OFFSET + 1), key=abs))  # 0 comes first, and wins ties
_CORRELATIONS = 0.8, 0.5  # of the logarithms of a pair's lengths. It is weaker where all sentences are about as long.
_ODD_ROWS = 0.1  # the share of pairs whose lengths say nothing
_WINDOW = 101  # a length is judged among so many rows, since a file may be sorted, or have parts of different kinds
_BLOCK_ROWS, _CHUNK_ROWS = 16, 1 << 16
# A false alarm is about as likely as the number of rows and offsets, over e to this power.
_COST_OF_AN_OFFSET, _COST_OF_NO_RELATION = 22.0, 8.0


class Misalignment(NamedTuple):
    """Some rows whose first side is translated by the second side of another row."""

    start: int
    end: int
    offset: int  # how many rows later that is


def without_repeats(lengths: np.ndarray, hashes: np.ndarray) -> np.ndarray:
    """Count a text as empty where it comes again. A dictionary's repeats would otherwise pass for an offset."""
    _, firsts = np.unique(hashes, return_index=True)
    kept = np.zeros_like(lengths)
    kept[firsts] = lengths[firsts]
    return kept


def find_misalignments(first: np.ndarray, second: np.ndarray) -> list[Misalignment]:
    """Return the misaligned stretches of a file, given the length of each row's sides, which is 0 if one is empty."""
    sides = _standardised(first), _standardised(second)
    paths = {correlation: _viterbi(_by_blocks(*sides, correlation)) for correlation in _CORRELATIONS}
    correlation = max(paths, key=lambda own: paths[own][1])
    states = paths[correlation][0]

    changes = np.flatnonzero(np.diff(states)) + 1
    bounds = [0]
    for block in changes.tolist():
        # Blocks are coarse, so the row at which the states change is sought around theirs.
        start = max(bounds[-1], (block - 2) * _BLOCK_ROWS)
        evidence = _evidence(*sides, correlation, start, min(len(first), (block + 2) * _BLOCK_ROWS))
        lead = np.append(0, (evidence[:, states[block - 1]] - evidence[:, states[block]]).cumsum())
        bounds.append(start + int(lead.argmax()))
    stretches = zip(bounds, [*bounds[1:], len(first)], states[[0, *changes]].tolist(), strict=True)
    return [
        Misalignment(start, end, int(_OFFSETS[state])) for start, end, state in stretches if 0 < state < len(_OFFSETS)
    ]


def _standardised(lengths: np.ndarray) -> np.ndarray:
    """Return how unusual each length is among its neighbours, or NaN for an empty side."""
    has_text = (lengths > 0).astype(np.float32)
    share = np.maximum(uniform_filter1d(has_text, _WINDOW), 1e-6)
    logarithms = np.log(lengths.astype(np.float32) + 5) * has_text
    away = (logarithms - uniform_filter1d(logarithms, _WINDOW) / share) * has_text
    spread = np.sqrt(np.maximum(uniform_filter1d(away**2, _WINDOW) / share, 1e-3))
    return np.where(has_text, np.clip(away / spread, -2.5, 2.5), np.nan).astype(np.float32)


def _evidence(first: np.ndarray, second: np.ndarray, correlation: float, start: int, end: int) -> np.ndarray:
    """Return [rows, states]: the log-odds of each offset against no relation, which is itself the last state."""
    indices = np.arange(start, end)[:, None] + _OFFSETS
    own = first[start:end, None]
    other = np.where((indices >= 0) & (indices < len(second)), second.take(indices, mode="clip"), np.float32("nan"))
    unshared = 1 - correlation**2
    exponent = correlation * (2 * own * other - correlation * (own**2 + other**2)) / (2 * unshared)
    evidence = np.log((1 - _ODD_ROWS) / unshared**0.5 * np.exp(exponent) + _ODD_ROWS)
    return np.pad(np.nan_to_num(evidence), ((0, 0), (0, 1)))


def _by_blocks(first: np.ndarray, second: np.ndarray, correlation: float) -> np.ndarray:
    blocks = [np.zeros((0, 1 + len(_OFFSETS)), np.float32)]
    for start in range(0, len(first), _CHUNK_ROWS):
        evidence = _evidence(first, second, correlation, start, min(start + _CHUNK_ROWS, len(first)))
        blocks.append(np.add.reduceat(evidence, np.arange(0, len(evidence), _BLOCK_ROWS)))
    return np.concatenate(blocks)


def _viterbi(evidence: np.ndarray) -> tuple[np.ndarray, float]:
    """Return each block's state on the best path, and its total. Entering an offset costs the most."""
    costs = np.array([_COST_OF_NO_RELATION, *[_COST_OF_AN_OFFSET] * (len(_OFFSETS) - 1), _COST_OF_NO_RELATION])
    totals = np.append(0.0, -costs[1:])
    leaders, has_changed = np.zeros(len(evidence), np.int8), np.zeros(evidence.shape, bool)
    for block, own in enumerate(evidence):
        leaders[block] = leader = totals.argmax()
        changing = totals[leader] - costs
        has_changed[block] = changing > totals
        totals = np.maximum(totals, changing) + own
    states, state = np.zeros(len(evidence), int), totals.argmax()
    for block in reversed(range(len(evidence))):
        states[block] = state
        state = leaders[block] if has_changed[block, state] else state
    return states, float(totals.max())
