"""Transformer-XL's memory: of earlier segments of a stream, or of earlier sentences of a document."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from .tensors import may_have


class Memory(NamedTuple):
    """What a stack remembers of the tokens before a batch."""

    layers: list[Tensor]  # each layer's inputs for the latest tokens, detached: [B, M, D]
    padding: Tensor  # [B, M]. It comes first, so that it adds nothing to any distance

    def rows(self, chosen: Tensor | slice) -> "Memory":
        """Return the memory of some rows of the batch."""
        return Memory([states[chosen] for states in self.layers], self.padding[chosen])

    def forgetting(self, rows: Tensor) -> "Memory":
        """Return this memory, emptied where the mask `rows` [B] is true."""
        return Memory(self.layers, self.padding | rows[:, None])

    def to(self, device: torch.device | str) -> "Memory":
        """Return this memory on a device."""
        return Memory([states.to(device) for states in self.layers], self.padding.to(device))


def remember(memory: Memory | None, new: Memory, length: int) -> Memory:
    """Return a memory of the last `length` tokens of `memory` followed by `new`."""
    layers, padding = new
    if memory is not None and (padding.size(1) < length or may_have(padding)):
        layers = [torch.cat(pair, dim=1) for pair in zip(memory.layers, layers, strict=True)]
        padding = torch.cat([memory.padding, padding], dim=1)
    if not may_have(padding):
        return Memory([states[:, -length:].contiguous() for states in layers], padding[:, -length:])
    kept = length
    if padding.is_cpu:
        kept = min(length, max(1, int((~padding).sum(dim=1).max())))
    # Sorting puts each row's padding first, and leaves its tokens in order.
    rows = torch.arange(len(padding), device=padding.device)[:, None]
    columns = (~padding).to(torch.uint8).argsort(dim=1, stable=True)[:, -kept:]
    return Memory([states[rows, columns] for states in layers], padding[rows, columns])


class StreamMemories:
    """A memory for each stream of segments, given only to the segment that directly follows it.

    A batch that is skipped or replayed then starts afresh, and never reads a memory of the wrong text.
    """

    def __init__(self) -> None:
        self._latest: dict[str, tuple[int, Memory | None]] = {}
        self.restored: dict[str, Any] = {}  # the `state` of every device, from a checkpoint

    def before(self, stream: str, segment: int, rows: Tensor) -> Memory | None:
        """Return the memory for a `segment` of a `stream`, if it is of the segment before and has as many `rows`."""
        if stream not in self._latest and stream in self.restored:
            saved_segment, *saved = self.restored[stream]
            self.keep(stream, saved_segment, Memory(*saved).to(rows.device))
        last_segment, memory = self._latest.get(stream, (-1, None))
        if memory is None or segment != last_segment + 1 or len(memory.padding) != len(rows):
            return None
        return memory

    def keep(self, stream: str, segment: int, memory: Memory | None) -> None:
        """Store the memory after a `segment` of a `stream`."""
        self._latest[stream] = (segment, memory)

    def state(self) -> dict[str, Any]:
        """Return this device's memories, as plain objects that a checkpoint can hold."""
        return {stream: (segment, *memory.to("cpu")) for stream, (segment, memory) in self._latest.items() if memory}
