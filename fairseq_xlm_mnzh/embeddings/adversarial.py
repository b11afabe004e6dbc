"""Mapping with no dictionary as MUSE does: until a discriminator cannot tell mapped vectors from the target's."""

from collections.abc import Iterator

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from ..progress import shown
from .mapping import mean_cosine, procrustes

_WORDS, _BATCH, _RATE = 75_000, 32, 0.1
_DISCRIMINATOR_STEPS, _INPUT_DROPOUT, _SMOOTHING, _ORTHOGONALITY = 5, 0.1, 0.1, 0.001
_JUDGED_TIMES = 20


def first_mappings(sources: Tensor, targets: Tensor) -> Iterator[Tensor]:
    """Training often settles on a wrong map. So after MUSE's start, try matching the main axes, and then chance."""
    width = sources.size(1)
    yield torch.eye(width)
    yield _main_axes(sources) @ _main_axes(targets).T
    while True:
        yield procrustes(torch.eye(width), torch.randn(width, width))


def _main_axes(vectors: Tensor) -> Tensor:
    """Each points to where its long tail lies."""
    axes = torch.linalg.eigh(vectors.T @ vectors).eigenvectors
    return axes * torch.where((vectors @ axes).pow(3).sum(dim=0) < 0, -1, 1)


def adversarial_mapping(sources: Tensor, targets: Tensor, start: Tensor, steps: int, hidden: int) -> Tensor:
    """The best map along the way, by the mean cosine of the pairs that it induces."""
    width = sources.size(1)
    layers = [nn.Linear(width, hidden), nn.LeakyReLU(0.2), nn.Linear(hidden, hidden), nn.LeakyReLU(0.2)]
    discriminator = nn.Sequential(nn.Dropout(_INPUT_DROPOUT), *layers, nn.Linear(hidden, 1), nn.Flatten(0))
    optimiser = torch.optim.SGD(discriminator.parameters(), _RATE)
    mapping = start.clone().requires_grad_()
    is_source = torch.tensor([1 - _SMOOTHING, _SMOOTHING]).repeat_interleave(_BATCH)

    def loss(weights: Tensor, labels: Tensor) -> Tensor:
        first, second = (side[torch.randint(min(len(side), _WORDS), (_BATCH,))] for side in (sources, targets))
        # Unit vectors have entries too small for this rate to move the discriminator.
        return binary_cross_entropy_with_logits(
            discriminator(torch.cat([first @ weights, second]) * width**0.5), labels
        )

    best = (-1.0, start)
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
            if step % max(1, steps // _JUDGED_TIMES) == 0 or step == steps:
                rotation = procrustes(torch.eye(width), mapping)
                best = max(best, (mean_cosine(rotation, sources, targets), rotation), key=lambda judged: judged[0])
    return best[1]
