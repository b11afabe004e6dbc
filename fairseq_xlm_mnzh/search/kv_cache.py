"""The keys and values that a search has cached, laid out for many tiny products."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional

LEAST_KEYS = 16  # a softmax over fewer than one vector's worth is several times slower


class KeyValueCache:
    """The keys and values of one attention in every layer, for n sentences.

    Keys lie transposed, which makes their products four times faster. All layers share one tensor, so that dropping
    finished sentences is one indexed copy.
    """

    def __init__(self, first: Sequence[Tensor], capacity: int = 0) -> None:
        """Start from a tensor [n, keys, 2, H, D / H] for each layer, with room for `capacity` more keys."""
        sentences, count, _, heads, size = first[0].shape
        room = max(count + capacity, LEAST_KEYS)
        self._keys = first[0].new_empty(len(first), sentences, heads, size, room)
        self._values = first[0].new_empty(len(first), sentences, heads, room, size)
        self._keys[..., count:LEAST_KEYS] = 0
        self._values[..., count:LEAST_KEYS, :] = 0
        self._count = count
        if count:
            for layer, own in enumerate(first):
                self.write_latest(layer, own)

    def extend(self, count: int) -> None:
        """Make room in every layer for `count` more keys, which `write_latest` then fills."""
        self._count += count
        if self._count > self._keys.size(4):
            self._keys = functional.pad(self._keys, (0, self._count))
            self._values = functional.pad(self._values, (0, 0, 0, self._count))

    def write_latest(self, layer: int, new: Tensor) -> None:
        """Write a layer's newest keys and values, [n, keys, 2, H, D / H]."""
        latest = slice(self._count - new.size(1), self._count)
        self._keys[layer, ..., latest] = new[:, :, 0].permute(0, 2, 3, 1)
        self._values[layer, :, :, latest] = new[:, :, 1].transpose(1, 2)

    def keep(self, sentences: int, places: Tensor, origins: Tensor) -> None:
        """Keep the first `sentences`, after moving those at `origins` into the `places` of finished ones."""
        if len(places):
            for used in (self._keys[..., : self._count], self._values[..., : self._count, :]):
                used[:, places] = used[:, origins]
        self._keys, self._values = self._keys[:, :sentences], self._values[:, :sentences]

    def attend(self, layer: int, queries: Tensor, bias: Tensor) -> Tensor:
        """Return [n × K, D], from `queries` [n, K, H, D / H] and a `bias` [n × H, K or 1, keys] that is `widened`."""
        sentences, beam, heads, size = queries.shape
        keys = self._keys[layer, ..., : bias.size(2)].flatten(0, 1)
        values = self._values[layer, :, :, : bias.size(2)].flatten(0, 1)
        scores = torch.baddbmm(bias, queries.transpose(1, 2).flatten(0, 1), keys, alpha=size**-0.5)
        mixed = torch.bmm(scores.softmax(dim=2), values)
        return mixed.view(sentences, heads, beam, size).transpose(1, 2).reshape(sentences * beam, -1)


def widened(bias: Tensor) -> Tensor:
    """Pad a bias to at least `LEAST_KEYS` keys, and hide the added ones."""
    missing = LEAST_KEYS - bias.size(-1)
    return functional.pad(bias, (0, missing), value=-torch.inf) if missing > 0 else bias
