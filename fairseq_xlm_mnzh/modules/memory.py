"""Transformer-XL's segment memory."""

from collections.abc import Hashable

import torch
from torch import Tensor

# Each layer's inputs for the latest tokens, detached: [B, M, D] for each layer.
Memory = list[Tensor]


def remember(memory: Memory | None, inputs: list[Tensor], length: int) -> Memory | None:
    """The memory after a segment whose layers had these inputs."""
    if length == 0:
        return None
    detached = [states.detach() for states in inputs]
    if memory is not None:
        detached = [torch.cat(pair, dim=1) for pair in zip(memory, detached, strict=True)]
    return [states[:, -length:] for states in detached]


class StreamMemories:
    """A memory for each stream of segments, given only to the segment that directly follows it.

    A batch that is skipped or replayed then starts afresh, and never reads a memory of the wrong text.
    """

    def __init__(self) -> None:
        self._memories: dict[Hashable, tuple[int, Memory | None]] = {}

    def before(self, stream: Hashable, segment: int) -> Memory | None:
        last_segment, memory = self._memories.get(stream, (-1, None))
        return memory if segment == last_segment + 1 else None

    def keep(self, stream: Hashable, segment: int, memory: Memory | None) -> None:
        self._memories[stream] = (segment, memory)
