"""Finds a map with no dictionary, as MUSE does, by training it to fool a discriminator between the two languages."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ..progress import shown
from .mapping import mean_cosine, procrustes

_WORDS = 75_000  # batches are drawn from so many of the commonest words
_BATCH = 32  # words of each language
_RATE = 0.1  # the learning rate of both the map and the discriminator
_DISCRIMINATOR_STEPS = 5  # for each step of the map
_INPUT_DROPOUT = 0.1
_SMOOTHING = 0.1  # of the discriminator's labels
_ORTHOGONALITY = 0.001  # how strongly each step pulls the map back towards a rotation
_JUDGED_TIMES = 20  # so many maps along the way compete to be the result


def first_mappings(sources: Tensor, targets: Tensor) -> Iterator[Tensor]:
    """Yield maps to start from, without end, since training from any one often settles on a wrong map.

    The first is MUSE's, the identity. The second matches the two languages' principal axes, and the rest are random.
    """
    width = sources.size(1)
    yield torch.eye(width)
    yield _main_axes(sources) @ _main_axes(targets).T
    while True:
        yield procrustes(torch.eye(width), torch.randn(width, width))


def _main_axes(vectors: Tensor) -> Tensor:
    """Return the principal axes as columns. An axis has no sign of its own, so each points to its longer tail."""
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors
    return axes * torch.where((vectors @ axes).pow(3).sum(dim=0) < 0, -1, 1)


def adversarial_mapping(sources: Tensor, targets: Tensor, start: Tensor, steps: int, hidden: int) -> Tensor:
    """Train a map, and return the best rotation along the way, as `mean_cosine` judges it.

    Args:
        sources: The unit vectors of the source's words, commonest first: [words, width].
        targets: The unit vectors of the target's words.
        start: The map to start from: [width, width].
        steps: How many times to update the map.
        hidden: The width of the discriminator's layers.
    """
    width = sources.size(1)
    layers = [nn.Linear(width, hidden), nn.LeakyReLU(0.2), nn.Linear(hidden, hidden), nn.LeakyReLU(0.2)]
    discriminator = nn.Sequential(nn.Dropout(_INPUT_DROPOUT), *layers, nn.Linear(hidden, 1), nn.Flatten(0))
    optimiser = torch.optim.SGD(discriminator.parameters(), _RATE)
    mapping = start.clone().requires_grad_()
    is_source = torch.tensor([1 - _SMOOTHING, _SMOOTHING]).repeat_interleave(_BATCH)

    def loss(weights: Tensor, labels: Tensor) -> Tensor:
        batch = torch.cat([_random_batch(sources) @ weights, _random_batch(targets)])
        # Unit vectors have entries too small for this rate to move the discriminator, so they are scaled up.
        return binary_cross_entropy_with_logits(discriminator(batch * width**0.5), labels)

    best_cosine, best_mapping = -1.0, start
    judging_interval = max(1, steps // _JUDGED_TIMES)
    for step in shown(range(1, steps + 1), "adversarial training", steps, unit="steps"):
        discriminator.train()
        for _ in range(_DISCRIMINATOR_STEPS):
            optimiser.zero_grad()
            loss(mapping.detach(), is_source).backward()
            optimiser.step()
        discriminator.eval()
        (gradient,) = torch.autograd.grad(loss(mapping, 1 - is_source), mapping)
        with torch.no_grad():
            mapping -= _RATE * gradient
            mapping += _ORTHOGONALITY * (mapping - mapping @ mapping.T @ mapping)
            if step % judging_interval == 0 or step == steps:
                rotation = procrustes(torch.eye(width), mapping)  # the rotation nearest to the map
                cosine = mean_cosine(rotation, sources, targets)
                if cosine > best_cosine:
                    best_cosine, best_mapping = cosine, rotation
    return best_mapping


def _random_batch(vectors: Tensor) -> Tensor:
    return vectors[torch.randint(min(len(vectors), _WORDS), (_BATCH,))]
