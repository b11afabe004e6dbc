"""Measures what a plan needs to know of a prepared folder: how much text it has, and of what kinds."""

import itertools
import math
from typing import NamedTuple

from ...data.corpus_weights import like_validation
from ...errors import UserError
from ...storage.prepared_folder import SLOTS, Corpus, PreparedFolder, View
from ...storage.token_files import TokenStore
from .plan import Direction

MOST_SENTENCE_TOKENS = 512  # training skips longer ones


class ParallelSizes(NamedTuple):
    """The text for supervised training. Sizes are in target tokens, summed over the directions."""

    directions: int
    vocabulary: int
    train: int
    in_domain: int  # the effective size of the training pairs, when they are weighted like the validation set
    valid: int
    test: int
    monolingual: int  # in the language that has least, or 0 if back-translation is not possible
    longest: int = MOST_SENTENCE_TOKENS  # the longest training sentence
    pretraining_files: tuple[str, ...] = ()  # these have no pairs in the directions, so only pretraining reads them
    unused_files: tuple[str, ...] = ()  # no stage can read these


class EncodedSizes(NamedTuple):
    """The text that an aligned encoder would read. Sizes are in source tokens."""

    directions: int
    vocabulary: int
    pairs: int  # both sides together
    monolingual: int
    target_share: float  # the share of all that text which is in a target language
    valid: int
    test: int
    can_back_translate: bool


def with_pairs(data: PreparedFolder, directions: list[Direction]) -> list[Direction]:
    """Return those of the directions that have training pairs. There must be one."""
    found = [direction for direction in directions if data.parallel("train", *direction)]
    if not found:
        raise UserError(
            f"{data.path} has no training pairs in this direction. Give --train, or run: mnzh recipe unsupervised"
        )
    return found


def measure_parallel(data: PreparedFolder, directions: list[Direction]) -> ParallelSizes:
    """Measure the text for those of the directions that have training pairs."""
    is_every_direction = len(directions) == math.perm(len(data.languages), 2)  # as back-translation needs
    directions = with_pairs(data, directions)
    train, valid, test = (
        sum(_tokens(data, data.parallel(split, *direction), split, direction[1]) for direction in directions)
        for split in ("train", "valid", "test")
    )
    monolingual = min(_monolingual_tokens(data, language, "target") for language in data.languages)
    pretraining_files, unused_files = _files_beside_pairs(data, directions)
    return ParallelSizes(
        directions=len(directions),
        vocabulary=len(data.pipeline.subwords.pieces),
        train=train,
        in_domain=round(sum(_in_domain_tokens(data, direction) for direction in directions)),
        valid=valid,
        test=test,
        monolingual=monolingual if is_every_direction else 0,
        longest=_longest_sentence(data),
        pretraining_files=pretraining_files,
        unused_files=unused_files,
    )


def measure_encoded(data: PreparedFolder, directions: list[Direction]) -> EncodedSizes:
    """Measure the text for these directions, which need no pairs."""
    everything = {
        code: _tokens(data, data.monolingual("train", code, True), "train", code, "source") for code in data.languages
    }
    for code, count in everything.items():
        if not count:
            raise UserError(f"There is no training text in {code}. Give some with --train or --mono.")
    monolingual = sum(_monolingual_tokens(data, code, "source") for code in data.languages)
    valid, test = (
        sum(_tokens(data, data.parallel(split, *direction), split, direction[0], "source") for direction in directions)
        for split in ("valid", "test")
    )
    return EncodedSizes(
        directions=len(directions),
        vocabulary=len(data.pipeline.subwords.pieces),
        pairs=sum(everything.values()) - monolingual,
        monolingual=monolingual,
        target_share=sum(everything[code] for code in {target for _, target in directions}) / sum(everything.values()),
        valid=valid,
        test=test,
        can_back_translate=monolingual > 0 and len(directions) == 2 and len(data.languages) == 2,
    )


def _tokens(data: PreparedFolder, corpora: list[Corpus], split: str, language: str, view: View = "target") -> int:
    return TokenStore(data.token_files(corpora, split, language, view)).token_count if corpora else 0


def _monolingual_tokens(data: PreparedFolder, language: str, view: View) -> int:
    corpora = [corpus for corpus in data.monolingual("train", language) if len(corpus.languages) == 1]
    return _tokens(data, corpora, "train", language, view)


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
