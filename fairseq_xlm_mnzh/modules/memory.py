"""Transformer-XL's segment memory."""

import torch
from torch import Tensor

# Each layer's inputs for the latest tokens, detached: [B, M, D] for each layer.
Memory = list[Tensor]
Kept = tuple[int, Memory | None]  # with the number of the segment that it follows


def remember(memory: Memory | None, inputs: list[Tensor], length: int) -> Memory | None:
    """The memory after a segment whose layers had these inputs."""
    if length == 0:
        return None
    if memory is not None and inputs[0].size(1) < length:
        inputs = [torch.cat(pair, dim=1) for pair in zip(memory, inputs, strict=True)]
    return [states[:, -length:].contiguous() for states in inputs]


class StreamMemories:
    """A memory for each stream of segments, given only to the segment that directly follows it.

    A batch that is skipped or replayed then starts afresh, and never reads a memory of the wrong text.
    """

    def __init__(self) -> None:
        self.latest: dict[str, Kept] = {}
        self.restored: dict[str, Kept] = {}  # from a checkpoint, which holds the streams of all devices

    def before(self, stream: str, segment: int, rows: Tensor) -> Memory | None:
        last_segment, memory = self.latest.get(stream) or self.restored.get(stream, (-1, None))
        if memory is None or segment != last_segment + 1 or len(memory[0]) != len(rows):
            return None
        return [states.to(rows.device) for states in memory]

    def keep(self, stream: str, segment: int, memory: Memory | None) -> None:
        self.latest[stream] = (segment, memory)
