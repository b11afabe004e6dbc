"""Runs a language model on the validation pairs, to measure whether it can find a sentence's translation."""

from collections.abc import Sequence

import numpy as np
import torch

from ...data.pairs import Side
from ...modules.stack import Stack
from ...modules.tensors import padded, shortened
from ...scoring.retrieval import count_retrieved
from ...text.tokenising.subwords import PAD

MOST_PAIRS = 500
_BATCH_SENTENCES = 50


@torch.no_grad()
def retrieval_counts(stack: Stack, sides: Sequence[Side]) -> dict[str, int]:
    """Return how many sentences of the two `sides` were sought, and how many were nearest to their translations.

    At most `MOST_PAIRS` pairs are used, evenly spaced through the text.
    """
    stores = [side.sentences for side in sides if side.sentences is not None]
    rows = np.unique(np.linspace(0, len(stores[0]) - 1, MOST_PAIRS).astype(int))
    firsts, seconds = ([shortened(store[row], stack.shape.max_positions) for row in rows] for store in stores)
    retrieved = count_retrieved(
        first_vectors=_mean_states(stack, firsts, sides[0].language),
        second_vectors=_mean_states(stack, seconds, sides[1].language),
        first_sentences=[tuple(ids.tolist()) for ids in firsts],
        second_sentences=[tuple(ids.tolist()) for ids in seconds],
    )
    return {"retrieved": retrieved, "sought": 2 * len(rows)}


def _mean_states(stack: Stack, sentences: list[np.ndarray], language: int) -> np.ndarray:
    """Return the mean of each sentence's states in the last layer, in the shape [sentences, width]."""
    means = []
    for start in range(0, len(sentences), _BATCH_SENTENCES):
        tokens = padded(sentences[start : start + _BATCH_SENTENCES]).to(stack.embeddings.tokens.weight.device)
        states = stack(tokens, tokens.new_full((1, 1), language)).states.float()  # zero at padding
        means.append(states.sum(dim=1) / (tokens != PAD).sum(dim=1, keepdim=True))
    return torch.cat(means).cpu().numpy()
