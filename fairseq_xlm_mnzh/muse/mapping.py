"""Fits, refines and judges orthogonal maps between two spaces of unit vectors.

Vectors are the rows of a matrix [words, width], with the commonest word first. A map W takes X to X @ W.
"""

from collections.abc import Iterator

import torch
from torch import Tensor

NEIGHBOURS = 10  # the k of CSLS
REFINED_WORDS, JUDGED_WORDS = 15_000, 10_000  # only so many are used, as rarer words have noisier vectors
_BLOCK_SCORES = 1 << 25  # so many similarities are in memory at a time


def procrustes(sources: Tensor, targets: Tensor) -> Tensor:
    """Return the rotation that takes the rows of `sources` nearest to those of `targets`."""
    left, _, right = torch.linalg.svd(sources.T @ targets)
    return left @ right


def _blocks(queries: Tensor, keys: Tensor) -> Iterator[Tensor]:
    """Yield the similarities of all queries to all keys, for a block of the queries at a time."""
    block_size = max(1, _BLOCK_SCORES // len(keys))
    for block in queries.split(block_size):
        yield block @ keys.T


def neighbourhood_similarity(similarities: Tensor) -> Tensor:
    """Return each row's mean similarity to its nearest neighbours, which is high for a hub."""
    return similarities.topk(min(NEIGHBOURS, similarities.size(1)), sorted=False).values.mean(dim=1)


def nearest(queries: Tensor, keys: Tensor, peers: Tensor, count: int = 1) -> Tensor:
    """Return the indices of the best keys for each query: [queries, count].

    The measure is cross-domain similarity local scaling (CSLS). It marks down a hub: a key that is near many of the
    `peers`, which are all the words of the queries' language.
    """
    penalties = torch.cat([neighbourhood_similarity(block) for block in _blocks(keys, peers)])
    count = min(count, len(keys))
    return torch.cat([(2 * block - penalties).topk(count).indices for block in _blocks(queries, keys)])


def best_matches(queries: Tensor, keys: Tensor) -> Tensor:
    """Return the index of the best key for each query, by CSLS, where the queries are a whole language."""
    return nearest(queries, keys, peers=queries)[:, 0]


def refined(mapping: Tensor, sources: Tensor, targets: Tensor, rounds: int) -> Iterator[Tensor]:
    """Yield the map after each of so many rounds of Procrustes on the words that are each other's best match."""
    sources, targets = sources[:REFINED_WORDS], targets[:REFINED_WORDS]
    for _ in range(rounds):
        mapped = sources @ mapping
        forth, back = best_matches(mapped, targets), best_matches(targets, mapped)
        mutual = back[forth] == torch.arange(len(sources))
        mapping = procrustes(sources[mutual], targets[forth[mutual]])
        yield mapping


def mean_cosine(mapping: Tensor, sources: Tensor, targets: Tensor) -> float:
    """Judge a map without a dictionary, by the mean cosine of common words and the translations that it gives them."""
    mapped = torch.nn.functional.normalize(sources[:JUDGED_WORDS] @ mapping)
    targets = targets[:JUDGED_WORDS]
    translations = targets[best_matches(mapped, targets)]
    return float((mapped * translations).sum(dim=1).mean())
