"""Chooses and hides the tokens that a masked language model predicts."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..text.tokenising.subwords import FIRST_TEXT_ID, MASK, PAD
from .batches import Batch, BatchPart


@dataclass(frozen=True)
class MaskingRates:
    """The shares of tokens that are predicted, and of the ways in which they are hidden."""

    chosen: float = 0.15  # the share of all tokens that is predicted
    mask: float = 0.8  # the share of the chosen that becomes the mask
    random: float = 0.1  # the share of the chosen that becomes a random token; the rest stay as they are
    frequency_power: float = 0.5  # a token is chosen by its frequency to minus this power


class Masker:
    """Masks batches as XLM does, choosing rare tokens more often than common ones, and symbols never.

    `counts` has each subword's frequency in the training text.
    """

    def __init__(self, counts: np.ndarray, rates: MaskingRates) -> None:
        self.rates = rates
        self._weights = np.maximum(counts, 1).astype(np.float64) ** -rates.frequency_power
        self._weights[:FIRST_TEXT_ID] = 0

    def __call__(self, tokens: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return the model's input for `tokens`, and the target, which is PAD wherever a token was not chosen."""
        chosen = self.choose(tokens.ravel(), rng).reshape(tokens.shape)
        draws = rng.random(tokens.shape)
        random_tokens = rng.integers(FIRST_TEXT_ID, len(self._weights), tokens.shape)
        inputs = np.where(chosen & (draws < self.rates.mask + self.rates.random), random_tokens, tokens)
        inputs = np.where(chosen & (draws < self.rates.mask), MASK, inputs)
        return inputs, np.where(chosen, tokens, PAD)

    def choose(self, tokens: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Return which of a batch's `tokens`, given as one flat array, are to be predicted."""
        weights = self._weights[tokens]
        eligible = int(np.count_nonzero(weights))
        wanted = min(eligible, max(1.0, self.rates.chosen * eligible))
        # Systematic sampling in a random order keeps each token's chance exact, and the total to within one.
        order = rng.permutation(len(tokens))
        chosen_so_far = np.floor(np.cumsum(inclusion_chances(weights, wanted)[order]) + rng.random())
        chosen = np.zeros(len(tokens), dtype=bool)
        chosen[order] = np.diff(chosen_so_far, prepend=0) > 0
        return chosen

    def batch(self, tokens: Tensor, rng: np.random.Generator, part: BatchPart, **net_input: Tensor) -> Batch:
        """Mask all of `tokens` [rows, length], and return one `part` of the rows as a batch.

        `net_input` holds the model's other inputs, which have the same rows.
        """
        rows = part.of(len(tokens))
        if rows.start == rows.stop:
            return {}
        inputs, target = self(tokens.numpy(), rng)
        other_inputs = {name: values[rows].clone() for name, values in net_input.items()}
        return {
            "net_input": {"tokens": torch.from_numpy(inputs[rows].copy()), **other_inputs},
            "target": torch.from_numpy(target[rows].copy()),
            "ntokens": int((tokens[rows] != PAD).sum()),
            "nsentences": rows.stop - rows.start,
        }


def inclusion_chances(weights: np.ndarray, total: float) -> np.ndarray:
    """Return chances that sum to `total` and are proportional to `weights`, except that none is above 1."""
    certain = np.zeros(len(weights), dtype=bool)
    while (remaining_weight := weights[~certain].sum()) > 0:
        chances = np.where(certain, 1.0, weights * (total - certain.sum()) / remaining_weight)
        if (chances <= 1).all():
            return chances
        certain |= chances > 1
    return certain.astype(np.float64)
