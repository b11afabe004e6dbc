"""The rule for slots in a search: a translation holds each slot of its source exactly once, and no other."""

import math

import torch
from torch import Tensor

from ..text.tokenising.subwords import EOS, FIRST_SLOT, FIRST_TEXT_ID

_SLOTS = slice(FIRST_SLOT, FIRST_TEXT_ID)
# What it costs a hypothesis, in nats, to write a slot where the model would sooner have ended without it.
LATE_SLOT_PENALTY = 5.0


def slots_in(tokens: Tensor) -> Tensor:
    """Return a mask [..., slots] of the slots that each row of `tokens` [..., T] holds."""
    return (tokens[..., None] == torch.arange(FIRST_SLOT, FIRST_TEXT_ID, device=tokens.device)).any(dim=-2)


def keep_to_slots(log_probs: Tensor, missing: Tensor | None) -> None:
    """Apply the rule to `log_probs` [sentences, beam, vocabulary], in place.

    `missing` [sentences, beam, slots] marks the slots that each hypothesis has yet to write. None bars every slot.
    """
    if missing is None:
        log_probs[..., _SLOTS] = -math.inf
        return
    missing = missing & log_probs[..., _SLOTS].isfinite()  # at the length limit, only the end is left
    late = log_probs[..., EOS, None] - LATE_SLOT_PENALTY
    log_probs[..., _SLOTS] = torch.maximum(log_probs[..., _SLOTS], late).masked_fill_(~missing, -math.inf)
    log_probs[..., EOS].masked_fill_(missing.any(dim=2), -math.inf)
