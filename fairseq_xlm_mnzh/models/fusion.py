"""Shallow fusion: a causal LM that fairseq's search consults at each step."""

from typing import Any

from torch import Tensor, nn

from ..modules.stack import Stack


class TargetLanguageModel(nn.Module):
    """A causal LM in one language. fairseq's search gives it nothing but the tokens so far."""

    def __init__(self, stack: Stack, language: int) -> None:
        super().__init__()
        self.stack, self.language = stack, language

    def forward(self, tokens: Tensor) -> Tensor:
        """Return the logits of the next subword, [B, 1, vocabulary]."""
        states = self.stack(tokens, tokens.new_full((1, 1), self.language)).states
        return self.stack.logits(states[:, -1:])

    def get_normalized_probs(self, logits: Tensor, log_probs: bool, sample: Any = None) -> Tensor:
        return logits.float().log_softmax(dim=-1) if log_probs else logits.float().softmax(dim=-1)
