"""Translating documents side by side, a sentence of each at a time, with a memory of what was translated before."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..modules.encoder_decoder import PairMemory, document_steps, read_pairs, trimmed
from ..modules.stack import Stack
from ..text.tokenising.subwords import PAD

Memories = dict[Stack, PairMemory]  # each model's, by its encoder
Search = Callable[[Tensor, Memories], list[Tensor]]  # translates some rows, and returns the tokens of each one's best


@torch.no_grad()
def translate_documents(
    search: Search,
    models: Sequence[tuple[Stack, Stack]],
    sources: Tensor,
    starts: Tensor,
    languages: tuple[int, int],
    length: int,
    carried: Memories,
) -> Memories:
    """Return the memories after the last row. Unless the first row starts a document, it goes on from `carried`."""
    rows = torch.arange(len(sources), device=sources.device)
    continuing = int((starts.cumsum(0) == 0).sum())
    for part, memories in ((rows[:continuing], carried), (rows[continuing:], {})):
        for step in document_steps(starts[part]) if len(part) else ():
            now = part[step]
            memories = {encoder: memory.rows(slice(len(now))) for encoder, memory in memories.items()}
            # Rolled, a translation's end symbol opens it, as in training.
            targets = pad_sequence([best.roll(1) for best in search(now, memories)], True, PAD).to(sources.device)
            tokens = trimmed(sources[now]), targets
            memories = {
                stacks[0]: read_pairs(stacks, tokens, languages, memories.get(stacks[0], PairMemory()), length)[1]
                for stacks in models
            }
            if (is_last := now == rows[-1]).any():
                carried = {encoder: memory.rows(is_last) for encoder, memory in memories.items()}
    return carried
