"""Holding rows out for validation and test, and keeping their sentences out of training."""

from collections import defaultdict

import numpy as np

from ..errors import UserError
from .folder import SPLITS
from .spool import DROPPED, TEST, TRAIN, VALID, Spool

HELD_OUT_SHARE = 0.05
MOST_HELD_OUT = 2000


def assign_splits(spools: list[Spool], seed: int) -> None:
    """Hold out pairs for each split that was not given, and always some monolingual text."""
    rng = np.random.default_rng(seed)
    given = {(frozenset(spool.languages), spool.given_split) for spool in spools}
    groups: dict[frozenset[str], list[Spool]] = defaultdict(list)
    for spool in spools:
        if spool.given_split == TRAIN:
            groups[frozenset(spool.languages)].append(spool)
    for languages, group in groups.items():
        missing = [
            split
            for split in (VALID, TEST)
            if len(languages) == 1 or not any(languages <= other and split == its for other, its in given)
        ]
        _hold_out(group, missing, rng)

    pairs = [spool for spool in spools if spool.is_parallel]
    monolingual = [spool for spool in spools if not spool.is_parallel]
    _drop_held_out_sentences(pairs, _held_out_sentences(pairs))
    _return_sentences_of_training_pairs(monolingual, pairs)
    _drop_held_out_sentences(monolingual, _held_out_sentences(spools))
    for group in groups.values():
        if not any(spool.size(TRAIN) for spool in group):
            raise UserError(
                f"{group[0].source.name}: nothing is left to train on once validation and test sentences are "
                "kept out. Give more text, and validation and test files that differ from it."
            )


def _hold_out(group: list[Spool], splits: list[int], rng: np.random.Generator) -> None:
    wanted = max(1, min(MOST_HELD_OUT, int(HELD_OUT_SHARE * sum(map(len, group)))))
    blocks = np.concatenate([_blocks(index, spool, wanted) for index, spool in enumerate(group)])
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
            group[index].splits[start:stop] = split
            needed -= stop - start


def _blocks(index: int, spool: Spool, wanted: int) -> np.ndarray:
    """Rows of (index, start, stop). Running text leaves in runs, since a model with memory needs context."""
    longest = max(1, wanted // 8) if spool.has_documents or not spool.is_parallel else 1
    rows = np.arange(len(spool))
    starts = rows[(rows - np.searchsorted(spool.documents, spool.documents)) % longest == 0]
    return np.stack([np.full_like(starts, index), starts, np.append(starts[1:], len(spool))], axis=1)


def _held_out_sentences(spools: list[Spool]) -> dict[str, set[str]]:
    sentences = defaultdict(set)
    for spool in spools:
        for language in spool.languages:
            sentences[language].update(text for _, text in spool.sentences(language, spool.splits > TRAIN))
    return sentences


def _drop_held_out_sentences(spools: list[Spool], held_out: dict[str, set[str]]) -> None:
    for spool in spools:
        for language in spool.languages:
            for row, text in spool.sentences(language, spool.splits == TRAIN):
                if text in held_out[language]:
                    spool.splits[row] = DROPPED
                    spool.counts["dropped: also in validation or test"] += 1


def _return_sentences_of_training_pairs(monolingual: list[Spool], pairs: list[Spool]) -> None:
    """Pairs are scarce, so a monolingual sentence that is also in one is not held out after all."""
    held_out = _held_out_sentences(monolingual)
    in_pairs = {
        (language, text)
        for spool in pairs
        for language in spool.languages
        if held_out[language]
        for _, text in spool.sentences(language, spool.splits == TRAIN)
        if text in held_out[language]
    }
    for spool in monolingual:
        (language,) = spool.languages
        for row, text in spool.sentences(language, spool.splits > TRAIN):
            if (language, text) in in_pairs:
                spool.splits[row] = TRAIN
