"""Dropping duplicates, holding rows out for validation and test, and keeping their sentences out of training."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from ..errors import UserError
from .cleaning import DUPLICATE, HELD_OUT
from .folder import SPLITS
from .spool import DROPPED, TEST, TRAIN, VALID, Spool

HELD_OUT_SHARE = 0.05
MOST_HELD_OUT = 2000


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
    spools: Sequence[Spool], seed: int, glossaries: Sequence[Spool] = (), labelled: Sequence[Sequence[Spool]] = ()
) -> None:
    """Hold out pairs for each split that was not given, and always some monolingual text.

    Each item of `labelled` holds a spool for each sentence of its examples.
    """
    rng = np.random.default_rng(seed)
    given = {(frozenset(spool.languages), spool.given_split) for spool in spools}
    groups = _training_groups(spools)
    for languages, group in groups.items():
        missing = [
            split
            for split in (VALID, TEST)
            if len(languages) == 1 or not any(languages <= other and split == its for other, its in given)
        ]
        _hold_out(group, missing, rng)

    pairs = [spool for spool in [*spools, *glossaries] if spool.is_parallel]
    monolingual = [spool for spool in spools if not spool.is_parallel]
    examples = _split_labelled(labelled, rng)
    _drop_held_out_sentences(pairs + examples, pairs + examples)
    _keep_together(labelled)
    _return_sentences_of_training_pairs(monolingual, pairs + examples)
    _drop_held_out_sentences(monolingual, [*spools, *examples])
    for group in groups.values():
        if not any(spool.size(TRAIN) for spool in group):
            raise UserError(
                f"{group[0].source.name}: nothing is left to train on once validation and test sentences are "
                "kept out. Give more text, and validation and test files that differ from it."
            )


def _split_labelled(labelled: Sequence[Sequence[Spool]], rng: np.random.Generator) -> list[Spool]:
    """A language that is given no validation examples has some held out."""
    _keep_together(labelled)
    validated = {first.languages for first, *_ in labelled if first.given_split == VALID}
    for first, *others in labelled:
        if first.given_split == TRAIN and first.languages not in validated:
            _hold_out([first], [VALID], rng)
            for second in others:
                second.splits = first.splits.copy()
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


def _mask(spool: Spool, rows: np.ndarray) -> np.ndarray:
    mask = np.zeros(len(spool), dtype=bool)
    mask[rows] = True
    return mask


def _hold_out(group: list[Spool], splits: list[int], rng: np.random.Generator) -> None:
    usable = [np.flatnonzero(spool.splits == TRAIN) for spool in group]
    wanted = max(1, min(MOST_HELD_OUT, int(HELD_OUT_SHARE * sum(map(len, usable)))))
    blocks = np.concatenate([_blocks(index, spool, usable[index], wanted) for index, spool in enumerate(group)])
    order = iter(rng.permutation(len(blocks)))
    for split in splits:
        needed = wanted
        while needed > 0:
            block = next(order, None)
            if block is None:
                raise UserError(
                    f"{group[0].source.name} is too short to hold out a {SPLITS[split]} set. Give more text."
                )
            index, start, stop = blocks[block]
            stop = min(stop, start + needed)
            group[index].splits[usable[index][start:stop]] = split
            needed -= stop - start


def _blocks(index: int, spool: Spool, usable: np.ndarray, wanted: int) -> np.ndarray:
    """Rows of (index, start, stop). Running text leaves in runs, since a model with memory needs context."""
    longest = max(1, wanted // 8) if spool.has_documents or not spool.is_parallel else 1
    places, documents = np.arange(len(usable)), spool.documents[usable]
    starts = places[(places - np.searchsorted(documents, documents)) % longest == 0]
    return np.stack([np.full_like(starts, index), starts, np.append(starts[1:], len(usable))[: len(starts)]], axis=1)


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
