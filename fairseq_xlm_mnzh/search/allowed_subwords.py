"""Restricts the softmax of a search to the target language's subwords. It applies before any step processor."""

import numpy as np
import regex
import torch

from ..storage.text_files import TextFiles
from ..text.tokenising.subwords import BYTE_PIECES, CONNECTOR_MARK, EOS, FIRST_SLOT, FIRST_TEXT_ID, SPACE_MARK

# A piece this much rarer in one language than in another got there by a stray line of the other.
STRAY_RATIO = 0.01

_NEUTRAL = regex.compile(rf"[[\p{{Latin}}\p{{Common}}]--{CONNECTOR_MARK}]+", regex.VERSION1)
_ALPHANUMERIC = regex.compile(rf"{SPACE_MARK}?[\p{{Latin}}0-9]?")


def allowed_by_language(text: TextFiles) -> torch.Tensor:
    """Return the mask [languages, vocabulary] of the subwords that a translation into each language may use."""
    subwords = text.pipeline.subwords
    return torch.from_numpy(allowed_subwords(subwords.pieces[: subwords.own_count], text.counts()))


def allowed_subwords(pieces: list[str], counts: np.ndarray) -> np.ndarray:
    """Return a mask [languages, vocabulary], from how often each language's training text uses each piece.

    Digits, Latin letters and bytes are always allowed, so that names and numbers can be copied.
    """
    counts = counts[:, : len(pieces)]
    rates = counts / counts.sum(axis=1, keepdims=True)
    neutral = np.array([bool(_NEUTRAL.fullmatch(piece)) for piece in pieces])
    allowed = (counts > 0) & (neutral | (rates >= STRAY_RATIO * rates.max(axis=0)))
    allowed |= np.array([bool(_ALPHANUMERIC.fullmatch(piece)) for piece in pieces])
    allowed[:, EOS] = True
    allowed[:, FIRST_SLOT:FIRST_TEXT_ID] = True  # the search keeps each sentence to its own
    byte_columns = allowed[:, FIRST_TEXT_ID : FIRST_TEXT_ID + len(BYTE_PIECES)]
    byte_columns[:, ord(" ") :] = True
    byte_columns[:, : ord(" ")] = False  # a line break or tab in the output would shift lines or columns
    return allowed
