"""Measures what a plan needs to know of a prepared folder: how much text it has, and of what kinds."""

import itertools
from typing import NamedTuple

from ...data.corpus_weights import like_validation
from ...errors import UserError
from ...storage.prepared_folder import SLOTS, Corpus, PreparedFolder
from ...storage.token_files import TokenStore

MOST_SENTENCE_TOKENS = 512  # training skips longer ones

Direction = tuple[str, str]


class Task(NamedTuple):
    """The size of a translation task. Sizes are in target tokens, summed over the directions."""

    directions: int
    vocabulary: int
    train: int
    in_domain: int  # the worth of the training pairs, when they are weighted like the validation set
    valid: int
    test: int
    monolingual: int  # of the language that has least, or 0 if back-translation is not possible
    longest: int = MOST_SENTENCE_TOKENS  # of the training sentences
    other_files: tuple[str, ...] = ()  # those with no pairs in these directions, which only pretraining can read
    unreadable_files: tuple[str, ...] = ()  # those that no stage can read


def measure_task(data: PreparedFolder, source: str | None, target: str | None) -> Task:
    """Measure the text for every direction that has training pairs, or only for those from `source` or to `target`."""
    directions = [
        direction
        for direction in itertools.permutations(data.languages, 2)
        if source in (None, direction[0]) and target in (None, direction[1]) and data.parallel("train", *direction)
    ]
    if not directions:
        raise UserError(
            f"{data.path} has no training pairs in this direction. Give --train, or run: mnzh recipe unsupervised"
        )

    def target_tokens(split: str) -> int:
        return sum(_tokens(data, data.parallel(split, *direction), split, direction[1]) for direction in directions)

    monolingual = 0
    if not source and not target:  # back-translation needs both directions
        monolingual = min(_monolingual_tokens(data, language) for language in data.languages)
    other_files, unreadable_files = _files_beside_pairs(data, directions)
    return Task(
        directions=len(directions),
        vocabulary=len(data.pipeline.subwords.pieces),
        train=target_tokens("train"),
        in_domain=round(sum(_in_domain_tokens(data, direction) for direction in directions)),
        valid=target_tokens("valid"),
        test=target_tokens("test"),
        monolingual=monolingual,
        longest=_longest_sentence(data),
        other_files=other_files,
        unreadable_files=unreadable_files,
    )


def _tokens(data: PreparedFolder, corpora: list[Corpus], split: str, language: str) -> int:
    if not corpora:
        return 0
    return TokenStore(data.token_files(corpora, split, language, "target")).token_count


def _monolingual_tokens(data: PreparedFolder, language: str) -> int:
    corpora = [corpus for corpus in data.monolingual("train", language) if len(corpus.languages) == 1]
    return _tokens(data, corpora, "train", language)


def _in_domain_tokens(data: PreparedFolder, direction: Direction) -> float:
    """Return Kish's effective size of the training pairs, when each corpus is weighted like the validation set."""
    corpora = data.parallel("train", *direction)
    weights = like_validation(data, corpora, direction) if data.parallel("valid", *direction) else {}
    total = total_of_squares = 0.0
    for corpus in corpora:
        weight = weights.get(corpus.name, 1.0)
        tokens = _tokens(data, [corpus], "train", direction[1])
        total += weight * tokens
        total_of_squares += weight**2 * tokens
    return total**2 / total_of_squares


def _longest_sentence(data: PreparedFolder) -> int:
    stores = (
        TokenStore(data.token_files([corpus], "train", language, "target"))
        for corpus in data.manifest.corpora
        if "train" in corpus.sizes
        for language in corpus.languages
    )
    return min(max(int(store.sizes.max()) for store in stores), MOST_SENTENCE_TOKENS)


def _files_beside_pairs(data: PreparedFolder, directions: list[Direction]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """Return the training files that only pretraining reads, and those that no stage reads."""
    translated = {corpus.origin for direction in directions for corpus in data.parallel("train", *direction)}
    pretrained = {corpus.origin for code in data.languages for corpus in data.monolingual("train", code, True)}
    for pair in itertools.combinations(data.languages, 2):
        pretrained |= {corpus.origin for corpus in data.parallel("train", *pair)}
    given = [corpus.origin for corpus in data.manifest.corpora if "train" in corpus.sizes and corpus.kind != SLOTS]
    others = [origin for origin in dict.fromkeys(given) if origin not in translated]
    only_pretrained = tuple(origin for origin in others if origin in pretrained)
    unread = tuple(origin for origin in others if origin not in pretrained)
    return only_pretrained, unread
