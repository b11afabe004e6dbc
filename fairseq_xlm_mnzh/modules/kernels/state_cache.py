"""A cache of the states of frozen layers, which give a sentence the same states in every epoch."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ...text.tokenising.subwords import PAD

MOST_BYTES = 2 << 30


class StateCache:
    """A cache in main memory of each sentence's states. It keeps the first sentences that fill `MOST_BYTES`."""

    def __init__(self) -> None:
        self._states: dict[tuple[int, bytes], Tensor] = {}
        self._bytes = 0

    def __call__(self, tokens: Tensor, language: int, compute: Callable[[Tensor], Tensor]) -> Tensor:
        """Return the states [B, T, D] of `tokens`. `compute` gives those of the rows that are not cached."""
        rows = [row[row != PAD] for row in tokens.cpu().numpy()]
        keys = [(language, row.tobytes()) for row in rows]
        found = {index: self._states[key].to(tokens.device) for index, key in enumerate(keys) if key in self._states}
        missing = [index for index in range(len(keys)) if index not in found]
        computed: Tensor | list[Tensor] = compute(tokens[missing]) if missing else []
        for index, states in zip(missing, computed, strict=True):
            found[index] = states[: len(rows[index])]
            if self._bytes < MOST_BYTES:
                self._states[keys[index]] = found[index].to("cpu", copy=True)
                self._bytes += found[index].nbytes
        whole = pad_sequence([found[index] for index in range(len(keys))], batch_first=True)
        return torch.nn.functional.pad(whole, (0, 0, 0, tokens.size(1) - whole.size(1)))
