"""Choosing and hiding the tokens that a masked LM predicts."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from ..text.tokenising.subwords import FIRST_TEXT_ID, MASK, PAD
from .batches import Batch, Part


@dataclass(frozen=True)
class MaskingRates:
    chosen: float = 0.15
    mask: float = 0.8  # of the chosen; those neither masked nor random stay as they are
    random: float = 0.1
    frequency_power: float = 0.5


class Masker:
    def __init__(self, counts: np.ndarray, rates: MaskingRates) -> None:
        """`counts` is each piece's frequency in the training text."""
        self.rates = rates
        self._weights = np.maximum(counts, 1).astype(np.float64) ** -rates.frequency_power
        self._weights[:FIRST_TEXT_ID] = 0

    def __call__(self, tokens: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Return the input, and the target, which is PAD wherever a token was not chosen."""
        chosen = self._choose(tokens.ravel(), rng).reshape(tokens.shape)
        fate = rng.random(tokens.shape)
        random_tokens = rng.integers(FIRST_TEXT_ID, len(self._weights), tokens.shape)
        hidden = np.where(chosen & (fate < self.rates.mask + self.rates.random), random_tokens, tokens)
        return np.where(chosen & (fate < self.rates.mask), MASK, hidden), np.where(chosen, tokens, PAD)

    def _choose(self, tokens: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        weights = self._weights[tokens]
        eligible = int(np.count_nonzero(weights))
        wanted = min(eligible, max(1.0, self.rates.chosen * eligible))
        # Systematic sampling in a random order keeps each token's chance exact, and the total to within one.
        order = rng.permutation(len(tokens))
        marks = np.floor(np.cumsum(inclusion_chances(weights, wanted)[order]) + rng.random())
        chosen = np.zeros(len(tokens), dtype=bool)
        chosen[order] = np.diff(marks, prepend=0) > 0
        return chosen

    def batch(self, tokens: Tensor, rng: np.random.Generator, part: Part, **net_input: Tensor) -> Batch:
        rows = part.of(len(tokens))
        if rows.start == rows.stop:
            return {}
        inputs, target = (torch.from_numpy(whole[rows].copy()) for whole in self(tokens.numpy(), rng))
        return {
            "net_input": {"tokens": inputs, **{name: whole[rows].clone() for name, whole in net_input.items()}},
            "target": target,
            "ntokens": int((tokens[rows] != PAD).sum()),
            "nsentences": len(target),
        }


def inclusion_chances(weights: np.ndarray, total: float) -> np.ndarray:
    """Chances that sum to `total` and are proportional to `weights`, except that none passes 1."""
    certain = np.zeros(len(weights), dtype=bool)
    while (rest := weights[~certain].sum()) > 0:
        chances = np.where(certain, 1.0, weights * (total - certain.sum()) / rest)
        if (chances <= 1).all():
            return chances
        certain |= chances > 1
    return certain.astype(np.float64)
