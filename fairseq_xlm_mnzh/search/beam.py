"""fairseq's beam search, with a length limit for each sentence, and with each slot written exactly once."""

import math
from typing import Any

import torch
from fairseq.data import Dictionary
from fairseq.search import BeamSearch
from torch import Tensor

from ..text.subwords import FIRST_SLOT, FIRST_TEXT_ID

_SLOTS = slice(FIRST_SLOT, FIRST_TEXT_ID)
# What it costs a hypothesis, in nats, to write a slot where the model would sooner have ended without it.
LATE_SLOT_PENALTY = 5.0


def slots_in(tokens: Tensor) -> Tensor:
    """[rows, slots]: which slots each row of `tokens` holds."""
    return (tokens[:, :, None] == torch.arange(FIRST_SLOT, FIRST_TEXT_ID, device=tokens.device)).any(dim=1)


class SentenceLimitedBeamSearch(BeamSearch):
    """fairseq takes its limit from the batch's longest source, so a translation depends on its neighbours."""

    needs_src_lengths = True

    def __init__(self, dictionary: Dictionary, max_len_a: float, max_len_b: int, min_len: int) -> None:
        super().__init__(dictionary)
        self.max_len_a, self.max_len_b, self.min_len = max_len_a, max_len_b, min_len
        self.source_slots = torch.empty(0)  # `slots_in` the batch's sources: set it before each batch

    def step(self, step: int, lprobs: Tensor, scores: Tensor, tokens: Tensor, sentences: Tensor) -> Any:
        """`lprobs` is [unfinished sentences, beam, vocabulary], and `sentences` holds their places in the batch."""
        if step >= max(self.max_len_b, self.min_len):
            must_end = step >= (self.max_len_a * self.src_lengths + self.max_len_b).long()
            goes_on = torch.arange(self.vocab_size, device=lprobs.device) != self.eos
            lprobs = lprobs.masked_fill(must_end[:, None, None] & goes_on, -math.inf)
        missing = self.source_slots[sentences][:, None] & ~slots_in(tokens).unflatten(0, lprobs.shape[:2])
        missing &= lprobs[..., _SLOTS].isfinite()  # at the limit, only the end is left
        late = lprobs[..., self.eos, None] - LATE_SLOT_PENALTY
        lprobs[..., _SLOTS] = torch.maximum(lprobs[..., _SLOTS], late).masked_fill_(~missing, -math.inf)
        lprobs[..., self.eos].masked_fill_(missing.any(dim=2), -math.inf)
        return super().step(step, lprobs, scores)
