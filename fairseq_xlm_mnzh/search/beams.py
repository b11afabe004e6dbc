"""The bookkeeping of beam search, by fairseq's rules. It is small, so it stays in numpy on the CPU.

Shapes in comments: n unfinished sentences, and K hypotheses for each.
"""

from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from ..errors import UserError
from ..text.tokenising.subwords import EOS
from .step_processors import MAX_LEN_A, MAX_LEN_B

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

    A sentence goes on until a whole beam of its hypotheses has finished.
    """

    def __init__(self, count: int, options: SearchOptions) -> None:
        self._options = options
        self.sentences = np.arange(count)  # [n]: the place of each in the batch
        self.tokens = np.full((count, 1, 1), EOS)  # [n, K, steps], from the opening symbol on
        self.totals = np.zeros((count, 1, 1), dtype=np.float32)  # [n, K, steps]: the log-probability up to each
        self._finished: list[list[_Finished]] = [[] for _ in range(count)]
        self._is_full = np.zeros(count, dtype=bool)

    def advance(self, totals: np.ndarray, parents: np.ndarray, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take one step, given each sentence's best 2K continuations, best first, as three arrays [n, 2K].

        Return the places of the sentences that go on, in their new order, and the parents of their new hypotheses.
        """
        beam = self._options.beam
        ends = (tokens == EOS) & (totals > -np.inf)
        for place, rank in np.argwhere(ends[:, :beam]).tolist():
            self._finish(place, parents[place, rank], float(totals[place, rank]))
        has_live = (~ends & (totals > -np.inf)).any(axis=1)
        goes_on = has_live & ~self._is_full[self.sentences]

        kept = _filling_gaps(goes_on)
        rows, ranks = kept[:, None], np.argsort(ends[kept], axis=1, kind="stable")[:, :beam]
        parents = parents[rows, ranks]
        self.sentences = self.sentences[kept]
        self.tokens = np.concatenate([self.tokens[rows, parents], tokens[rows, ranks, None]], axis=2)
        self.totals = np.concatenate([self.totals[rows, parents], totals[rows, ranks, None]], axis=2)
        return kept, parents

    def _finish(self, place: int, parent: int, total: float) -> None:
        sentence, options = self.sentences[place], self._options
        if self._is_full[sentence]:
            return
        finished = self._finished[sentence]
        score = total / self.tokens.shape[2] ** options.length_penalty
        finished.append(_Finished(score, total, self.tokens[place, parent, 1:], self.totals[place, parent, 1:]))
        self._is_full[sentence] = len(finished) == options.beam

    def results(self) -> list[list[Hypothesis]]:
        """Return each sentence's best hypotheses, best first."""
        ranked = (sorted(finished, key=lambda one: -one.score) for finished in self._finished)
        return [[one.completed() for one in finished[: self._options.nbest]] for finished in ranked]


def _filling_gaps(goes_on: np.ndarray) -> np.ndarray:
    """Return the true places of a mask, with the last ones moved into the gaps, so that few of them move at all."""
    kept = np.arange(np.count_nonzero(goes_on))
    gaps = ~goes_on[: len(kept)]
    kept[gaps] = len(kept) + np.flatnonzero(goes_on[len(kept) :])
    return kept
