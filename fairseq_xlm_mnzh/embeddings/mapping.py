"""Orthogonal maps between two spaces of unit vectors. A map W takes rows X to X @ W."""

from collections.abc import Iterator

import torch
from torch import Tensor

NEIGHBOURS = 10
REFINED_WORDS, JUDGED_WORDS = 15_000, 10_000  # rarer words have noisier vectors
_BLOCK_SCORES = 1 << 25


def procrustes(sources: Tensor, targets: Tensor) -> Tensor:
    """The rotation that takes the rows of `sources` nearest to those of `targets`."""
    left, _, right = torch.linalg.svd(sources.T @ targets)
    return left @ right


def _blocks(queries: Tensor, keys: Tensor) -> Iterator[Tensor]:
    return (block @ keys.T for block in queries.split(max(1, _BLOCK_SCORES // len(keys))))


def crowding(similarities: Tensor) -> Tensor:
    """Each row's mean similarity to its nearest neighbours."""
    return similarities.topk(min(NEIGHBOURS, similarities.size(1)), sorted=False).values.mean(dim=1)


def nearest(queries: Tensor, keys: Tensor, peers: Tensor, count: int = 1) -> Tensor:
    """[queries, count]: the best keys by CSLS, which marks down a key that is near many of the queries' `peers`."""
    penalties = torch.cat([crowding(block) for block in _blocks(keys, peers)])
    return torch.cat([(2 * block - penalties).topk(min(count, len(keys))).indices for block in _blocks(queries, keys)])


def refined(mapping: Tensor, sources: Tensor, targets: Tensor, rounds: int) -> Iterator[Tensor]:
    """The map after each round of Procrustes on the words that are each other's nearest."""
    sources, targets = sources[:REFINED_WORDS], targets[:REFINED_WORDS]
    for _ in range(rounds):
        mapped = sources @ mapping
        forth, back = nearest(mapped, targets, mapped)[:, 0], nearest(targets, mapped, targets)[:, 0]
        mutual = back[forth] == torch.arange(len(sources))
        mapping = procrustes(sources[mutual], targets[forth[mutual]])
        yield mapping


def mean_cosine(mapping: Tensor, sources: Tensor, targets: Tensor) -> float:
    """Of common words and the translations that a map gives them: its quality, with no dictionary to ask."""
    mapped, targets = torch.nn.functional.normalize(sources[:JUDGED_WORDS] @ mapping), targets[:JUDGED_WORDS]
    return float((mapped * targets[nearest(mapped, targets, mapped)[:, 0]]).sum(dim=1).mean())
