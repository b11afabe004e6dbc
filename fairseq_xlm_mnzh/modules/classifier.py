"""The output layer of a sentence classifier."""

import torch
from torch import Tensor, nn

from ..text.tokenising.subwords import BOS, EOS, PAD
from .kernels.operations import Dropout, linear
from .stack import Stack


class ClassifierHead(nn.Module):
    """Pools an encoder's states into one vector, and scores each label.

    `pooling` is "first", for the state of an opening symbol as in XLM, or "mean".
    """

    def __init__(self, width: int, labels: int, pooling: str, dropout: float) -> None:
        super().__init__()
        self.pooling = pooling
        self.dropout = Dropout(dropout)
        self.output = linear(width, labels, gain=0.1)

    def forward(self, encoder: Stack, tokens: Tensor, language: int) -> Tensor:
        """Return the logits [B, labels]. Each row first gets the symbol that preceded sentences in pretraining."""
        tokens = nn.functional.pad(tokens, (1, 0), value=BOS if encoder.shape.imported else EOS)
        states = encoder(tokens, tokens.new_full((1, 1), language), has_bos=True).states  # zero at padding
        if self.pooling == "first":
            pooled = states[:, 0]
        else:
            pooled = states.sum(dim=1) / torch.count_nonzero(tokens != PAD, dim=1)[:, None]
        return self.output(self.dropout(pooled))
