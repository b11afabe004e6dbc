"""Whether a language model is cross-lingual at all: can it find a sentence's translation among others?"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ...data.pairs import Side
from ...modules.rows import padded, shortened
from ...modules.stack import Stack
from ...text.tokenising.subwords import PAD

MOST_PAIRS = 500
_BATCH = 50


@torch.no_grad()
def retrieval_counts(stack: Stack, sides: Sequence[Side]) -> dict[str, int]:
    """How many sentences, of either side, are nearest to their own translation."""
    stores = [side.sentences for side in sides if side.sentences is not None]
    rows = np.unique(np.linspace(0, len(stores[0]) - 1, MOST_PAIRS).astype(int))
    sentences = [[shortened(store[row], stack.shape.max_positions) for row in rows] for store in stores]
    first, second = (_vectors(stack, own, side.language) for own, side in zip(sentences, sides, strict=True))
    similarities, found = first @ second.T, 0
    for axis, candidates in enumerate(sentences):  # a repeated sentence is as good as the one asked for
        nearest = similarities.argmax(dim=axis).tolist()
        found += sum(np.array_equal(candidates[row], own) for row, own in zip(nearest, candidates, strict=True))
    return {"retrieved": found, "sought": 2 * len(rows)}


def _vectors(stack: Stack, sentences: list[np.ndarray], language: int) -> Tensor:
    """Each sentence's mean state, less the language's own mean, which would outweigh the meaning."""
    means = []
    for start in range(0, len(sentences), _BATCH):
        tokens = padded(sentences[start : start + _BATCH]).to(stack.embeddings.tokens.weight.device)
        states = stack(tokens, tokens.new_full((1, 1), language)).states.float()  # zero at padding
        means.append(states.sum(dim=1) / (tokens != PAD).sum(dim=1, keepdim=True))
    vectors = torch.cat(means)
    return torch.nn.functional.normalize(vectors - vectors.mean(dim=0), dim=1)
