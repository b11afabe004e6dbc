"""Loosens the tie between a word's state and that very word, as translating does.

Gaussian noise hardly does so, since a state has hundreds of dimensions and its word still stands out. The state also
tells of the words around it, which would give away the order that denoising is to restore.
"""

import random
from collections.abc import Sequence

import numpy as np
import torch

from ..text.tokenising.whole_words import LITERAL_TAG, MARK_TAG, Word

_NEIGHBOURS = 8
_LEAST_MOVE = 0.3  # of the way to a neighbour
_BLOCK_ROWS = 512


class MeaningNoise:
    """Changes the states of the words that are one subword each.

    Args:
        table: The mean state of each subword, at unit length.
        context: Each state goes a random share of the way to its mean, up to this.
        swap: The chance that it then moves towards one of the nearest other means, of either language.
    """

    def __init__(self, table: np.ndarray, context: float, swap: float) -> None:
        self._table, self._context, self._swap = table, context, swap
        if swap:
            rows = torch.from_numpy(table)
            nearest = [(block @ rows.T).topk(1 + _NEIGHBOURS).indices for block in rows.split(_BLOCK_ROWS)]
            self._neighbours = torch.cat(nearest)[:, 1:].numpy()  # the nearest is the row itself

    def __call__(self, states: np.ndarray, words: Sequence[Word], ids: Sequence[int], rng: random.Random) -> np.ndarray:
        """Return the changed `states` [words, width] of a sentence that has these `words` and `ids`."""
        places = [
            place
            for place, word in enumerate(words)
            if word.end - word.start == 1 and word.tag not in (MARK_TAG, LITERAL_TAG)
        ]
        tokens = [ids[words[place].start] for place in places]
        generator = np.random.Generator(np.random.SFC64(rng.getrandbits(62)))
        changed, means = states[places], self._table[tokens]
        changed += generator.uniform(0, self._context, (len(places), 1)) * (means - changed)
        if self._swap:
            others = self._table[self._neighbours[tokens, generator.integers(_NEIGHBOURS, size=len(places))]]
            moves = generator.uniform(_LEAST_MOVE, 1, len(places)) * (generator.random(len(places)) < self._swap)
            changed += (moves * (changed * means).sum(axis=1))[:, None] * (others - means)
        states = states.copy()
        states[places] = changed / np.maximum(np.linalg.norm(changed, axis=1, keepdims=True), 1e-6)
        return states
