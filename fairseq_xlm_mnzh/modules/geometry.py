"""Which keys each query may see, and how far away they are. One geometry serves every layer of a pass."""

from dataclasses import dataclass

import torch
from torch import Tensor


@dataclass(frozen=True)
class Distances:
    """Signed distances i - j, as rows of a table: nothing of size T × S × D is ever built."""

    sinusoids: Tensor  # [N, D], a row for each distance that can occur
    rows: Tensor  # [B or 1, 1, T, S]


def sinusoids(distances: Tensor, width: int) -> Tensor:
    frequencies = 10000 ** (-torch.arange(0, width, 2, device=distances.device) / width)
    angles = distances[:, None] * frequencies
    return torch.cat([angles.sin(), angles.cos()], dim=1)


def relative_distances(x: Tensor, positions: Tensor | None, past: int, causal: bool) -> Distances:
    """Distances from the states `x` [B, T, D] to `past` earlier keys and to one another."""
    _, length, width = x.shape
    if positions is None:
        positions, farthest = torch.arange(length, device=x.device)[None], length - 1
    else:
        farthest = int(positions.max())
    earlier = torch.arange(-past, 0, device=x.device).expand(len(positions), -1)
    distances = positions[:, :, None] - torch.cat([earlier, positions], dim=1)[:, None, :]
    lowest = 0 if causal else -farthest  # a causal stack hides what lies ahead, so any row will do there
    table = sinusoids(torch.arange(lowest, past + farthest + 1, device=x.device), width)
    return Distances(table.to(x.dtype), (distances - lowest).clamp_(min=0)[:, None])


def self_attention_bias(padding: Tensor, past: int, causal: bool, dtype: torch.dtype) -> Tensor:
    """[B, 1, T, past + T]: zero where a query may see a key, and -inf elsewhere."""
    steps = torch.arange(padding.size(1), device=padding.device)
    # A padded query still sees itself, so that no softmax is empty.
    hidden = padding[:, None, :] & (steps[:, None] != steps)
    if causal:
        hidden = hidden | (steps[:, None] < steps)
    return torch.nn.functional.pad(hiding(hidden, dtype), (past, 0))[:, None]


def hiding(hidden: Tensor, dtype: torch.dtype) -> Tensor:
    """A bias that takes the `hidden` places out of a softmax."""
    return torch.zeros(hidden.shape, dtype=dtype, device=hidden.device).masked_fill_(hidden, -torch.inf)
