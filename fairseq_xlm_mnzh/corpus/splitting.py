"""Drops duplicates, holds rows out for validation and test, and keeps their sentences out of training."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..errors import UserError
from .cleaning import DUPLICATE, HELD_OUT, HELD_OUT_BEFORE
from .holding_out import (
    HELD_OUT_SHARE,
    hold_out,
    rows_with,
)
from .split_history import HELD, TRAINED, TRAINED_WITHIN, SplitHistory
from .spool import DROPPED, TEST, TRAIN, VALID, Spool


def drop_duplicates(spools: Sequence[Spool]) -> None:
    """Drop each training row that repeats an earlier one in the same languages, in any of the spools.

    Monolingual documents keep their repeats, since those are part of running text.
    """
    checked = [spool for spool in spools if spool.is_parallel or not spool.has_documents]
    for group in _training_groups(checked).values():
        places = [np.flatnonzero(spool.splits == TRAIN) for spool in group]
        identities = []  # [rows, languages] for each spool
        for spool, rows in zip(group, places, strict=True):
            identities.append(np.stack([spool.identities[code][rows] for code in sorted(spool.languages)], axis=1))
        _, firsts = np.unique(np.concatenate(identities), axis=0, return_index=True)
        is_repeat = np.ones(sum(map(len, places)), dtype=bool)
        is_repeat[firsts] = False

        start = 0
        for spool, rows in zip(group, places, strict=True):
            repeats = rows[is_repeat[start : start + len(rows)]]
            spool.drop(_mask(spool, repeats), DUPLICATE)
            start += len(rows)


def assign_splits(
    spools: Sequence[Spool],
    seed: int,
    glossaries: Sequence[Spool] = (),
    labelled: Sequence[Sequence[Spool]] = (),
    history: SplitHistory | None = None,
) -> None:
    """Hold out rows for validation and test, and drop every training row that has one of their sentences.

    Pairs are held out for each split that the user gave no file for. Some monolingual text always is.

    Args:
        spools: The pairs and the monolingual text, of every split.
        seed: Decides which rows are held out.
        glossaries: These are only trained on, but must not give away a held-out sentence either.
        labelled: The corpora for classification, each with a spool for each sentence of its examples.
        history: That of an earlier folder. What it held out stays out of training, and what it trained on is not
            held out.
    """
    history = history or SplitHistory()
    groups = _groups_to_hold_out_from(spools)
    # A sentence of a given validation or test set is not to be chosen for the other.
    _drop_held_out_sentences(spools, holders=spools)
    _check_training_rows(groups.values())
    for languages, group in groups.items():
        hold_out([[spool] for spool in group], _splits_not_given(languages, spools), seed, history)

    pairs = [spool for spool in [*spools, *glossaries] if spool.is_parallel]
    examples = _split_labelled(labelled, seed, history)
    supervised = pairs + examples
    _drop_held_out_sentences(supervised, holders=supervised)
    _drop_held_out_before(supervised, history)
    _keep_together(labelled)

    # Monolingual text is plentiful, so it gives way wherever it shares a sentence with the rest.
    monolingual = [spool for spool in spools if not spool.is_parallel]
    _return_sentences_of_training_pairs(monolingual, supervised)
    _drop_held_out_sentences(monolingual, holders=[*spools, *examples])
    _drop_held_out_before(monolingual, history)

    _count_rows_trained_on([*([spool] for spool in spools), *labelled], history)
    _check_training_rows(groups.values())


def _splits_not_given(languages: frozenset[str], spools: Sequence[Spool]) -> list[int]:
    """Return the splits for which no file has all of these languages. Monolingual text cannot be given for any."""
    if len(languages) == 1:
        return [VALID, TEST]
    given = {spool.given_split for spool in spools if languages <= set(spool.languages)}
    return [split for split in (VALID, TEST) if split not in given]


def _check_training_rows(groups: Iterable[list[Spool]]) -> None:
    for group in groups:
        if not any(spool.size(TRAIN) for spool in group):
            raise UserError(
                f"{group[0].source.name}: nothing is left to train on once validation and test sentences are "
                "kept out. Give more text, and validation and test files that differ from it."
            )


def _split_labelled(labelled: Sequence[Sequence[Spool]], seed: int, history: SplitHistory) -> list[Spool]:
    """Hold out validation examples in each language that was given none, and return the spools as one list."""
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
    """Drop both sentences of an example if either is dropped."""
    for sentences in labelled:
        reasons = np.max([spool.reasons for spool in sentences], axis=0)
        for spool in sentences:
            spool.reasons = reasons.copy()
            spool.splits[reasons > 0] = DROPPED


def _training_groups(spools: Sequence[Spool]) -> dict[frozenset[str], list[Spool]]:
    """Group the spools that were given for training by their sets of languages."""
    groups: dict[frozenset[str], list[Spool]] = defaultdict(list)
    for spool in spools:
        if spool.given_split == TRAIN:
            groups[frozenset(spool.languages)].append(spool)
    return groups


def _groups_to_hold_out_from(spools: Sequence[Spool]) -> dict[frozenset[str], list[Spool]]:
    """Return the groups of training spools that need validation and test sets.

    A handful of pairs that lack one language of a larger table, as rows with an empty cell do, need none.
    """
    groups = _training_groups([spool for spool in spools if spool.has_usable_rows])
    needy = {}
    for languages, group in groups.items():
        is_handful = HELD_OUT_SHARE * sum(map(len, group)) < 1
        lacks_a_language = len(languages) > 1 and any(languages < others for others in groups)
        if not (is_handful and lacks_a_language):
            needy[languages] = group
    return needy


def _mask(spool: Spool, rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(spool), dtype=bool)
    mask[rows] = True
    return mask


def _drop_held_out_before(spools: Sequence[Spool], history: SplitHistory) -> None:
    """Drop the rows with a sentence that an earlier folder held out, unless that folder trained on it as well."""
    for spool in spools:
        for language in spool.languages:
            whole_lines = np.arange(len(spool)), spool.identities[language]
            inner_sentences = spool.inner[language].T
            for rows, identities in (whole_lines, inner_sentences):
                held = np.flatnonzero(history.has(language, identities, HELD))
                unseen = held[~history.has(language, identities[held], TRAINED, TRAINED_WITHIN)]
                spool.drop(_mask(spool, rows[unseen]), HELD_OUT_BEFORE)


def _count_rows_trained_on(corpora: Sequence[Sequence[Spool]], history: SplitHistory) -> None:
    """Count, for the report, the rows of each given validation or test set that an earlier folder trained on."""
    for spools in corpora:
        if spools[0].given_split != TRAIN:
            is_trained = np.any([rows_with(spool, history, TRAINED, TRAINED_WITHIN) for spool in spools], axis=0)
            spools[0].trained_on_before = int((is_trained & (spools[0].splits > TRAIN)).sum())


def _identities(spools: Sequence[Spool], language: str, held_out: bool) -> np.ndarray:
    """Return the identities of a language's held-out lines or, if not `held_out`, of its training lines."""
    found = [np.empty(0, np.int64)]
    for spool in spools:
        if language in spool.languages:
            chosen = spool.splits > TRAIN if held_out else spool.splits == TRAIN
            found.append(spool.identities[language][chosen])
    return np.concatenate(found)


def _drop_held_out_sentences(spools: Sequence[Spool], holders: Sequence[Spool]) -> None:
    """Drop each training row of which a side is, or contains, a sentence that one of the `holders` holds out."""
    for spool in spools:
        for language in spool.languages:
            held_out = _identities(holders, language, held_out=True)
            is_held_out = np.isin(spool.identities[language], held_out)
            rows, inner = spool.inner[language].T
            contains_held_out = _mask(spool, rows[np.isin(inner, held_out)])
            spool.drop(is_held_out | contains_held_out, HELD_OUT)


def _return_sentences_of_training_pairs(monolingual: Sequence[Spool], pairs: Sequence[Spool]) -> None:
    """Put a held-out monolingual sentence back in training if a training pair has it, since pairs are scarce."""
    for spool in monolingual:
        (language,) = spool.languages
        in_pairs = np.isin(spool.identities[language], _identities(pairs, language, held_out=False))
        spool.splits[in_pairs & (spool.splits > TRAIN)] = TRAIN
