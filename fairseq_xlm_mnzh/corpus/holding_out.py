"""Choosing validation and test rows among training rows, by their text and never by their place in a file."""

import math
from collections.abc import Sequence

import numpy as np

from ..errors import UserError
from ..storage.prepared_folder import LABELLED, SPLITS
from .split_history import HELD, TRAINED, TRAINED_WITHIN, SplitHistory, row_identities, scrambled
from .spool import TEST, TRAIN, Spool

HELD_OUT_SHARE = 0.05
MOST_HELD_OUT = 2000
MEAN_RUN, LONGEST_WHOLE_DOCUMENT = 32, 100  # rows


def hold_out(corpora: Sequence[Sequence[Spool]], splits: Sequence[int], seed: int, history: SplitHistory) -> None:
    """Move training rows of corpora in the same languages to `splits`.

    Rows that `history` held out go back to their split, and the rest come from rows that it has never seen.
    A corpus is one spool, or one for each sentence of its examples.
    """
    if not splits:
        return
    first = corpora[0][0]
    usable = [np.flatnonzero(spools[0].splits == TRAIN) for spools in corpora]
    identities, documents, draws, is_new, is_untrained = (
        np.concatenate(parts)
        for parts in zip(*(_describe(*pair, seed, history) for pair in zip(corpora, usable, strict=True)), strict=True)
    )
    chosen = np.full(len(identities), TRAIN, np.int8)
    # Any two rows of one document lie nearer each other than rows of two.
    positions = np.arange(len(chosen)) + len(chosen) * np.cumsum(np.diff(documents, prepend=-1) != 0)
    for split in splits:
        earlier = history.held_out_rows(first.kind, first.languages, split)
        chosen[_found_again(identities, positions, is_untrained & (chosen == TRAIN), earlier)] = split

    expected = HELD_OUT_SHARE * int(is_new.sum())
    for split in splits:
        candidates = np.flatnonzero(is_new & (chosen == TRAIN))
        # Each split draws from its own end of the range, so that neither depends on the other.
        own_draws = 1 - draws[candidates] if split == TEST else draws[candidates]
        present = int((chosen == split).sum())
        count = _count(int((own_draws < HELD_OUT_SHARE).sum()), expected, present)
        chosen[candidates[np.argsort(own_draws, kind="stable")[:count]]] = split
        if not present and not len(candidates):
            _explain_empty_split(first, split, has_known_rows=not is_new.all())

    for spools, rows, own in zip(corpora, usable, np.split(chosen, np.cumsum([*map(len, usable)])), strict=False):
        for spool in spools:
            spool.splits[rows] = own


def rows_with(spool: Spool, history: SplitHistory, *uses: str) -> np.ndarray:
    """Whether a side of each row, or a sentence within one, had one of these uses."""
    found = np.zeros(len(spool), dtype=bool)
    for language in spool.languages:
        rows, inner = spool.inner[language].T
        found |= history.has(language, spool.identities[language], *uses)
        found[rows[history.has(language, inner, *uses)]] = True
    return found


def _describe(spools: Sequence[Spool], rows: np.ndarray, seed: int, history: SplitHistory) -> tuple[np.ndarray, ...]:
    """Each row's identity, document and draw from 0 to 1; whether it is all new; and whether no side was trained on."""
    sides = [(code, spool.identities[code][rows]) for spool in spools for code in sorted(spool.languages)]
    identities = row_identities([side for _, side in sides])
    is_known = np.any([rows_with(spool, history, TRAINED, TRAINED_WITHIN, HELD)[rows] for spool in spools], axis=0)
    is_trained = np.any([history.has(code, side, TRAINED) for code, side in sides], axis=0)
    salt = np.random.default_rng(seed).integers(2**63)
    draws = scrambled(identities ^ salt).view(np.uint64) / 2.0**64
    first = spools[0]
    if first.kind != LABELLED and (first.has_documents or not first.is_parallel):
        draws = draws[_run_starts(identities, first.documents[rows])]
    return identities, first.documents[rows], draws, ~is_known, ~is_trained


def _run_starts(identities: np.ndarray, documents: np.ndarray) -> np.ndarray:
    """The first row of each row's run. Running text leaves in runs, since a model with memory needs context.

    A short document is one run. A long one is cut at rows chosen by their text, so an edit moves no other cut.
    """
    is_long = np.bincount(documents)[documents] > LONGEST_WHOLE_DOCUMENT
    opens_run = (np.diff(documents, prepend=-1) != 0) | (is_long & (identities % MEAN_RUN == 0))
    return np.flatnonzero(opens_run)[np.cumsum(opens_run) - 1]


def _count(drawn: int, expected: float, present: int) -> int:
    """How many rows to add to a split that has `present`. In a small corpus, chance could draw far too few or many."""
    count = min(max(drawn, int(expected / 2)), math.ceil(1.5 * expected), MOST_HELD_OUT - present)
    return max(count, 0 if present else 1)


def _found_again(identities: np.ndarray, positions: np.ndarray, is_free: np.ndarray, earlier: np.ndarray) -> np.ndarray:
    """The places of the rows that a split held before, each no more often than then.

    Of a line that has more copies than that, those nearest to the split's other rows are taken, which keeps runs whole.
    """
    places = np.flatnonzero(is_free & np.isin(identities, earlier))
    places = places[np.argsort(identities[places], kind="stable")]
    found = identities[places]
    wanted = _occurrences(found, earlier)
    certain = np.sort(positions[places[_occurrences(found, found) <= wanted]])
    if len(certain):
        own = positions[places]
        after = certain.searchsorted(own)
        distances = np.minimum(*(abs(certain.take(side, mode="clip") - own) for side in (after - 1, after)))
        places = places[np.lexsort((distances, found))]
    copy_number = np.arange(len(found)) - found.searchsorted(found)
    return places[copy_number < wanted]


def _occurrences(values: np.ndarray, among: np.ndarray) -> np.ndarray:
    """How often each value occurs in a sorted array."""
    return among.searchsorted(values, "right") - among.searchsorted(values)


def _explain_empty_split(spool: Spool, split: int, has_known_rows: bool) -> None:
    """Monolingual text may do without held-out rows, since a user cannot give any. The report warns of it."""
    name = SPLITS[split]
    if not has_known_rows:
        raise UserError(f"{spool.source.name} is too short to hold out a {name} set. Give more text.")
    if spool.is_parallel or spool.kind == LABELLED:
        option = f"--labelled-{name}" if spool.kind == LABELLED else f"--{name}"
        raise UserError(
            f"{spool.source.name} has no row to hold out as a {name} set, since the folder of --vocabulary has used "
            f"them all. Give {option} FILE, or add new rows."
        )
