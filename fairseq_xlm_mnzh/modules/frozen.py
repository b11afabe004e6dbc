"""A frozen layer gives a sentence the same states in every epoch, so they are computed once."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..text.tokenising.subwords import PAD

MOST_BYTES = 2 << 30


class FrozenStates:
    """Keeps the first sentences that it sees, in the computer's main memory, until they fill `MOST_BYTES`."""

    def __init__(self) -> None:
        self._states: dict[tuple[int, bytes], Tensor] = {}
        self._bytes = 0

    def __call__(self, tokens: Tensor, language: int, compute: Callable[[Tensor], Tensor]) -> Tensor:
        """[B, T, D]. `compute` gives the states of some rows of `tokens`."""
        rows = [row[row != PAD] for row in tokens.cpu().numpy()]
        keys = [(language, row.tobytes()) for row in rows]
        found = {place: self._states[key].to(tokens.device) for place, key in enumerate(keys) if key in self._states}
        missing = [place for place in range(len(keys)) if place not in found]
        for place, states in zip(missing, compute(tokens[missing]) if missing else (), strict=True):
            found[place] = states[: len(rows[place])]
            if self._bytes < MOST_BYTES:
                self._states[keys[place]] = found[place].to("cpu", copy=True)
                self._bytes += found[place].nbytes
        whole = pad_sequence([found[place] for place in range(len(keys))], batch_first=True)
        return torch.nn.functional.pad(whole, (0, 0, 0, tokens.size(1) - whole.size(1)))
