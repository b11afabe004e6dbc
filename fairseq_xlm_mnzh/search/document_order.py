"""Translates documents side by side, a sentence of each at a time, with a memory of what was translated before."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from ..modules.encoder_decoder import NO_MEMORY, EncoderDecoder, PairMemory, document_steps
from ..modules.stack import Stack
from ..modules.tensors import trimmed
from ..text.tokenising.subwords import PAD

Memories = dict[Stack, PairMemory]  # each model's, by its encoder
Search = Callable[[Tensor, Memories], list[Tensor]]  # translates some rows, and returns the tokens of each one's best


@torch.no_grad()
def translate_documents(
    search: Search,
    models: Sequence[EncoderDecoder],
    sources: Tensor,
    starts: Tensor,
    languages: tuple[int, int],
    length: int,
    carried: Memories,
) -> Memories:
    """Call `search` on the rows of `sources` in the order of their documents, and return the last row's memories.

    `starts` marks the rows that open a document, and `length` is the number of tokens to remember. Unless the first
    row opens a document, it goes on from `carried`.
    """
    rows = torch.arange(len(sources), device=sources.device)
    continuing = int((starts.cumsum(0) == 0).sum())
    for part, memories in ((rows[:continuing], carried), (rows[continuing:], {})):
        if not len(part):
            continue
        for step in document_steps(starts[part]):
            now = part[step]
            memories = _rows_of(memories, slice(len(now)))
            # Rolled, a translation's end symbol opens it, as in training.
            translations = [best.roll(1) for best in search(now, memories)]
            decoder_input = pad_sequence(translations, batch_first=True, padding_value=PAD).to(sources.device)
            read, later = trimmed(sources[now]), {}
            for model in models:
                memory = memories.get(model.encoder, NO_MEMORY)
                _, later[model.encoder] = model.forward(
                    read, decoder_input, languages, memory=memory, memory_length=length
                )
            memories = later
            is_last = now == rows[-1]
            if is_last.any():
                carried = _rows_of(memories, is_last)
    return carried


def _rows_of(memories: Memories, chosen: Tensor | slice) -> Memories:
    return {encoder: memory.rows(chosen) for encoder, memory in memories.items()}
