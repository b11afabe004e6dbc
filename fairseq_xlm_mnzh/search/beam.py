"""fairseq's beam search, with a length limit for each sentence."""

import math
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch
from torch import Tensor


class SentenceLimitedBeamSearch(BeamSearch):
    """fairseq takes its limit from the batch's longest source, so a translation depends on its neighbours."""

    needs_src_lengths = True

    def __init__(self, dictionary: Dictionary, max_len_a: float, max_len_b: int, min_len: int) -> None:
        super().__init__(dictionary)
        self.max_len_a, self.max_len_b, self.min_len = max_len_a, max_len_b, min_len

    def step(self, step: int, lprobs: Tensor, *args: Any, **kwargs: Any) -> tuple[Tensor, Tensor, Tensor]:
        if step >= max(self.max_len_b, self.min_len):
            must_end = step >= (self.max_len_a * self.src_lengths + self.max_len_b).long()
            goes_on = torch.arange(self.vocab_size, device=lprobs.device) != self.eos
            lprobs = lprobs.masked_fill(must_end[:, None, None] & goes_on, -math.inf)
        return super().step(step, lprobs, *args, **kwargs)
