"""Implements --corpus-weights, which says how often training reads each corpus of pairs.

The user either gives the weights by name, or asks for the mixture that is most like the validation set.
"""

import logging
import math
import re
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..storage.prepared_folder import SLOTS, Corpus, PreparedFolder
from ..storage.token_files import TokenStore

logger = logging.getLogger(__name__)

LIKE_VALIDATION = "valid"
_SAMPLE_TOKENS = 2_000_000  # of each corpus, from which its subword frequencies are estimated
_SMOOTHING = 0.1  # added to each subword's count
_ROUNDS = 50  # of expectation-maximisation


def row_weights(option: str, folder: PreparedFolder, corpora: list[Corpus], pair: tuple[str, str]) -> np.ndarray:
    """Return how many times, on average, one pass reads each training row of the `corpora`.

    `option` is the value of --corpus-weights, and `pair` is the direction that is being trained.
    """
    strength = _strength(option)
    if strength is None:
        by_name = _given_weights(option, folder)
    else:
        matched = like_validation(folder, corpora, pair)
        by_name = {name: 1 + strength * (weight - 1) for name, weight in matched.items()}
    weights = np.array([by_name.get(corpus.name, 1.0) for corpus in corpora])
    sizes = np.array([corpus.sizes["train"] for corpus in corpora])
    for corpus, weight, size in zip(corpora, weights, sizes, strict=True):
        share = weight * size / max(1, weights @ sizes)
        name = "the set of slot examples" if corpus.kind == SLOTS else corpus.origin
        logger.info(f"{'-'.join(pair)}: {name} has weight {weight:.3g}, and {share:.1%} of the rows")
    return np.repeat(weights, sizes)


def _strength(option: str) -> float | None:
    """Return how far to go towards the validation set's mixture, from 0 to 1, or None if the option names files."""
    match = re.fullmatch(rf"{LIKE_VALIDATION}(?::(0?\.\d+|0|1|1\.0+))?", option)
    if match is None:
        return None
    return float(match[1] or 1)


def _given_weights(option: str, folder: PreparedFolder) -> dict[str, float]:
    """Read NAME=WEIGHT items, in which a name is a corpus's own or that of the file that it came from."""
    corpora = [corpus for corpus in folder.manifest.corpora if len(corpus.languages) > 1 and "train" in corpus.sizes]
    weights = {}
    for item in option.split(","):
        name, _, number = item.strip().rpartition("=")
        named = [corpus for corpus in corpora if name in (corpus.name, corpus.origin, Path(corpus.origin).name)]
        try:
            weight = float(number)
        except ValueError:
            weight = math.nan
        if len(named) != 1 or not 0 <= weight < math.inf:
            known = ", ".join(f"{corpus.name} ({corpus.origin})" for corpus in corpora)
            raise UserError(
                f"--corpus-weights {item}: give {LIKE_VALIDATION}, {LIKE_VALIDATION}:SHARE with a share from 0 to 1, "
                f"or NAME=WEIGHT with a weight from 0 up, for one of {known}."
            )
        weights[named[0].name] = weight
    return weights


def like_validation(folder: PreparedFolder, corpora: list[Corpus], pair: tuple[str, str]) -> dict[str, float]:
    """Return the weights, by corpus name, that make the training rows of `pair` most like its validation set.

    Each of the `corpora` is modelled by its subword frequencies, and gets the share of the validation pairs that its
    model explains. The slot examples get no weight here, and so keep their share.
    """
    validation = folder.parallel("valid", *pair)
    if not validation:
        raise UserError(f"{folder.path} has no validation pairs of {'-'.join(pair)}. Give --corpus-weights by name.")
    weighted = [corpus for corpus in corpora if corpus.kind != SLOTS]
    by_language = [_unigram_log_likelihoods(folder, weighted, validation, language) for language in pair]
    sizes = np.array([corpus.sizes["train"] for corpus in weighted])
    weights = mixture_shares(np.sum(by_language, axis=0)) * sizes.sum() / sizes
    return {corpus.name: float(weight) for corpus, weight in zip(weighted, weights, strict=True)}


def _unigram_log_likelihoods(
    folder: PreparedFolder, corpora: list[Corpus], validation: list[Corpus], language: str
) -> np.ndarray:
    """Score each validation sentence by each corpus's subword frequencies. The shape is [corpora, sentences]."""
    vocabulary_size = len(folder.pipeline.subwords.pieces)
    counts = np.zeros((len(corpora), vocabulary_size))
    for index, corpus in enumerate(corpora):
        store = TokenStore(folder.token_files([corpus], "train", language, "target"))
        sample = store.span(0, min(store.token_count, _SAMPLE_TOKENS))
        counts[index] = np.bincount(sample, minlength=vocabulary_size) + _SMOOTHING
    log_probabilities = np.log(counts / counts.sum(axis=1, keepdims=True))

    held_out = TokenStore(folder.token_files(validation, "valid", language, "target"))
    tokens = held_out.span(0, held_out.token_count)
    sentence_starts = np.cumsum(held_out.sizes) - held_out.sizes
    return np.add.reduceat(log_probabilities[:, tokens], sentence_starts, axis=1)


def mixture_shares(log_likelihoods: np.ndarray) -> np.ndarray:
    """Return each model's share in the mixture that makes some sentences likeliest, by expectation-maximisation.

    `log_likelihoods` has the shape [models, sentences].
    """
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=0))
    shares = np.full(len(likelihoods), 1 / len(likelihoods))
    for _ in range(_ROUNDS):
        joint = shares[:, None] * likelihoods
        shares = (joint / joint.sum(axis=0)).mean(axis=1)
    return shares
