"""The model as the pipeline sees it: something that measures, translates, scores and aligns text with slots.

Subword ids and tensors stay in this file and below it. Another engine is a subclass of `Backend`.
"""

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import torch
from torch import Tensor

from ..aligned.words import without_values
from ..modules.encoder_decoder import EncoderDecoder
from ..modules.tensors import batches_by_length, padded, shortened, to_device, trimmed
from ..search.allowed_subwords import allowed_by_language
from ..search.beam_search import FastSearch, Hypothesis, SearchOptions
from ..search.document_order import Memories, translate_documents
from ..search.forced_decoding import ForcedHypothesis, force_decode
from ..storage.text_files import TextFiles
from ..text.protecting.slots import Slotted
from ..text.tokenising.subwords import EOS, FIRST_SLOT, FIRST_TEXT_ID, join_pieces
from .loading import Model

BEAM = 5
BATCH_SENTENCES, BATCH_TOKENS = 64, 3000  # at that beam; a wider one gets fewer sentences in a batch
_GPU_BATCH_FACTOR = 4  # a step on a GPU takes about as long for many sentences as for few
_DOCUMENT_SENTENCES = 256  # are taken at once, so that several documents can run side by side
_CONTINUATION_BYTES = range(FIRST_TEXT_ID + 0x80, FIRST_TEXT_ID + 0xC0)  # the pieces that go on with a UTF-8 character
_SLOT_WEIGHT = 100.0  # aligns a slot with the same slot; in nats, it is more than any other token loses


@dataclass(frozen=True, eq=False)
class SourceText:
    """A sentence as the model is to read it."""

    text: Slotted
    languages: tuple[str, str]  # its own, and that of its translation
    slot_texts: list[str] | None = None  # the start of what each slot stands for, which an aligned encoder reads
    banned: str = ""  # subwords with these characters are dropped from its translations


class TargetText(NamedTuple):
    """A translation as the model wrote it."""

    source: SourceText
    text: Slotted
    hypothesis: Hypothesis  # for its scores and its length; only the backend reads its tokens


class SourceSize(NamedTuple):
    """Three measures of a source."""

    tokens: int  # all that the encoder reads
    subwords: int  # without the `slot_texts`
    length: int  # without them, and counting the bytes of a rare character as one


class SearchSettings(NamedTuple):
    """What a caller chooses about the search. A length penalty of None stands for the model's own."""

    beam: int = BEAM
    nbest: int = 1
    length_penalty: float | None = None


@dataclass
class DocumentMemory:
    """What the model remembers of the open document, from one call to the next."""

    direction: object = None  # that of the document's latest sentence, or None between documents
    memories: Memories = field(default_factory=dict)


class DocumentContext(NamedTuple):
    """Makes the sources of a call consecutive sentences. `starts` marks those that open a new document."""

    document: DocumentMemory
    starts: list[bool]


class AlignmentQuery(NamedTuple):
    """A source with the model's translation, or with the words of another. `cuts` count the source's tokens."""

    source: SourceText
    target: TargetText | list[Slotted]
    cuts: list[int]


class SearchBatch(NamedTuple):
    """Sentences of one direction, as a search gets them."""

    indices: list[int]  # of each row, among the sources of the call
    sources: Tensor  # [n, S], on the networks' device
    languages: tuple[int, int]
    allowed: Tensor | None  # [vocabulary], on the host: the subwords that a translation may use, or None for all
    memories: Memories


class _Row(NamedTuple):
    languages: tuple[str, str]
    source: list[int]  # without the end symbol
    target: Sequence[int] = ()  # with it, for forced decoding


class Backend(ABC):
    """Runs one network or an ensemble. `allowed` is the mask of `allowed_by_language`, or None for every subword."""

    def __init__(
        self, networks: Sequence[EncoderDecoder], text: TextFiles, allowed: Tensor | None, memory_length: int
    ) -> None:
        self._networks, self._text, self._allowed = networks, text, allowed
        self._pipeline = text.pipeline
        self._encoded: WeakKeyDictionary[SourceText, list[int]] = WeakKeyDictionary()
        self.memory_length = memory_length
        self.most_tokens = min(network.max_positions for network in networks)  # a longer sentence is truncated

    @abstractmethod
    def _search(self, batch: SearchBatch, settings: SearchSettings) -> list[list[Hypothesis]]:
        """Return each row's hypotheses, best first."""

    @abstractmethod
    def _search_batches(self, lengths: Mapping[int, int], beam: int) -> Iterable[list[int]]:
        """Group the indices of sources into batches for `_search`, given the number of tokens in each."""

    def measure(self, source: SourceText) -> SourceSize:
        """Return how long a source is to the model."""
        ids = self._ids(source)
        plain = without_values(ids) if source.slot_texts else ids
        return SourceSize(len(ids), len(plain), sum(token not in _CONTINUATION_BYTES for token in plain))

    def translate(
        self, sources: Sequence[SourceText], settings: SearchSettings, context: DocumentContext | None = None
    ) -> list[list[TargetText]]:
        """Return each source's translations, best first."""
        rows = [_Row(source.languages, self._ids(source)) for source in sources]
        batches = partial(self._search_batches, beam=settings.beam)
        found = self._run(partial(self._search, settings=settings), rows, batches, context)
        return [[self._target(source, one) for one in own] for source, own in zip(sources, found, strict=True)]

    def score(
        self, pairs: Sequence[tuple[SourceText, Slotted]], context: DocumentContext | None = None
    ) -> list[tuple[list[str], np.ndarray, bool]]:
        """Return each given translation's subwords, their log-probabilities, and whether the pair was truncated."""
        rows = [
            _Row(source.languages, self._ids(source), [*target.encode(self._pipeline, source.languages[1]), EOS])
            for source, target in pairs
        ]
        pieces = self._pipeline.subwords.pieces
        return [
            (
                [pieces[token] for token in tokens],
                log_probs,
                max(len(row.source) + 1, len(row.target)) > self.most_tokens,
            )
            for row, (tokens, log_probs) in zip(rows, self._force(rows, self._networks, context), strict=True)
        ]

    def score_reverse(self, targets: Sequence[TargetText]) -> list[np.ndarray]:
        """Return the log-probabilities of each source's tokens, as a translation of its own translation."""
        rows = []
        for target in targets:
            first, second = target.source.languages
            read = self._recut(target.hypothesis.tokens[:-1].tolist(), second, as_source=True)
            written = self._recut(without_values(self._ids(target.source)), first, as_source=False)
            rows.append(_Row((second, first), read, [*written, EOS]))
        return [found.log_probs for found in self._force(rows, [own.approximate() for own in self._networks])]

    def repetition(self, target: TargetText) -> float:
        """Return the share of a translation's bigrams that it has written before, beyond its source's share."""
        source = without_values(self._ids(target.source))
        return max(0.0, _repeated_share(target.hypothesis.tokens[:-1].tolist()) - _repeated_share(source))

    def prefixes(self, target: TargetText) -> list[Slotted]:
        """Return what a translation says before each of its tokens, and last of all the whole of it."""
        ids = target.hypothesis.tokens[self._unbanned(target.source, target.hypothesis)].tolist()
        return [Slotted.decoded(ids[:end], self._pipeline) for end in range(len(ids) + 1)]

    def align(self, queries: Sequence[AlignmentQuery]) -> list[np.ndarray]:
        """Return how much each token or given word of a translation owes to each token of its source, [T, S].

        The translation is scored again with each stretch between two cuts left out of the source, and a token belongs
        to the stretch without which it loses most. This places tags better than the network's attention does.
        """
        rows, plans = [], []
        for source, target, cuts in queries:
            ids, stretches = self._ids(source), list(itertools.pairwise(cuts))
            if isinstance(target, TargetText):
                units = [[token] for token in target.hypothesis.tokens.tolist()]
            else:
                units = [*(word.encode(self._pipeline, source.languages[1]) for word in target), [EOS]]
            tokens = list(itertools.chain.from_iterable(units))
            fits = isinstance(target, TargetText) or max(len(tokens), len(ids)) < self.most_tokens
            if fits:  # The whole source comes first.
                rows += [_Row(source.languages, ids[:start] + ids[end:], tokens) for start, end in [(0, 0), *stretches]]
            plans.append((np.array(ids), np.array(tokens), units, stretches if fits else None))

        log_probs = (found.log_probs for found in self._force(rows, self._networks))
        alignments = []
        for query, (read, written, units, left_out) in zip(queries, plans, strict=True):
            shares = np.zeros((len(written), len(read)))
            if left_out is not None:
                whole = next(log_probs)
                for start, end in left_out:
                    shares[:, start:end] = np.maximum(whole - next(log_probs), 0)[:, None] / (end - start)
                shares[(read >= FIRST_SLOT) & (read < FIRST_TEXT_ID) & (written[:, None] == read)] = _SLOT_WEIGHT
            if isinstance(query.target, TargetText):
                alignments.append(shares[self._unbanned(query.source, query.target.hypothesis)])
            else:
                by_word = np.split(shares, np.cumsum(list(map(len, units)))[:-1])
                alignments.append(np.array([own.sum(axis=0) for own in by_word]))
        return alignments

    def _ids(self, source: SourceText) -> list[int]:
        if source not in self._encoded:
            language = source.languages[0]
            self._encoded[source] = source.text.encode(self._pipeline, language, True, source.slot_texts)
        return self._encoded[source]

    def _target(self, source: SourceText, hypothesis: Hypothesis) -> TargetText:
        text = Slotted.decoded(hypothesis.tokens.tolist(), self._pipeline)
        if not set(source.banned).isdisjoint("".join(text.texts)):
            text = Slotted.decoded(hypothesis.tokens[self._unbanned(source, hypothesis)].tolist(), self._pipeline)
        return TargetText(source, text, hypothesis)

    def _unbanned(self, source: SourceText, hypothesis: Hypothesis) -> np.ndarray:
        """Return the mask of a hypothesis's tokens that have no banned character."""
        banned, pieces = set(source.banned), self._pipeline.subwords.pieces
        return np.array([banned.isdisjoint(join_pieces([pieces[token]])) for token in hypothesis.tokens.tolist()])

    def _recut(self, ids: list[int], language: str, as_source: bool) -> list[int]:
        """Return the ids that an encoder would read for a decoder's, or that a decoder would write for an encoder's."""
        if not self._pipeline.has_source_view(language):
            return ids
        return Slotted.decoded(ids, self._pipeline).encode(self._pipeline, language, as_source=as_source)

    def _force(
        self, rows: Sequence[_Row], networks: Sequence[EncoderDecoder], context: DocumentContext | None = None
    ) -> list[ForcedHypothesis]:
        """Score the target of each row."""

        def decode(batch: SearchBatch) -> list[list[ForcedHypothesis]]:
            targets = [shortened(np.array(rows[index].target), self.most_tokens) for index in batch.indices]
            found = force_decode(networks, batch.sources, targets, batch.languages, batch.allowed, batch.memories)
            return [[one] for one in found]

        return [one for (one,) in self._run(decode, rows, self._batches_by_length, context)]

    def _batches_by_length(self, lengths: Mapping[int, int], beam: int = 1, cpu_factor: float = 1) -> list[list[int]]:
        factor = cpu_factor if self._networks[0].device.type == "cpu" else _GPU_BATCH_FACTOR
        return batches_by_length(
            lengths, lambda length: int(factor * min(BATCH_SENTENCES, BATCH_TOKENS // length)) * BEAM // max(BEAM, beam)
        )

    def _run(
        self,
        decode: Callable[[SearchBatch], list[list[Any]]],
        rows: Sequence[_Row],
        batches: Callable[[Mapping[int, int]], Iterable[list[int]]],
        context: DocumentContext | None,
    ) -> list[list[Any]]:
        """Return what `decode` finds for each row, in the given `batches` or, with memory, in the documents' order."""
        found: dict[int, list[Any]] = {}
        if context is not None and self.memory_length:
            for _, group in itertools.groupby(range(len(rows)), key=lambda index: rows[index].languages):
                indices = list(group)
                for first in range(0, len(indices), _DOCUMENT_SENTENCES):
                    found |= self._run_documents(decode, rows, indices[first : first + _DOCUMENT_SENTENCES], context)
            return [found[index] for index in range(len(rows))]

        lengths: dict[tuple[str, str], dict[int, int]] = {}
        for index, row in enumerate(rows):
            lengths.setdefault(row.languages, {})[index] = max(len(row.source) + 1, len(row.target))
        waiting = [indices for own in lengths.values() for indices in batches(own)]
        while waiting:
            indices = waiting.pop(0)
            try:
                found.update(zip(indices, decode(self._batch(rows, indices)), strict=True))
            except torch.OutOfMemoryError:  # The GPU may have room for each half in turn.
                if len(indices) == 1:
                    raise
                waiting[:0] = indices[: len(indices) // 2], indices[len(indices) // 2 :]
        return [found[index] for index in range(len(rows))]

    def _run_documents(
        self,
        decode: Callable[[SearchBatch], list[list[Any]]],
        rows: Sequence[_Row],
        indices: list[int],
        context: DocumentContext,
    ) -> dict[int, list[Any]]:
        """Decode consecutive rows of one direction, and bring the document's memory up to date."""
        whole, document = self._batch(rows, indices), context.document
        found: dict[int, list[Any]] = {}

        def step(chosen: Tensor, memories: Memories) -> list[Tensor]:
            own = [indices[row] for row in chosen.tolist()]
            results = decode(whole._replace(indices=own, sources=trimmed(whole.sources[chosen]), memories=memories))
            found.update(zip(own, results, strict=True))
            return [torch.as_tensor(best.tokens) for best, *_ in results]

        starts = to_device(np.array([context.starts[index] for index in indices]), whole.sources.device)
        document.memories = translate_documents(
            step, self._networks, whole.sources, starts, whole.languages, self.memory_length, document.memories
        )
        return found

    def _batch(self, rows: Sequence[_Row], indices: list[int]) -> SearchBatch:
        sources = padded([shortened(np.array([*rows[index].source, EOS]), self.most_tokens) for index in indices])
        source, target = map(self._text.language_index, rows[indices[0]].languages)
        allowed = None if self._allowed is None else self._allowed[target]
        return SearchBatch(indices, to_device(sources, self._networks[0].device), (source, target), allowed, {})


class FastBackend(Backend):
    """Translates with our own beam search. An ensemble has the text settings and length penalties of its first."""

    def __init__(self, models: Sequence[Model], device: torch.device, int8: bool = False) -> None:
        networks, text = [model.stacks for model in models], models[0].text
        for network in networks:
            network.move_to(device)
        super().__init__(networks, text, allowed_by_language(text), min(own.record.memory_length for own in models))
        self._record = models[0].record
        self._fast_search = FastSearch(networks, int8)

    def _search(self, batch: SearchBatch, settings: SearchSettings) -> list[list[Hypothesis]]:
        penalty = settings.length_penalty
        if penalty is None:
            penalty = self._record.length_penalty(*(self._text.languages[index] for index in batch.languages))
        options = SearchOptions(settings.beam, penalty, nbest=settings.nbest)
        return self._fast_search(batch.sources, batch.languages, batch.allowed, options, batch.memories)

    def _search_batches(self, lengths: Mapping[int, int], beam: int) -> list[list[int]]:
        # On a CPU, batches of half the size leave room in memory for a public encoder.
        return self._batches_by_length(lengths, beam, cpu_factor=1 if self._record.aligned_encoder is None else 0.5)


def _repeated_share(ids: list[int]) -> float:
    bigrams = list(itertools.pairwise(ids))
    return 1 - len(set(bigrams)) / len(bigrams) if bigrams else 0.0
