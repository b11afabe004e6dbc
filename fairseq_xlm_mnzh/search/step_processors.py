"""The rules of a search: when a sentence may and must end, that it has its source's slots, and that it does not loop.

A step processor changes the log-probabilities [sentences, beam, vocabulary] of one step in place, before the search
chooses among them. Our search and fairseq's both run the list that `step_processors` returns.
"""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..modules.tensors import to_device
from ..text.tokenising.subwords import BYTE_PIECES, EOS, FIRST_SLOT, FIRST_TEXT_ID, PAD

# A translation has at most A × its source's subwords + B. One Chinese subword can need several Mongolian ones.
MAX_LEN_A, MAX_LEN_B = 4.0, 24
# What it costs a hypothesis, in nats, to write a slot where the model would sooner have ended without it.
LATE_SLOT_PENALTY = 5.0

_SLOTS = slice(FIRST_SLOT, FIRST_TEXT_ID)
_LONG_RUN, _PHRASE = 4, 6  # subwords
_MOST_COPIES = 2  # of a phrase, anywhere in a translation
_LONGEST_PERIOD = 16  # of the runs that are sought in a source
_FIRST_WHOLE_PIECE = FIRST_TEXT_ID + len(BYTE_PIECES)


class LengthLimits(NamedTuple):
    """fairseq's limits on a translation's length, and the most that the decoder can write."""

    min_len: int
    max_len_a: float
    max_len_b: int
    longest: int


class Step(NamedTuple):
    """What a search tells its processors about the n sentences that are unfinished, each with K hypotheses."""

    sentences: np.ndarray  # [n]: the index of each in the batch
    tokens: np.ndarray  # [n, K, T]: what each hypothesis has written, from the opening symbol on
    ending_penalties: list[Tensor]  # [n, K], from each model that has an aligned encoder
    columns: np.ndarray | None = None  # of each token among the log-probabilities, if that is not its id


StepProcessor = Callable[[Tensor, Step], None]


def step_processors(sources: Tensor, limits: LengthLimits, are_subwords: bool = True) -> list[StepProcessor]:
    """Return the processors for a batch of `sources` [n, S], in the order in which they must run.

    Unless the sources `are_subwords`, their repeats say nothing of the text.
    """
    sources = sources.cpu()
    # Each sentence's limit depends on it alone, whereas fairseq takes one from the batch's longest source.
    lengths = ((sources != PAD) & (sources != EOS)).sum(dim=1)
    last_steps = (limits.max_len_a * lengths + limits.max_len_b).long().clamp(min=limits.min_len, max=limits.longest)
    extra = extra_copies(sources.numpy()) if are_subwords else np.zeros(len(sources), dtype=np.int64)
    return [
        penalize_early_ending,
        partial(limit_length, min(limits.min_len, limits.longest), last_steps.numpy()),
        partial(require_slots, _slots_in(sources.numpy())),
        partial(block_loops, extra),
    ]


def penalize_early_ending(log_probs: Tensor, step: Step) -> None:
    """Make the end symbol less likely while source words are untranslated, as aligned/coverage.py counts them."""
    if step.ending_penalties:
        log_probs[:, :, EOS] -= torch.stack(step.ending_penalties).mean(dim=0)


def limit_length(least: int, last_steps: np.ndarray, log_probs: Tensor, step: Step) -> None:
    """Forbid the end symbol before the `least` length, and leave a sentence no other choice at its last step."""
    written = step.tokens.shape[2] - 1
    if written < least:
        log_probs[:, :, EOS] = -math.inf
    ending = np.flatnonzero(last_steps[step.sentences] <= written)
    if len(ending):
        rows = to_device(ending, log_probs.device)
        for others in (log_probs[:, :, :EOS], log_probs[:, :, EOS + 1 :]):
            others.index_fill_(0, rows, -math.inf)


def require_slots(source_slots: np.ndarray, log_probs: Tensor, step: Step) -> None:
    """Let a translation write each slot of its source once and no other, and forbid it to end without them."""
    wanted = source_slots[step.sentences]
    with_slots = np.flatnonzero(wanted.any(axis=1))
    if not len(with_slots):
        log_probs[:, :, _SLOTS] = -math.inf
        return
    # Few sentences have slots, so the work is done on a copy of their rows.
    rows, symbols = to_device(with_slots, log_probs.device), log_probs[:, :, :FIRST_TEXT_ID]
    own = symbols.index_select(0, rows)
    log_probs[:, :, _SLOTS] = -math.inf
    missing = to_device(wanted[with_slots, None] & ~_slots_in(step.tokens[with_slots]), own.device)
    missing = missing & own[:, :, _SLOTS].isfinite()  # At the length limit, only the end is left.
    late = own[:, :, EOS, None] - LATE_SLOT_PENALTY
    own[:, :, _SLOTS] = torch.maximum(own[:, :, _SLOTS], late).masked_fill_(~missing, -math.inf)
    own[:, :, EOS].masked_fill_(missing.any(dim=2), -math.inf)
    symbols.index_copy_(0, rows, own)


def _slots_in(tokens: np.ndarray) -> np.ndarray:
    """Return a mask [..., slots] of the slots that each row of `tokens` [..., T] holds."""
    return (tokens[..., None] == np.arange(FIRST_SLOT, FIRST_TEXT_ID)).any(axis=-2)


def block_loops(extra: np.ndarray, log_probs: Tensor, step: Step) -> None:
    """Let a translation repeat itself no more than its source does. `extra` has each sentence's `extra_copies`.

    Ordinary text doubles words and names a thing twice, so this forbids only what is beyond that: a third copy of a
    short run or a second copy of a long one straight after itself, and a phrase that is written a third time anywhere.
    """
    _, beam, length = step.tokens.shape
    rows, barred = looping_tokens(step.tokens.reshape(-1, length), extra[step.sentences].repeat(beam))
    if len(rows):
        entries = np.stack([rows // beam, rows % beam, barred if step.columns is None else step.columns[barred]])
        log_probs[tuple(to_device(entries, log_probs.device))] = -math.inf


def extra_copies(sources: np.ndarray) -> np.ndarray:
    """Return how many more copies of a run each sentence's translation may have, as its source [n, S] has them too."""
    extra = np.zeros(len(sources), dtype=np.int64)
    for index, row in enumerate(sources.tolist()):
        tokens = [token for token in row if token != PAD]
        if len(set(tokens)) == len(tokens):
            continue
        runs = Counter(zip(tokens, tokens[1:], tokens[2:], strict=False))
        in_a_row = [_copies_in_a_row(tokens, period) - 1 for period in range(1, min(len(tokens), _LONGEST_PERIOD))]
        in_a_row[0] -= 1  # one subword twice is mostly a double letter
        extra[index] = max(max(runs.values(), default=0) - _MOST_COPIES, *in_a_row, 0)
    return extra


def _copies_in_a_row(tokens: list[int], period: int) -> int:
    longest = matched = 0
    for token, earlier in zip(tokens[period:], tokens, strict=False):
        matched = matched + 1 if token == earlier and token >= _FIRST_WHOLE_PIECE else 0
        longest = max(longest, matched)
    return 1 + longest // period


def looping_tokens(tokens: np.ndarray, extra: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows of `tokens` [hypotheses, T] and, for each, a next token that would complete a loop.

    `extra` has the `extra_copies` of each row.
    """
    length = tokens.shape[1]
    # Each earlier place that holds a row's last token may be the end of a run that the row is now repeating.
    rows, ends = np.nonzero(tokens[:, :-1] == tokens[:, -1:])
    if not len(rows):
        return rows, ends
    periods = length - 1 - ends
    matched = np.ones(len(rows), dtype=np.int64)
    going = np.arange(len(rows))
    for back in range(1, length):
        going = going[ends[going] >= back]
        going = going[tokens[rows[going], ends[going] - back] == tokens[rows[going], length - 1 - back]]
        if not len(going):
            break
        matched[going] += 1
    following = tokens[rows, ends + 1]

    allowed_in_a_row = np.where(periods < _LONG_RUN, 2, 1) + extra[rows]
    is_loop = matched + 1 >= allowed_in_a_row * periods
    # The bytes of two rare characters are as long as a phrase, so they are not counted.
    is_long = (matched + 1 >= _PHRASE) & (following >= _FIRST_WHOLE_PIECE)
    if is_long.any():
        runs = (rows * (tokens.max() + 1) + following)[is_long]
        _, run_of, copies = np.unique(runs, return_inverse=True, return_counts=True)
        is_loop[is_long] |= copies[run_of] >= _MOST_COPIES + extra[rows[is_long]]
    return rows[is_loop], following[is_loop]
