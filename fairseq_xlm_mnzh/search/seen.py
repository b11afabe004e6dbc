"""Keys and values, laid out for many tiny products."""

import torch
from torch import Tensor
from torch.nn import functional

LEAST_KEYS = 16  # a softmax over fewer than one vector's worth is several times slower


class Seen:
    """One attention's, for n sentences. Keys lie transposed, which makes their products four times faster."""

    def __init__(self, first: Tensor, capacity: int = 0) -> None:
        """`first` is [n, keys, 2, H, D / H], as is whatever is added."""
        sentences, count, _, heads, size = first.shape
        self._keys = first.new_empty(sentences, heads, size, max(count + capacity, LEAST_KEYS))
        self._values = first.new_empty(sentences, heads, self._keys.size(3), size)
        self._keys[..., count:LEAST_KEYS] = self._values[:, :, count:LEAST_KEYS] = 0
        self._count = 0
        self.add(first)

    def add(self, new: Tensor) -> None:
        start, self._count = self._count, self._count + new.size(1)
        if self._count > self._keys.size(3):
            self._keys = functional.pad(self._keys, (0, self._count))
            self._values = functional.pad(self._values, (0, 0, 0, self._count))
        self._keys[..., start : self._count] = new[:, :, 0].permute(0, 2, 3, 1)
        self._values[:, :, start : self._count] = new[:, :, 1].transpose(1, 2)

    def keep(self, moves: list[tuple[int, int]], sentences: int) -> None:
        keys, values = self._keys[..., : self._count], self._values[:, :, : self._count]
        for place, origin in moves:
            keys[place], values[place] = keys[origin], values[origin]
        self._keys, self._values = self._keys[:sentences], self._values[:sentences]

    def attend(self, queries: Tensor, bias: Tensor) -> Tensor:
        """[n × K, D], from `queries` [n, K, H, D / H] and a `bias` [n × H, K or 1, keys] that is `widened`."""
        sentences, beam, heads, size = queries.shape
        keys, values = self._keys[..., : bias.size(2)].flatten(0, 1), self._values[:, :, : bias.size(2)].flatten(0, 1)
        scores = torch.baddbmm(bias, queries.transpose(1, 2).flatten(0, 1), keys, alpha=size**-0.5)
        mixed = torch.bmm(scores.softmax(dim=2), values)
        return mixed.view(sentences, heads, beam, size).transpose(1, 2).reshape(sentences * beam, -1)


def widened(bias: Tensor) -> Tensor:
    return (
        bias if bias.size(-1) >= LEAST_KEYS else functional.pad(bias, (0, LEAST_KEYS - bias.size(-1)), value=-torch.inf)
    )
