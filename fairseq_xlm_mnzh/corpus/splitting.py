"""Drops duplicates, holds rows out for validation and test, and keeps their sentences out of training."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..errors import UserError
from .cleaning import DUPLICATE, HELD_OUT, HELD_OUT_BEFORE
from .holding_out import HELD_OUT_SHARE, hold_out, rows_with
from .split_history import HELD, TRAINED, TRAINED_WITHIN, SplitHistory
from .staged_corpus import DROPPED, TEST, TRAIN, VALID, StagedCorpus


def drop_duplicates(corpora: Sequence[StagedCorpus]) -> None:
    """Drop each training row that repeats an earlier one in the same languages, in any of the corpora.

    Monolingual documents keep their repeats, since those are part of running text.
    """
    checked = [corpus for corpus in corpora if corpus.is_parallel or not corpus.has_documents]
    for group in _training_groups(checked).values():
        indices = [np.flatnonzero(corpus.splits == TRAIN) for corpus in group]
        hashes = []  # [rows, languages] for each corpus
        for corpus, rows in zip(group, indices, strict=True):
            hashes.append(np.stack([corpus.hashes[code][rows] for code in sorted(corpus.languages)], axis=1))
        _, firsts = np.unique(np.concatenate(hashes), axis=0, return_index=True)
        is_repeat = np.ones(sum(map(len, indices)), dtype=bool)
        is_repeat[firsts] = False

        start = 0
        for corpus, rows in zip(group, indices, strict=True):
            corpus.drop(rows[is_repeat[start : start + len(rows)]], DUPLICATE)
            start += len(rows)


def assign_splits(
    corpora: Sequence[StagedCorpus],
    seed: int,
    glossaries: Sequence[StagedCorpus] = (),
    labelled: Sequence[Sequence[StagedCorpus]] = (),
    history: SplitHistory | None = None,
) -> None:
    """Hold out rows for validation and test, and drop every training row that has one of their sentences.

    Pairs are held out for each split that the user gave no file for. Some monolingual text always is.

    Args:
        corpora: The pairs and the monolingual text, of every split.
        seed: Decides which rows are held out.
        glossaries: These are only trained on, but must not give away a held-out sentence either.
        labelled: The data sets for classification, each with a corpus for each sentence of its examples.
        history: That of an earlier folder. What it held out stays out of training, and what it trained on is not
            held out.
    """
    history = history or SplitHistory()
    groups = _groups_to_hold_out_from(corpora)
    # A sentence of a given validation or test set is not to be chosen for the other.
    _drop_held_out_sentences(corpora, holders=corpora)
    _check_training_rows(groups.values())
    for languages, group in groups.items():
        hold_out([[corpus] for corpus in group], _splits_not_given(languages, corpora), seed, history)

    pairs = [corpus for corpus in [*corpora, *glossaries] if corpus.is_parallel]
    examples = _split_labelled(labelled, seed, history)
    supervised = pairs + examples
    _drop_held_out_sentences(supervised, holders=supervised)
    _drop_held_out_before(supervised, history)
    _keep_together(labelled)

    # Monolingual text is plentiful, so it gives way wherever it shares a sentence with the rest.
    monolingual = [corpus for corpus in corpora if not corpus.is_parallel]
    _return_sentences_of_training_pairs(monolingual, supervised)
    _drop_held_out_sentences(monolingual, holders=[*corpora, *examples])
    _drop_held_out_before(monolingual, history)

    _count_rows_trained_on([*([corpus] for corpus in corpora), *labelled], history)
    _check_training_rows(groups.values())


def _splits_not_given(languages: frozenset[str], corpora: Sequence[StagedCorpus]) -> list[int]:
    """Return the splits for which no file has all of these languages. Monolingual text cannot be given for any."""
    if len(languages) == 1:
        return [VALID, TEST]
    given = {corpus.given_split for corpus in corpora if languages <= set(corpus.languages)}
    return [split for split in (VALID, TEST) if split not in given]


def _check_training_rows(groups: Iterable[list[StagedCorpus]]) -> None:
    for group in groups:
        if not any(corpus.size(TRAIN) for corpus in group):
            raise UserError(
                f"{group[0].source.name}: nothing is left to train on once validation and test sentences are "
                "kept out. Give more text, and validation and test files that differ from it."
            )


def _split_labelled(labelled: Sequence[Sequence[StagedCorpus]], seed: int, history: SplitHistory) -> list[StagedCorpus]:
    """Hold out validation examples in each language that was given none, and return the corpora as one list."""
    _keep_together(labelled)
    validated = {first.languages for first, *_ in labelled if first.given_split == VALID}
    groups = defaultdict(list)
    for sentences in labelled:
        if sentences[0].given_split == TRAIN and sentences[0].languages not in validated:
            groups[sentences[0].languages].append(sentences)
    for group in groups.values():
        hold_out(group, [VALID], seed, history)
    return [corpus for sentences in labelled for corpus in sentences]


def _keep_together(labelled: Sequence[Sequence[StagedCorpus]]) -> None:
    """Drop both sentences of an example if either is dropped."""
    for sentences in labelled:
        reasons = np.max([corpus.reasons for corpus in sentences], axis=0)
        for corpus in sentences:
            corpus.reasons = reasons.copy()
            corpus.splits[reasons > 0] = DROPPED


def _training_groups(corpora: Sequence[StagedCorpus]) -> dict[frozenset[str], list[StagedCorpus]]:
    """Group the corpora that were given for training by their sets of languages."""
    groups: dict[frozenset[str], list[StagedCorpus]] = defaultdict(list)
    for corpus in corpora:
        if corpus.given_split == TRAIN:
            groups[frozenset(corpus.languages)].append(corpus)
    return groups


def _groups_to_hold_out_from(corpora: Sequence[StagedCorpus]) -> dict[frozenset[str], list[StagedCorpus]]:
    """Return the groups of training corpora that need validation and test sets.

    A handful of pairs that lack one language of a larger table, as rows with an empty cell do, need none.
    """
    groups = _training_groups([corpus for corpus in corpora if corpus.has_usable_rows])
    wanted = {}
    for languages, group in groups.items():
        is_handful = HELD_OUT_SHARE * sum(map(len, group)) < 1
        lacks_a_language = len(languages) > 1 and any(languages < others for others in groups)
        if not (is_handful and lacks_a_language):
            wanted[languages] = group
    return wanted


def _drop_held_out_before(corpora: Sequence[StagedCorpus], history: SplitHistory) -> None:
    """Drop the rows with a sentence that an earlier folder held out, unless that folder trained on it as well."""
    for corpus in corpora:
        for language in corpus.languages:
            whole_lines = np.arange(len(corpus)), corpus.hashes[language]
            inner_sentences = corpus.inner[language].T
            for rows, hashes in (whole_lines, inner_sentences):
                held = np.flatnonzero(history.has(language, hashes, HELD))
                unseen = held[~history.has(language, hashes[held], TRAINED, TRAINED_WITHIN)]
                corpus.drop(rows[unseen], HELD_OUT_BEFORE)


def _count_rows_trained_on(datasets: Sequence[Sequence[StagedCorpus]], history: SplitHistory) -> None:
    """Count, for the report, the rows of each given validation or test set that an earlier folder trained on."""
    for corpora in datasets:
        if corpora[0].given_split != TRAIN:
            is_trained = np.any([rows_with(corpus, history, TRAINED, TRAINED_WITHIN) for corpus in corpora], axis=0)
            corpora[0].trained_on_before = int((is_trained & (corpora[0].splits > TRAIN)).sum())


def _hashes(corpora: Sequence[StagedCorpus], language: str, held_out: bool) -> np.ndarray:
    """Return the hashes of a language's held-out lines or, if not `held_out`, of its training lines."""
    found = [np.empty(0, np.int64)]
    for corpus in corpora:
        if language in corpus.languages:
            chosen = corpus.splits > TRAIN if held_out else corpus.splits == TRAIN
            found.append(corpus.hashes[language][chosen])
    return np.concatenate(found)


def _drop_held_out_sentences(corpora: Sequence[StagedCorpus], holders: Sequence[StagedCorpus]) -> None:
    """Drop each training row of which a side is, or contains, a sentence that one of the `holders` holds out."""
    for corpus in corpora:
        for language in corpus.languages:
            held_out = _hashes(holders, language, held_out=True)
            rows, inner = corpus.inner[language].T
            corpus.drop(np.isin(corpus.hashes[language], held_out), HELD_OUT)
            corpus.drop(rows[np.isin(inner, held_out)], HELD_OUT)


def _return_sentences_of_training_pairs(monolingual: Sequence[StagedCorpus], pairs: Sequence[StagedCorpus]) -> None:
    """Put a held-out monolingual sentence back in training if a training pair has it, since pairs are scarce."""
    for corpus in monolingual:
        (language,) = corpus.languages
        in_pairs = np.isin(corpus.hashes[language], _hashes(pairs, language, held_out=False))
        corpus.splits[in_pairs & (corpus.splits > TRAIN)] = TRAIN
