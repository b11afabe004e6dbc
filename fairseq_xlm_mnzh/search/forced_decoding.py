"""Scores given translations, teacher-forced, as the beam search would have scored them."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..modules.encoder_decoder import NO_MEMORY, EncoderDecoder
from ..modules.kernels.operations import log_softmax_over, multiply
from ..modules.stack import Stack
from ..modules.tensors import padded, to_device
from ..text.tokenising.subwords import EOS, FIRST_SLOT, FIRST_TEXT_ID, PAD
from .document_order import Memories
from .step_processors import LATE_SLOT_PENALTY

_LOGIT_ROWS, _GPU_LOGIT_ROWS = 256, 1024  # the tokens whose logits are held at once


class ForcedHypothesis(NamedTuple):
    """A given translation, with the log-probability of each of its tokens."""

    tokens: np.ndarray  # ends with EOS
    log_probs: np.ndarray


@torch.inference_mode()
def force_decode(
    networks: Sequence[EncoderDecoder],
    sources: Tensor,
    targets: Sequence[np.ndarray],
    languages: tuple[int, int],
    allowed: Tensor | None,
    memories: Memories,
) -> list[ForcedHypothesis]:
    """Score the `targets`, which end with the end symbol. The other arguments are those of `FastSearch`."""
    tokens = np.concatenate(targets)
    decoder_input = padded([np.roll(target, 1) for target in targets])  # The end symbol opens it.
    each = []
    for network in networks:
        states, _ = network.forward(
            sources,
            to_device(decoder_input, sources.device),
            languages,
            memory=memories.get(network.encoder, NO_MEMORY),
            wanted=decoder_input != PAD,
        )
        each.append(_output_log_probs(network.decoder, states, to_device(tokens, sources.device), allowed))
    of_tokens, of_ending = (torch.stack(each).logsumexp(dim=0) - math.log(len(each))).cpu().numpy()
    # The search may write a slot wherever the model would sooner have ended without it.
    is_slot = (tokens >= FIRST_SLOT) & (tokens < FIRST_TEXT_ID)
    log_probs = np.where(is_slot, np.maximum(of_tokens, of_ending - LATE_SLOT_PENALTY), of_tokens)
    return list(map(ForcedHypothesis, targets, np.split(log_probs, np.cumsum(list(map(len, targets)))[:-1])))


def _output_log_probs(decoder: Stack, states: Tensor, tokens: Tensor, allowed: Tensor | None) -> Tensor:
    """Return [2, N]: the log-probabilities of the `tokens` and of the end symbol, among the `allowed` subwords.

    A subword that the search may not use stays possible where it is given, so that scores are finite.
    """
    assert decoder.output_bias is not None
    states, table, bias = decoder.output_hidden(states), decoder.embeddings.tokens.weight.data, decoder.output_bias.data
    given = (states * table[tokens]).sum(dim=1, dtype=torch.float32) + bias[tokens]
    ending = (states * table[EOS]).sum(dim=1, dtype=torch.float32) + bias[EOS]
    if allowed is not None:
        rows = to_device(allowed.nonzero()[:, 0], states.device)
        table, bias = table[rows], bias[rows]
    totals = []
    for block in states.split(_LOGIT_ROWS if states.is_cpu else _GPU_LOGIT_ROWS):
        logits = multiply(block, table, bias).float()
        first = logits[:, 0].clone()
        totals.append(first - log_softmax_over(logits)[:, 0])  # which is logsumexp, at a third of its cost
    total = torch.cat(totals)
    if allowed is not None:
        total = torch.where(to_device(allowed, states.device)[tokens], total, torch.logaddexp(total, given))
    return torch.stack([given, ending]) - total
