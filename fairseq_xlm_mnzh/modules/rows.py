"""Turning sentences of token ids into the rows of a batch."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from ..text.tokenising.subwords import EOS, PAD


def shortened(sentence: np.ndarray, most: int) -> np.ndarray:
    """Cut a sentence to at most `most` tokens, keeping an end symbol."""
    return sentence if len(sentence) <= most else np.append(sentence[: most - 1], EOS)


def joined_within(sentences: Sequence[np.ndarray], most: int) -> np.ndarray:
    """Join one sentence or two into a row of at most `most` tokens. The longer one is cut first."""
    limit = most if len(sentences) == 1 else max(most // 2, most - min(map(len, sentences)))
    return np.concatenate([shortened(sentence, limit) for sentence in sentences])


def padded(rows: Sequence[np.ndarray], filler: int = PAD) -> Tensor:
    """Return the rows as a tensor [B, longest], filled on the right."""
    table = np.full((len(rows), max(map(len, rows))), filler, dtype=np.int64)
    for index, row in enumerate(rows):
        table[index, : len(row)] = row
    return torch.from_numpy(table)
