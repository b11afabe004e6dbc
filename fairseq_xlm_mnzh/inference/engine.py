"""The engine under the path of a sentence. It feeds encoded sentences to a search, in batches or document order."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol, TypeVar

import numpy as np
import torch
from torch import Tensor

from ..modules.encoder_decoder import EncoderDecoder
from ..modules.tensors import padded, shortened, to_device, trimmed
from ..search.allowed_subwords import allowed_subwords
from ..search.document_order import Memories, translate_documents
from ..storage.text_files import TextFiles
from ..text.direction import Direction
from ..text.tokenising.subwords import EOS


class HasTokens(Protocol):
    """A hypothesis of any search."""

    @property
    def tokens(self) -> Any:
        """Its ids, which end with the end symbol, as an array or a tensor."""


Result = TypeVar("Result", bound=HasTokens)


class SearchBatch(NamedTuple):
    """Sentences of one direction, as a search gets them."""

    places: list[int]  # of each row, among the sentences that the path was given
    sources: Tensor  # [n, S], on the networks' device
    direction: Direction
    languages: tuple[int, int]  # the indices of its source and its target
    allowed: Tensor | None  # [vocabulary], on the host: the subwords that a translation may use, or None for all
    memories: Memories


class Search(Protocol[Result]):
    """The search stage: our beam search, a generator of fairseq's, or forced decoding of given translations."""

    document_sentences: int  # how many sentences to take at once, so that several documents can run side by side

    def batches(self, lengths: Mapping[int, int]) -> Iterable[list[int]]:
        """Group the places of sentences into batches, given each one's number of tokens."""

    def __call__(self, batch: SearchBatch) -> list[list[Result]]:
        """Return each row's hypotheses, best first."""


def allowed_by_language(text: TextFiles) -> Tensor:
    """Return the mask [languages, vocabulary] of the subwords that a translation into each language may use."""
    subwords = text.pipeline.subwords
    return torch.from_numpy(allowed_subwords(subwords.pieces[: subwords.own_count], text.counts()))


@dataclass(frozen=True)
class Engine:
    """Runs a search with one network or an ensemble. Sentences and their hypotheses are keyed by their places."""

    networks: Sequence[EncoderDecoder]
    text: TextFiles
    allowed: Tensor | None  # that of `allowed_by_language`, or None to allow every subword
    memory_length: int

    @property
    def most_tokens(self) -> int:
        """The number of tokens in the longest sentence that the networks take. A longer one is cut short."""
        return min(network.max_positions for network in self.networks)

    def run_alone(
        self, sources: Mapping[int, list[int]], direction: Direction, search: Search[Result]
    ) -> dict[int, list[Result]]:
        """Return each sentence's hypotheses, found with no memory of the others."""

        def run(places: list[int]) -> list[list[Result]]:
            """Run a batch or, if the GPU has no room for it, each half in turn."""
            try:
                return search(self._batch(places, self._rows(sources, places), direction, {}))
            except torch.OutOfMemoryError:
                if len(places) == 1:
                    raise
            middle = len(places) // 2
            return run(places[:middle]) + run(places[middle:])

        hypotheses: dict[int, list[Result]] = {}
        for places in search.batches({place: len(ids) + 1 for place, ids in sources.items()}):
            hypotheses.update(zip(places, run(places), strict=True))
        return hypotheses

    def run_in_documents(
        self,
        sources: Mapping[int, list[int]],
        starts: Mapping[int, bool],
        direction: Direction,
        search: Search[Result],
        carried: Memories,
    ) -> tuple[dict[int, list[Result]], Memories]:
        """Return the hypotheses of consecutive sentences, and the memories after the last.

        `starts` says which sentences open a document. Unless the first does, it goes on from `carried`.
        """
        hypotheses: dict[int, list[Result]] = {}
        all_places = list(sources)

        def run(places: list[int], carried: Memories) -> Memories:
            tokens = self._rows(sources, places)

            def step(rows: Tensor, memories: Memories) -> list[Tensor]:
                own = [places[row] for row in rows.tolist()]
                found = search(self._batch(own, trimmed(tokens[rows]), direction, memories))
                hypotheses.update(zip(own, found, strict=True))
                return [torch.as_tensor(best.tokens) for best, *_ in found]

            opens = to_device(np.array([starts[place] for place in places]), tokens.device)
            languages = self._languages(direction)
            return translate_documents(step, self.networks, tokens, opens, languages, self.memory_length, carried)

        for first in range(0, len(all_places), search.document_sentences):
            carried = run(all_places[first : first + search.document_sentences], carried)
        return hypotheses, carried

    def _rows(self, sources: Mapping[int, list[int]], places: list[int]) -> Tensor:
        most = self.most_tokens
        rows = [shortened(np.array([*sources[place], EOS]), most) for place in places]
        return to_device(padded(rows), self.networks[0].device)

    def _languages(self, direction: Direction) -> tuple[int, int]:
        return self.text.language_index(direction.source), self.text.language_index(direction.target)

    def _batch(self, places: list[int], sources: Tensor, direction: Direction, memories: Memories) -> SearchBatch:
        languages = self._languages(direction)
        allowed = None if self.allowed is None else self.allowed[languages[1]]
        return SearchBatch(places, sources, direction, languages, allowed, memories)
