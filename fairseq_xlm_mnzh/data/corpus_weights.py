"""How often each corpus of pairs is read: as the user says, or in the mixture most like the validation set."""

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
_SAMPLE_TOKENS, _ROUNDS, _SMOOTHING = 2_000_000, 50, 0.1


def row_weights(option: str, folder: PreparedFolder, corpora: list[Corpus], pair: tuple[str, str]) -> np.ndarray:
    """How many times each row of the `corpora` comes in one pass, on average."""
    if (strength := _strength(option)) is None:
        weights = _given(option, folder)
    else:
        weights = {name: 1 + strength * (own - 1) for name, own in like_validation(folder, corpora, pair).items()}
    each = np.array([weights.get(corpus.name, 1.0) for corpus in corpora])
    sizes = np.array([corpus.sizes["train"] for corpus in corpora])
    for corpus, weight, size in zip(corpora, each, sizes, strict=True):
        share = weight * size / max(1, each @ sizes)
        name = "the set of slot examples" if corpus.kind == SLOTS else corpus.origin
        logger.info(f"{'-'.join(pair)}: {name} has weight {weight:.3g}, and {share:.1%} of the rows")
    return np.repeat(each, sizes)


def _strength(option: str) -> float | None:
    """How far to go towards the validation set's mixture, if the option asks for that."""
    found = re.fullmatch(rf"{LIKE_VALIDATION}(?::(0?\.\d+|0|1|1\.0+))?", option)
    return found and float(found[1] or 1)


def _given(option: str, folder: PreparedFolder) -> dict[str, float]:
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
    """Each corpus gets the share of validation pairs that its subword frequencies explain. Slots keep their share."""
    if not (valid := folder.parallel("valid", *pair)):
        raise UserError(f"{folder.path} has no validation pairs of {'-'.join(pair)}. Give --corpus-weights by name.")
    real = [corpus for corpus in corpora if corpus.kind != SLOTS]
    vocabulary, likelihoods = len(folder.pipeline.subwords.pieces), []
    for language in pair:
        held_out = TokenStore(folder.token_files(valid, "valid", language, "target"))
        tokens, starts = held_out.span(0, held_out.token_count), np.cumsum(held_out.sizes) - held_out.sizes
        stores = (TokenStore(folder.token_files([corpus], "train", language, "target")) for corpus in real)
        samples = (store.span(0, min(store.token_count, _SAMPLE_TOKENS)) for store in stores)
        counts = np.array([np.bincount(sample, minlength=vocabulary) + _SMOOTHING for sample in samples])
        likelihoods.append(np.add.reduceat(np.log(counts / counts.sum(1, keepdims=True))[:, tokens], starts, axis=1))
    sizes = np.array([corpus.sizes["train"] for corpus in real])
    weights = mixture_shares(np.sum(likelihoods, axis=0)) * sizes.sum() / sizes
    return {corpus.name: float(weight) for corpus, weight in zip(real, weights, strict=True)}


def mixture_shares(log_likelihoods: np.ndarray) -> np.ndarray:
    """The likeliest mixture of models, by expectation-maximisation, from their scores [models, sentences]."""
    likelihoods = np.exp(log_likelihoods - log_likelihoods.max(axis=0))
    shares = np.full(len(likelihoods), 1 / len(likelihoods))
    for _ in range(_ROUNDS):
        joint = shares[:, None] * likelihoods
        shares = (joint / joint.sum(axis=0)).mean(axis=1)
    return shares
