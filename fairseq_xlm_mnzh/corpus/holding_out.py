"""Chooses validation and test rows among the training rows.

Each row gets a random draw that depends only on its text and the seed, and never on its index in a file. So the same
rows are held out when a corpus is reordered or grows.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..storage.prepared_folder import LABELLED, SPLITS
from .split_history import HELD, TRAINED, TRAINED_WITHIN, SplitHistory, row_hashes, scrambled
from .staged_corpus import TEST, TRAIN, StagedCorpus

HELD_OUT_SHARE = 0.05  # of the rows, for each split
MOST_HELD_OUT = 2000  # rows, for each split
LONGEST_WHOLE_DOCUMENT = 100  # a document of more rows is held out in runs
MEAN_RUN = 32  # rows


class _Rows(NamedTuple):
    """The training rows from which to choose. Each array has an item for each row."""

    hashes: np.ndarray  # a hash of all of its sides
    documents: np.ndarray
    draws: np.ndarray  # from 0 to 1
    is_new: np.ndarray  # the earlier folder had none of its sentences
    is_untrained: np.ndarray  # the earlier folder trained on none of its sides


def hold_out(
    datasets: Sequence[Sequence[StagedCorpus]], splits: Sequence[int], seed: int, history: SplitHistory
) -> None:
    """Move some training rows to other splits.

    Args:
        datasets: Data sets in the same languages. Each is one corpus or, if its examples have two sentences, two.
        splits: The splits to fill: `VALID`, `TEST` or both.
        seed: Decides each row's draw.
        history: How an earlier folder used its sentences. The rows that it held out go back to their splits, and
            the rest are chosen among rows that it never had.
    """
    if not splits:
        return
    first = datasets[0][0]
    indices = [np.flatnonzero(corpora[0].splits == TRAIN) for corpora in datasets]
    described = [_describe(corpora, own, seed, history) for corpora, own in zip(datasets, indices, strict=True)]
    rows = _Rows(*(np.concatenate(field) for field in zip(*described, strict=True)))
    del described  # it is as large as the rows
    chosen = np.full(len(rows.hashes), TRAIN, np.int8)

    # On this scale, any two rows of one document lie nearer each other than rows of two documents do.
    positions = np.arange(len(chosen)) + len(chosen) * np.cumsum(_starts_document(rows.documents))
    for split in splits:
        earlier = history.held_out_rows(first.kind, first.languages, split)
        is_free = rows.is_untrained & (chosen == TRAIN)
        chosen[_found_again(rows.hashes, positions, is_free, earlier)] = split

    expected = HELD_OUT_SHARE * int(rows.is_new.sum())
    for split in splits:
        candidates = np.flatnonzero(rows.is_new & (chosen == TRAIN))
        # Each split draws from its own end of the range, so that neither depends on the other.
        draws = 1 - rows.draws[candidates] if split == TEST else rows.draws[candidates]
        present = int((chosen == split).sum())
        count = _count(drawn=int((draws < HELD_OUT_SHARE).sum()), expected=expected, present=present)
        lowest_draws = np.argsort(draws, kind="stable")[:count]
        chosen[candidates[lowest_draws]] = split
        if present == 0 and len(candidates) == 0:
            _explain_empty_split(first, split, has_known_rows=not rows.is_new.all())

    start = 0
    for corpora, own in zip(datasets, indices, strict=True):
        for corpus in corpora:
            corpus.splits[own] = chosen[start : start + len(own)]
        start += len(own)


def rows_with(corpus: StagedCorpus, history: SplitHistory, *uses: str) -> np.ndarray:
    """Return, for each row, whether an earlier folder put a side of it, or a sentence within one, to these uses."""
    found = np.zeros(len(corpus), dtype=bool)
    for language in corpus.languages:
        rows, inner = corpus.inner[language].T
        found |= history.has(language, corpus.hashes[language], *uses)
        found[rows[history.has(language, inner, *uses)]] = True
    return found


def _describe(corpora: Sequence[StagedCorpus], rows: np.ndarray, seed: int, history: SplitHistory) -> _Rows:
    """Describe the rows of one corpus that have these indices."""
    sides = [(code, corpus.hashes[code][rows]) for corpus in corpora for code in sorted(corpus.languages)]
    hashes = row_hashes([side for _, side in sides])
    is_known = np.any([rows_with(corpus, history, TRAINED, TRAINED_WITHIN, HELD)[rows] for corpus in corpora], axis=0)
    is_trained = np.any([history.has(code, side, TRAINED) for code, side in sides], axis=0)
    salt = np.random.default_rng(seed).integers(2**63)
    draws = scrambled(hashes ^ salt).view(np.uint64) / 2.0**64

    first = corpora[0]
    documents = first.documents[rows]
    is_running_text = first.kind != LABELLED and (first.has_documents or not first.is_parallel)
    if is_running_text:  # a model with memory needs context, so all the rows of a run share a draw
        draws = draws[_run_starts(hashes, documents)]
    return _Rows(hashes, documents, draws, is_new=~is_known, is_untrained=~is_trained)


def _starts_document(documents: np.ndarray) -> np.ndarray:
    return np.diff(documents, prepend=-1) != 0


def _run_starts(hashes: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """Return, for each row, the index of the first row of its run.

    A short document is one run. A long one is cut at rows that their text chooses, so an edit moves no other cut.
    """
    is_long = np.bincount(documents)[documents] > LONGEST_WHOLE_DOCUMENT
    opens_run = _starts_document(documents) | (is_long & (hashes % MEAN_RUN == 0))
    run_numbers = np.cumsum(opens_run) - 1
    return np.flatnonzero(opens_run)[run_numbers]


def _count(drawn: int, expected: float, present: int) -> int:
    """Return how many rows to add to a split that already has `present`.

    That is the number `drawn`, but within half of the `expected` number either way, since in a small corpus chance
    could draw far too few or too many.
    """
    count = max(drawn, int(expected / 2))
    count = min(count, math.ceil(1.5 * expected), MOST_HELD_OUT - present)
    least = 0 if present else 1
    return max(count, least)


def _found_again(hashes: np.ndarray, positions: np.ndarray, is_free: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """Return the indices of the free rows that a split held before. `earlier` has its hashes, sorted.

    A line is taken no more often than the split had it. If it has more copies than that, those nearest to the split's
    other rows are taken, which keeps runs whole.
    """
    indices = np.flatnonzero(is_free & np.isin(hashes, earlier))
    indices = indices[np.argsort(hashes[indices], kind="stable")]  # the copies of a line are side by side
    found = hashes[indices]
    copies_wanted = _occurrences(found, among=earlier)
    is_certain = _occurrences(found, among=found) <= copies_wanted
    if is_certain.any():
        distances = _distances(positions[indices], to=np.sort(positions[indices[is_certain]]))
        indices = indices[np.lexsort((distances, found))]  # among the copies of a line, the nearest come first
    copy_number = np.arange(len(found)) - found.searchsorted(found)
    return indices[copy_number < copies_wanted]


def _distances(positions: np.ndarray, to: np.ndarray) -> np.ndarray:
    """Return the distance from each position to the nearest one in a sorted array."""
    after = to.searchsorted(positions)
    to_previous = abs(to.take(after - 1, mode="clip") - positions)
    to_next = abs(to.take(after, mode="clip") - positions)
    return np.minimum(to_previous, to_next)


def _occurrences(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """Return how often each value occurs in a sorted array."""
    return among.searchsorted(values, "right") - among.searchsorted(values)


def _explain_empty_split(corpus: StagedCorpus, split: int, has_known_rows: bool) -> None:
    """Refuse a corpus that has no row for a split.

    If an earlier folder has used all its rows, only a set that training needs and that the user can give is demanded.
    The report warns of the others.
    """
    name = SPLITS[split]
    if not has_known_rows:
        raise UserError(f"{corpus.source.name} is too short to hold out a {name} set. Give more text.")
    if (corpus.is_parallel and split != TEST) or corpus.kind == LABELLED:
        option = f"--labelled-{name}" if corpus.kind == LABELLED else f"--{name}"
        raise UserError(
            f"{corpus.source.name} has no row to hold out as a {name} set, since the folder of --vocabulary has used "
            f"them all. Give {option} FILE, or add new rows."
        )
