"""Beam search that finds what fairseq's finds under the same step processors, several times faster, in plain torch.

`FastSearch` runs the loop, step_processors.py says what may be written at each step, and `Beams.advance` ends a
sentence. Shapes in comments: n unfinished sentences, and K hypotheses for each.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import UserError
from ..modules.encoder_decoder import EncoderDecoder, PairMemory
from ..modules.kernels.operations import log_softmax_over
from ..modules.stack import Encoded
from ..modules.tensors import to_device
from ..text.tokenising.subwords import EOS, FIRST_TEXT_ID, PAD
from .document_order import Memories
from .step_decoder import DecodingState, StepDecoder
from .step_processors import MAX_LEN_A, MAX_LEN_B, LengthLimits, Step, step_processors

# The vocabulary is cut into blocks of this size, and the best subwords are sought in those with the best maxima.
_BLOCK = 64
MOST_LENGTH_PENALTY = 10  # a length to a much higher power overflows, and no useful value comes near


def check_length_penalty(penalty: float, name: str) -> None:
    """Refuse a penalty with which scores would overflow. `name` is the user's word for it."""
    if not isinstance(penalty, Real) or not abs(penalty) <= MOST_LENGTH_PENALTY:
        raise UserError(
            f"{name} is {penalty}. Give a number from -{MOST_LENGTH_PENALTY} to {MOST_LENGTH_PENALTY}, usually near 1."
        )


@dataclass(frozen=True)
class SearchOptions:
    """The settings of a beam search."""

    beam: int = 5
    length_penalty: float = 1.0  # a score is the log-probability over the length to this power
    min_len: int = 1
    max_len_a: float = MAX_LEN_A
    max_len_b: int = MAX_LEN_B
    nbest: int | None = 1  # how many hypotheses to return; None for the whole beam


class Hypothesis(NamedTuple):
    """A finished translation, as subword ids."""

    score: float
    tokens: np.ndarray  # ends with EOS
    totals: np.ndarray  # the log-probability up to each token
    details: Any = None  # fairseq's own record of it, if a generator of fairseq's found it

    @property
    def length(self) -> int:
        """The number of its tokens, with the end symbol."""
        return len(self.tokens)

    @property
    def mean_log_prob(self) -> float:
        """The mean log-probability of its tokens."""
        return float(self.totals[-1]) / len(self.tokens)


class _Finished(NamedTuple):
    """A hypothesis that lacks its end symbol. Most are never returned, so they are not completed at once."""

    score: float
    total: float
    tokens: np.ndarray
    totals: np.ndarray

    def completed(self) -> Hypothesis:
        return Hypothesis(self.score, np.append(self.tokens, EOS), np.append(self.totals, np.float32(self.total)))


class Beams:
    """The live hypotheses of a batch's unfinished sentences, and the finished hypotheses of all its `count` sentences.

    As in fairseq, a sentence goes on until a whole beam of its hypotheses has finished. This bookkeeping is small, so
    it stays in numpy on the CPU.
    """

    def __init__(self, count: int, options: SearchOptions) -> None:
        self._options = options
        self.sentences = np.arange(count)  # [n]: the index of each in the batch
        self.tokens = np.full((count, 1, 1), EOS)  # [n, K, steps], from the opening symbol on
        self.totals = np.zeros((count, 1, 1), dtype=np.float32)  # [n, K, steps]: the log-probability up to each
        self._finished: list[list[_Finished]] = [[] for _ in range(count)]
        self._is_full = np.zeros(count, dtype=bool)

    def advance(self, totals: np.ndarray, parents: np.ndarray, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take one step, given each sentence's best 2K continuations, best first, as three arrays [n, 2K].

        An end symbol among the best K finishes a hypothesis. A sentence ends once K have finished, or none is left.
        Return the indices of the sentences that go on, in their new order, and the parents of their new hypotheses.
        """
        beam = self._options.beam
        ends = (tokens == EOS) & (totals > -np.inf)
        for index, rank in np.argwhere(ends[:, :beam]).tolist():
            self._finish(index, parents[index, rank], float(totals[index, rank]))
        has_live = (~ends & (totals > -np.inf)).any(axis=1)
        goes_on = has_live & ~self._is_full[self.sentences]

        kept = _filling_gaps(goes_on)
        rows, ranks = kept[:, None], np.argsort(ends[kept], axis=1, kind="stable")[:, :beam]
        parents = parents[rows, ranks]
        self.sentences = self.sentences[kept]
        self.tokens = np.concatenate([self.tokens[rows, parents], tokens[rows, ranks, None]], axis=2)
        self.totals = np.concatenate([self.totals[rows, parents], totals[rows, ranks, None]], axis=2)
        return kept, parents

    def _finish(self, index: int, parent: int, total: float) -> None:
        sentence, options = self.sentences[index], self._options
        if self._is_full[sentence]:
            return
        finished = self._finished[sentence]
        score = total / self.tokens.shape[2] ** options.length_penalty
        finished.append(_Finished(score, total, self.tokens[index, parent, 1:], self.totals[index, parent, 1:]))
        self._is_full[sentence] = len(finished) == options.beam

    def results(self) -> list[list[Hypothesis]]:
        """Return each sentence's best hypotheses, best first."""
        ranked = (sorted(finished, key=lambda one: -one.score) for finished in self._finished)
        return [[one.completed() for one in finished[: self._options.nbest]] for finished in ranked]


def _filling_gaps(goes_on: np.ndarray) -> np.ndarray:
    """Return the indices at which a mask is true, with the last moved into the gaps, so that few move at all."""
    kept = np.arange(np.count_nonzero(goes_on))
    gaps = ~goes_on[: len(kept)]
    kept[gaps] = len(kept) + np.flatnonzero(goes_on[len(kept) :])
    return kept


class _OutputLayers:
    """An ensemble's output layers, cut down to the allowed subwords. `ids` has the subword of each column.

    Every reserved symbol keeps its column, so that the search can bar and favour them by id.
    """

    def __init__(self, decoders: Sequence[StepDecoder], allowed: Tensor) -> None:
        kept = allowed.clone()
        kept[:FIRST_TEXT_ID] = True
        ids = kept.nonzero()[:, 0]
        self._width = len(ids)
        ids = torch.nn.functional.pad(ids, (0, -len(ids) % _BLOCK))
        self.ids = ids.cpu().numpy()
        self.columns = (kept.cumsum(0) - 1).cpu().numpy()  # of each subword that has one
        self._barred_symbols = ~allowed[:FIRST_TEXT_ID]
        self._linears = []
        for decoder in decoders:
            assert decoder.stack.output_bias is not None
            table, bias = decoder.stack.embeddings.tokens.weight, decoder.stack.output_bias
            self._linears.append(decoder.linear_class(table.index_select(0, ids), bias[ids]))

    def log_probs(self, states: Sequence[Tensor]) -> Tensor:
        """Return the log of the ensemble's mean probabilities, given each model's `states`."""
        each = []
        for linear, its_states in zip(self._linears, states, strict=True):
            logits = linear(its_states).float()
            logits[:, :FIRST_TEXT_ID].masked_fill_(self._barred_symbols, -math.inf)
            logits[:, self._width :] = -math.inf
            each.append(log_softmax_over(logits))
        return each[0] if len(each) == 1 else torch.stack(each).logsumexp(dim=0) - math.log(len(each))


class FastSearch:
    """Beam search with one translator or an ensemble, each an encoder and a decoder in evaluation mode.

    It keeps copies of their weights, in `int8` if asked, so make a new one after they change.
    """

    @torch.no_grad()
    def __init__(self, models: Sequence[EncoderDecoder], int8: bool = False) -> None:
        self._networks = {model.encoder: model.in_int8() if int8 else model for model in models}
        self._decoders = [StepDecoder(decoder, int8) for _, decoder in models]
        self._longest = min(decoder.shape.max_positions for _, decoder in models) - 1
        self._output_layers: dict[bytes, _OutputLayers] = {}

    @torch.inference_mode()
    def __call__(
        self,
        sources: Tensor,
        languages: tuple[int, int],
        allowed: Tensor | None,
        options: SearchOptions,
        memories: Memories | None = None,
        encoded: Encoded | None = None,
    ) -> list[list[Hypothesis]]:
        """Return each sentence's hypotheses, best first.

        Args:
            sources: The tokens of n sentences, [n, S].
            languages: The indices of the source language and the target language.
            allowed: A mask of the subwords that a translation may use, or None for all.
            options: The beam size, the length penalty and the limits on length.
            memories: What each model remembers of the sentences before these.
            encoded: The output of the one model's encoder, if it is known. `sources` then gives lengths and slots.
        """
        device = sources.device
        outputs = self._output_layers_for(allowed, device)
        if not 0 < options.beam <= len(outputs.ids) // 2:
            raise UserError(f"--beam must lie between 1 and {len(outputs.ids) // 2} with this vocabulary.")
        limits = LengthLimits(options.min_len, options.max_len_a, options.max_len_b, self._longest)
        processors = step_processors(sources, limits, are_subwords=encoded is None)
        decoding = []
        for (encoder, network), decoder in zip(self._networks.items(), self._decoders, strict=True):
            memory = (memories or {}).get(encoder, PairMemory())
            source = encoded or network.encode(sources, languages[0], memory.encoder).encoded
            decoding.append(DecodingState(decoder, source, languages[1], options.beam, memory.decoder))

        beams = Beams(len(sources), options)
        while len(beams.sentences):
            latest = to_device(beams.tokens[:, :, -1].copy(), device)
            log_probs = outputs.log_probs([state.step(latest) for state in decoding]).unflatten(0, latest.shape)
            log_probs[:, :, PAD] = -math.inf
            penalties = [own for state in decoding if (own := state.ending_penalty()) is not None]
            step = Step(beams.sentences, beams.tokens, penalties, outputs.columns)
            for process in processors:
                process(log_probs, step)

            totals, parents, columns = _best(
                log_probs, to_device(beams.totals[:, :, -1].copy(), device), 2 * options.beam
            )
            kept, parents = beams.advance(totals, parents, outputs.ids[columns])
            for state in decoding:
                if len(kept) < len(latest):
                    state.keep(kept)
                state.branch(to_device(parents, device))
        return beams.results()

    def _output_layers_for(self, allowed: Tensor | None, device: torch.device) -> _OutputLayers:
        if allowed is None:
            allowed = torch.ones(self._decoders[0].stack.shape.vocabulary_size, dtype=torch.bool)
        key = allowed.cpu().numpy().tobytes()
        if key not in self._output_layers:
            self._output_layers[key] = _OutputLayers(self._decoders, allowed.to(device))
        return self._output_layers[key]


def _best(log_probs: Tensor, totals: Tensor, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the totals, parents and columns of each sentence's best continuations, each as an array [n, count]."""
    sentences, _, width = log_probs.shape
    totals = totals.repeat_interleave(width // _BLOCK, dim=1)
    blocks = log_probs.view(sentences, -1, _BLOCK)
    chosen = (blocks.amax(dim=2) + totals).topk(min(count, blocks.size(1)), sorted=False).indices
    within = blocks.gather(1, chosen[:, :, None].expand(-1, -1, _BLOCK)) + totals.gather(1, chosen)[:, :, None]
    best, positions = within.flatten(1).topk(count)
    # The three come to the host together, so that a GPU is waited for once in a step. A double holds each exactly.
    fetched = torch.cat([best.double(), positions, chosen], dim=1).cpu().numpy()
    best_totals, indices = fetched[:, :count].astype(np.float32), fetched[:, count:].astype(np.int64)
    block_ranks, offsets = np.divmod(indices[:, :count], _BLOCK)
    flat = np.take_along_axis(indices[:, count:], block_ranks, axis=1) * _BLOCK + offsets
    return best_totals, *np.divmod(flat, width)
