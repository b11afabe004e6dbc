"""The two searches of `Translator`: beam search for a translation, and forced decoding of a given one."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..modules.encoder_decoder import NO_MEMORY, EncoderDecoder
from ..modules.kernels.operations import log_softmax_over, multiply
from ..modules.stack import Stack
from ..modules.tensors import padded, to_device
from ..search.beams import Hypothesis, SearchOptions
from ..search.fast import FastSearch
from ..search.slot_rule import LATE_SLOT_PENALTY
from ..text.tokenising.subwords import EOS, FIRST_SLOT, FIRST_TEXT_ID, PAD
from .engine import SearchBatch

BATCH_SENTENCES, BATCH_TOKENS = 64, 3000
_WIDEST_FULL_BEAM = 5  # a wider beam gets fewer sentences in a batch
_GPU_BATCH_FACTOR = 4  # a step on a GPU takes about as long for many sentences as for few
_DOCUMENT_SENTENCES = 256
_LOGIT_ROWS = 256  # the tokens whose logits are held at once


@dataclass
class BeamSearch:
    """Our own beam search as the path's search stage. `options` has those of each (source, target) direction.

    With `is_sparing`, a CPU's batches are half as large, which leaves room in memory for a public encoder.
    """

    search: FastSearch
    options: Mapping[tuple[str, str], SearchOptions]
    device: torch.device
    document_sentences: int = _DOCUMENT_SENTENCES
    is_sparing: bool = False

    def batches(self, lengths: Mapping[int, int]) -> Iterator[list[int]]:
        """Group sentences of about the same length."""
        beam = max(options.beam for options in self.options.values())
        return _batches_by_length(lengths, self.device, beam, 0.5 if self.is_sparing else 1)

    def __call__(self, batch: SearchBatch) -> list[list[Hypothesis]]:
        options = self.options[batch.direction.source, batch.direction.target]
        return self.search(batch.sources, batch.languages, batch.allowed, options, batch.memories)


class ScoredTarget(NamedTuple):
    """A given translation, with the log-probability of each of its tokens."""

    tokens: np.ndarray  # ends with EOS
    log_probs: np.ndarray


@dataclass
class ForcedDecoding:
    """The search stage that scores given translations, teacher-forced, as the beam search would have scored them.

    `targets` holds the tokens of each sentence's translation, by its place. They end with the end symbol.
    """

    networks: Sequence[EncoderDecoder]
    targets: Mapping[int, np.ndarray]
    document_sentences: int = _DOCUMENT_SENTENCES

    def batches(self, lengths: Mapping[int, int]) -> Iterator[list[int]]:
        """Group pairs whose longer sides have about the same length."""
        longer = {place: max(length, len(self.targets[place])) for place, length in lengths.items()}
        return _batches_by_length(longer, self.networks[0].device, beam=1)

    @torch.inference_mode()
    def __call__(self, batch: SearchBatch) -> list[list[ScoredTarget]]:
        targets = [self.targets[place] for place in batch.places]
        tokens = np.concatenate(targets)
        each = torch.stack([self._log_probs(network, batch, targets) for network in self.networks])
        of_tokens, of_ending = (each.logsumexp(dim=0) - math.log(len(each))).cpu().numpy()
        # The search may write a slot wherever the model would sooner have ended without it.
        is_slot = (tokens >= FIRST_SLOT) & (tokens < FIRST_TEXT_ID)
        log_probs = np.where(is_slot, np.maximum(of_tokens, of_ending - LATE_SLOT_PENALTY), of_tokens)
        by_row = np.split(log_probs, np.cumsum([len(target) for target in targets])[:-1])
        return [[ScoredTarget(target, own)] for target, own in zip(targets, by_row, strict=True)]

    @staticmethod
    def _log_probs(network: EncoderDecoder, batch: SearchBatch, targets: list[np.ndarray]) -> Tensor:
        """Return [2, tokens]: the log-probability of each target token, and that of the end symbol in its place."""
        device = batch.sources.device
        decoder_input = padded([np.roll(target, 1) for target in targets])  # the end symbol opens it
        states, _ = network.read(
            batch.sources,
            to_device(decoder_input, device),
            batch.languages,
            memory=batch.memories.get(network.encoder, NO_MEMORY),
            wanted=decoder_input != PAD,
        )
        tokens = to_device(np.concatenate(targets), device)
        return _output_log_probs(network.decoder, states, tokens, batch.allowed)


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
    for block in states.split(_LOGIT_ROWS if states.is_cpu else _GPU_BATCH_FACTOR * _LOGIT_ROWS):
        logits = multiply(block, table, bias).float()
        first = logits[:, 0].clone()
        totals.append(first - log_softmax_over(logits)[:, 0])  # which is logsumexp, at a third of its cost
    total = torch.cat(totals)
    if allowed is not None:
        total = torch.where(to_device(allowed, states.device)[tokens], total, torch.logaddexp(total, given))
    return torch.stack([given, ending]) - total


def _batches_by_length(
    lengths: Mapping[int, int], device: torch.device, beam: int, cpu_factor: float = 1
) -> Iterator[list[int]]:
    factor = cpu_factor if device.type == "cpu" else _GPU_BATCH_FACTOR
    longest_first = sorted(lengths, key=lambda place: -lengths[place])
    start = 0
    while start < len(longest_first):
        sentences = int(factor * min(BATCH_SENTENCES, BATCH_TOKENS // lengths[longest_first[start]]))
        size = max(1, sentences * _WIDEST_FULL_BEAM // max(_WIDEST_FULL_BEAM, beam))
        yield longest_first[start : start + size]
        start += size
