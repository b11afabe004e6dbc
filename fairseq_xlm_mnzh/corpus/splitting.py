"""Dropping duplicates, holding rows out for validation and test, and keeping their sentences out of training."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..errors import UserError
from .cleaning import DUPLICATE, HELD_OUT, HELD_OUT_BEFORE
from .holding_out import HELD_OUT_SHARE as HELD_OUT_SHARE  # release 1 had these two here
from .holding_out import MOST_HELD_OUT as MOST_HELD_OUT
from .holding_out import hold_out, rows_with
from .split_history import HELD, TRAINED, TRAINED_WITHIN, SplitHistory
from .spool import DROPPED, TEST, TRAIN, VALID, Spool


def drop_duplicates(spools: Sequence[Spool]) -> None:
    """Keep the first of each training row. Monolingual documents keep their repeats, as running text does."""
    for group in _training_groups([spool for spool in spools if spool.is_parallel or not spool.has_documents]).values():
        rows = [np.flatnonzero(spool.splits == TRAIN) for spool in group]
        identities = [
            np.stack([spool.identities[language][own] for language in sorted(spool.languages)], axis=1)
            for spool, own in zip(group, rows, strict=True)
        ]
        is_repeat = np.ones(sum(map(len, rows)), dtype=bool)
        is_repeat[np.unique(np.concatenate(identities), axis=0, return_index=True)[1]] = False
        for spool, own, repeats in zip(group, rows, np.split(is_repeat, np.cumsum([*map(len, rows)])), strict=False):
            spool.drop(_mask(spool, own[repeats]), DUPLICATE)


def assign_splits(
    spools: Sequence[Spool],
    seed: int,
    glossaries: Sequence[Spool] = (),
    labelled: Sequence[Sequence[Spool]] = (),
    history: SplitHistory | None = None,
) -> None:
    """Hold out pairs for each split that was not given, and always some monolingual text.

    Each item of `labelled` holds a spool for each sentence of its examples. `history` is that of an earlier folder:
    what it held out stays out of training, and what it trained on is not held out.
    """
    history = history or SplitHistory()
    given = {(frozenset(spool.languages), spool.given_split) for spool in spools}
    groups = _groups_to_hold_out_from(spools)
    # A sentence of a given validation or test set is not to be chosen for the other.
    _drop_held_out_sentences(spools, spools)
    _check_training_rows(groups.values())
    for languages, group in groups.items():
        missing = [
            split
            for split in (VALID, TEST)
            if len(languages) == 1 or not any(languages <= other and split == its for other, its in given)
        ]
        hold_out([[spool] for spool in group], missing, seed, history)

    pairs = [spool for spool in [*spools, *glossaries] if spool.is_parallel]
    monolingual = [spool for spool in spools if not spool.is_parallel]
    examples = _split_labelled(labelled, seed, history)
    _drop_held_out_sentences(pairs + examples, pairs + examples)
    _drop_held_out_before(pairs + examples, history)
    _keep_together(labelled)
    _return_sentences_of_training_pairs(monolingual, pairs + examples)
    _drop_held_out_sentences(monolingual, [*spools, *examples])
    _drop_held_out_before(monolingual, history)
    _count_rows_trained_on([*([spool] for spool in spools), *labelled], history)
    _check_training_rows(groups.values())


def _check_training_rows(groups: Iterable[list[Spool]]) -> None:
    for group in groups:
        if not any(spool.size(TRAIN) for spool in group):
            raise UserError(
                f"{group[0].source.name}: nothing is left to train on once validation and test sentences are "
                "kept out. Give more text, and validation and test files that differ from it."
            )


def _split_labelled(labelled: Sequence[Sequence[Spool]], seed: int, history: SplitHistory) -> list[Spool]:
    """A language that is given no validation examples has some held out."""
    _keep_together(labelled)
    validated = {first.languages for first, *_ in labelled if first.given_split == VALID}
    groups = defaultdict(list)
    for sentences in labelled:
        if sentences[0].given_split == TRAIN and sentences[0].languages not in validated:
            groups[sentences[0].languages].append(sentences)
    for group in groups.values():
        hold_out(group, [VALID], seed, history)
    return [spool for sentences in labelled for spool in sentences]


def _keep_together(labelled: Sequence[Sequence[Spool]]) -> None:
    for sentences in labelled:
        reasons = np.max([spool.reasons for spool in sentences], axis=0)
        for spool in sentences:
            spool.reasons, spool.splits[reasons > 0] = reasons.copy(), DROPPED


def _training_groups(spools: Sequence[Spool]) -> dict[frozenset[str], list[Spool]]:
    groups: dict[frozenset[str], list[Spool]] = defaultdict(list)
    for spool in spools:
        if spool.given_split == TRAIN:
            groups[frozenset(spool.languages)].append(spool)
    return groups


def _groups_to_hold_out_from(spools: Sequence[Spool]) -> dict[frozenset[str], list[Spool]]:
    """A few pairs that lack one of the languages of the rest, as rows with an empty cell do, need no held-out sets."""
    groups = _training_groups([spool for spool in spools if spool.has_usable_rows])
    return {
        languages: group
        for languages, group in groups.items()
        if len(languages) == 1
        or HELD_OUT_SHARE * sum(map(len, group)) >= 1
        or not any(languages < others for others in groups)
    }


def _mask(spool: Spool, rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(spool), dtype=bool)
    mask[rows] = True
    return mask


def _drop_held_out_before(spools: Sequence[Spool], history: SplitHistory) -> None:
    """Drop rows with a sentence that was held out, unless it was trained on too and so is no longer unseen."""
    for spool in spools:
        for language in spool.languages:
            rows, inner = spool.inner[language].T
            for places, identities in ((np.arange(len(spool)), spool.identities[language]), (rows, inner)):
                held = np.flatnonzero(history.has(language, identities, HELD))
                unseen = held[~history.has(language, identities[held], TRAINED, TRAINED_WITHIN)]
                spool.drop(_mask(spool, places[unseen]), HELD_OUT_BEFORE)


def _count_rows_trained_on(corpora: Sequence[Sequence[Spool]], history: SplitHistory) -> None:
    for spools in corpora:
        if spools[0].given_split != TRAIN:
            is_trained = np.any([rows_with(spool, history, TRAINED, TRAINED_WITHIN) for spool in spools], axis=0)
            spools[0].trained_on_before = int((is_trained & (spools[0].splits > TRAIN)).sum())


def _identities(spools: Sequence[Spool], language: str, held_out: bool) -> np.ndarray:
    found = [
        spool.identities[language][spool.splits > TRAIN if held_out else spool.splits == TRAIN]
        for spool in spools
        if language in spool.languages
    ]
    return np.concatenate([np.empty(0, np.int64), *found])


def _drop_held_out_sentences(spools: Sequence[Spool], holders: Sequence[Spool]) -> None:
    for spool in spools:
        for language in spool.languages:
            held_out, inner = _identities(holders, language, held_out=True), spool.inner[language]
            within_longer = _mask(spool, inner[np.isin(inner[:, 1], held_out), 0])
            spool.drop(np.isin(spool.identities[language], held_out) | within_longer, HELD_OUT)


def _return_sentences_of_training_pairs(monolingual: Sequence[Spool], pairs: Sequence[Spool]) -> None:
    """Pairs are scarce, so a monolingual sentence that is also in one is not held out after all."""
    for spool in monolingual:
        (language,) = spool.languages
        in_pairs = np.isin(spool.identities[language], _identities(pairs, language, held_out=False))
        spool.splits[in_pairs & (spool.splits > TRAIN)] = TRAIN
