"""Translating prepared sentences of one direction: sorted into batches, or in the order of their documents."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..modules.encoder_decoder import trimmed
from ..modules.rows import padded, shortened
from ..search.allowed_subwords import allowed_subwords
from ..search.beams import Hypothesis, SearchOptions
from ..search.document_order import Memories, translate_documents
from ..search.fast import FastSearch
from ..text.tokenising.subwords import EOS
from .loading import Model

BATCH_SENTENCES, BATCH_TOKENS = 64, 3000
_GPU_BATCH_FACTOR = 4  # a step on a GPU takes about as long for many sentences as for few
_DOCUMENT_SENTENCES = 256  # taken at once, so that several documents can run side by side


class Request(NamedTuple):
    source: str
    target: str
    options: SearchOptions


class SentenceSearch:
    def __init__(self, model: Model, device: torch.device, int8: bool) -> None:
        self._model, self._device = model, device
        for stack in model.stacks:
            stack.to(device)
        self._search = FastSearch([model.stacks], int8)
        subwords = model.text.pipeline.subwords
        self._allowed = torch.from_numpy(allowed_subwords(subwords.pieces[: subwords.own_count], model.text.counts()))
        self.most_tokens = min(stack.shape.max_positions for stack in model.stacks)

    def alone(self, sentences: Sequence[list[int]], request: Request) -> list[list[Hypothesis]]:
        """Each sentence's hypotheses, best first."""
        found: dict[int, list[Hypothesis]] = {}
        factor = 1 if self._device.type == "cpu" else _GPU_BATCH_FACTOR
        for batch in _batches([len(ids) + 1 for ids in sentences], request.options.beam, factor):
            found.update(zip(batch, self._within_memory([sentences[row] for row in batch], request), strict=True))
        return [found[row] for row in range(len(sentences))]

    def _within_memory(self, batch: Sequence[list[int]], request: Request) -> list[list[Hypothesis]]:
        """Translate a batch or, if the GPU has no room for it, each half in turn."""
        try:
            return self._run(self._rows(batch), request, {})
        except torch.OutOfMemoryError:
            if len(batch) == 1:
                raise
        middle = len(batch) // 2
        return self._within_memory(batch[:middle], request) + self._within_memory(batch[middle:], request)

    def in_documents(
        self, sentences: Sequence[list[int]], starts: Sequence[bool], request: Request, carried: Memories
    ) -> tuple[list[list[Hypothesis]], Memories]:
        """The same, and the memory after the last. Unless the first starts a document, it goes on from `carried`."""
        found: list[list[Hypothesis]] = []
        for first in range(0, len(sentences), _DOCUMENT_SENTENCES):
            part = slice(first, first + _DOCUMENT_SENTENCES)
            more, carried = self._documents(self._rows(sentences[part]), starts[part], request, carried)
            found += more
        return found, carried

    def _documents(
        self, sources: Tensor, starts: Sequence[bool], request: Request, carried: Memories
    ) -> tuple[list[list[Hypothesis]], Memories]:
        found: dict[int, list[Hypothesis]] = {}

        def search(rows: Tensor, memories: Memories) -> list[Tensor]:
            results = self._run(trimmed(sources[rows]), request, memories)
            found.update(zip(rows.tolist(), results, strict=True))
            return [torch.from_numpy(best.tokens) for best, *_ in results]

        opens, length = torch.tensor(starts, device=self._device), self._model.record.memory_length
        carried = translate_documents(
            search, [self._model.stacks], sources, opens, self._languages(request), length, carried
        )
        return [found[row] for row in range(len(sources))], carried

    def _languages(self, request: Request) -> tuple[int, int]:
        return self._model.text.language_index(request.source), self._model.text.language_index(request.target)

    def _rows(self, sentences: Sequence[list[int]]) -> Tensor:
        return padded([shortened(np.array([*ids, EOS]), self.most_tokens) for ids in sentences]).to(self._device)

    def _run(self, sources: Tensor, request: Request, memories: Memories) -> list[list[Hypothesis]]:
        languages = self._languages(request)
        return self._search(sources, languages, self._allowed[languages[1]], request.options, memories)


def _batches(lengths: list[int], beam: int, factor: int) -> Iterator[list[int]]:
    order = sorted(range(len(lengths)), key=lambda row: -lengths[row])
    start = 0
    while start < len(order):
        size = max(1, factor * min(BATCH_SENTENCES, BATCH_TOKENS // lengths[order[start]]) * 5 // max(5, beam))
        yield order[start : start + size]
        start += size
