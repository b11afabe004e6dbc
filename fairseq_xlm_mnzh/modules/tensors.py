"""Pads sentences into batches, and moves batches to a device.

A GPU works through a queue. Asking it for a value makes the host wait until that queue is empty, and each small
kernel costs the host more time than the GPU. So on a GPU the code reads no values, and prefers few large operations.
"""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from ..errors import UserError
from ..text.tokenising.subwords import EOS, PAD

Key = TypeVar("Key")


def shortened(sentence: np.ndarray, most: int) -> np.ndarray:
    """Cut a sentence to at most `most` tokens, keeping an end symbol."""
    return sentence if len(sentence) <= most else np.append(sentence[: most - 1], EOS)


def joined_within(sentences: Sequence[np.ndarray], most: int) -> np.ndarray:
    """Join one sentence or two into a row of at most `most` tokens. The longer one is cut first."""
    limit = most if len(sentences) == 1 else max(most // 2, most - min(map(len, sentences)))
    return np.concatenate([shortened(sentence, limit) for sentence in sentences])


def batches_by_length(lengths: Mapping[Key, int], size_for: Callable[[int], int]) -> list[list[Key]]:
    """Group keys into batches of similar length, longest first. `size_for` gives a batch's size from its longest."""
    longest_first = sorted(lengths, key=lambda key: -lengths[key])
    batches, start = [], 0
    while start < len(longest_first):
        size = max(1, size_for(lengths[longest_first[start]]))
        batches.append(longest_first[start : start + size])
        start += size
    return batches


def padded(rows: Sequence[np.ndarray], filler: int = PAD) -> Tensor:
    """Return the rows as a tensor [B, longest], filled on the right."""
    table = np.full((len(rows), max(map(len, rows))), filler, dtype=np.int64)
    for index, row in enumerate(rows):
        table[index, : len(row)] = row
    return torch.from_numpy(table)


def trimmed(tokens: Tensor) -> Tensor:
    """Return a batch of tokens without the columns that are all padding."""
    return tokens[:, : int((tokens != PAD).sum(dim=1).max())]


def usable_device(name: str) -> torch.device:
    """Return the device of this name, once it has shown that it can hold a number and give it back."""
    # Other devices lack operations that we use, such as the 64-bit numbers of the search on Apple's mps.
    if str(name).partition(":")[0] in ("cpu", "cuda"):
        with suppress(RuntimeError, AssertionError, ImportError):  # which one depends on torch's build
            probe = torch.zeros(1, device=name)
            probe.item()
            return probe.device
    raise UserError(f"mnzh cannot use the device '{name}' here. Give cpu, or cuda or cuda:N for one of NVIDIA's GPUs.")


def to_device(values: np.ndarray | Tensor, device: torch.device) -> Tensor:
    """Put the host's values on a device, without waiting for the work in its queue."""
    return torch.as_tensor(values).to(device, non_blocking=device.type != "cpu")


def may_have(mask: Tensor) -> bool:
    """Tell whether a mask may hold a true value. A GPU is not asked, so there the answer is always yes."""
    return not mask.is_cpu or bool(mask.any())
