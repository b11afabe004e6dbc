"""Running a translator through documents, in which each sentence remembers those before it."""

from typing import NamedTuple

import torch
from torch import Tensor

from ..text.tokenising.subwords import PAD
from .memory import Memory
from .stack import Encoded, Stack


class PairMemory(NamedTuple):
    encoder: Memory | None = None
    decoder: Memory | None = None

    def rows(self, chosen: Tensor | slice) -> "PairMemory":
        return PairMemory(*(memory and memory.rows(chosen) for memory in self))


def document_steps(starts: Tensor) -> list[Tensor]:
    """The rows of every document's first sentence, then of its second, and so on. `starts` marks first sentences.

    The longest documents lead, so those that go on are always the first of the step before.
    """
    firsts = torch.cat([starts.new_zeros(1, dtype=torch.long), starts[1:].nonzero()[:, 0] + 1])
    lengths, order = firsts.diff(append=firsts.new_tensor([len(starts)])).sort(descending=True, stable=True)
    return [firsts[order[lengths > step]] + step for step in range(int(lengths[0]))]


def read_pairs(
    stacks: tuple[Stack, Stack],
    tokens: tuple[Tensor, Tensor],
    languages: tuple[int, int],
    memory: PairMemory,
    length: int,
    wanted: Tensor | None = None,
) -> tuple[Tensor, PairMemory]:
    """The decoder's states, given the encoder's input and its own, and a memory of `length` tokens after them."""
    (encoder, decoder), (sources, targets) = stacks, tokens
    encoded = encoder(sources, sources.new_full((1, 1), languages[0]), memory=memory.encoder)
    source = Encoded(encoded.states, sources == PAD)
    decoded = decoder(targets, sources.new_full((1, 1), languages[1]), None, memory.decoder, source, wanted=wanted)
    later = PairMemory(encoded.remembered(memory.encoder, length), decoded.remembered(memory.decoder, length))
    return decoded.states, later


def read_documents(
    stacks: tuple[Stack, Stack], tokens: tuple[Tensor, Tensor], languages: tuple[int, int], starts: Tensor, length: int
) -> Tensor:
    """The decoder's states for whole documents, whose sentences are consecutive rows."""
    steps, memory, found = document_steps(starts), PairMemory(), []
    for rows in steps:
        now = trimmed(tokens[0][rows]), trimmed(tokens[1][rows])
        states, memory = read_pairs(stacks, now, languages, memory.rows(slice(len(rows))), length)
        found.append(torch.nn.functional.pad(states, (0, 0, 0, tokens[1].size(1) - states.size(1))))
    return torch.cat(found)[torch.cat(steps).argsort()]


def trimmed(tokens: Tensor) -> Tensor:
    """Without the columns that are all padding."""
    return tokens[:, : int((tokens != PAD).sum(dim=1).max())]
