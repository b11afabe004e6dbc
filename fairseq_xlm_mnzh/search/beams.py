"""The bookkeeping of beam search, by fairseq's rules. It is small, so it stays in numpy on the CPU."""

from dataclasses import dataclass
from numbers import Real
from typing import NamedTuple

import numpy as np

from ..errors import UserError
from ..text.tokenising.subwords import EOS

# A translation has at most A × its source's subwords + B. One Chinese subword can need several Mongolian ones.
MAX_LEN_A, MAX_LEN_B = 4.0, 24
MOST_LENGTH_PENALTY = 10  # a length to a much higher power overflows, and no useful value comes near


def check_length_penalty(penalty: float, name: str) -> None:
    """Refuse a penalty with which scores would overflow. `name` is the user's word for it."""
    if not isinstance(penalty, Real) or not abs(penalty) <= MOST_LENGTH_PENALTY:
        raise UserError(
            f"{name} is {penalty}. Give a number from -{MOST_LENGTH_PENALTY} to {MOST_LENGTH_PENALTY}, usually near 1."
        )


@dataclass(frozen=True)
class SearchOptions:
    beam: int = 5
    length_penalty: float = 1.0  # a score is the log-probability over the length to this power
    min_len: int = 1
    max_len_a: float = MAX_LEN_A
    max_len_b: int = MAX_LEN_B
    nbest: int | None = 1  # None for the whole beam


class Hypothesis(NamedTuple):
    score: float
    tokens: np.ndarray  # ends with EOS
    totals: np.ndarray  # the log-probability up to each token


class _Ended(NamedTuple):
    """A hypothesis without its last step. Most are never asked for."""

    score: float
    total: float
    tokens: np.ndarray
    totals: np.ndarray

    def completed(self) -> Hypothesis:
        return Hypothesis(self.score, np.append(self.tokens, EOS), np.append(self.totals, np.float32(self.total)))


class Beams:
    """The live hypotheses of the unfinished sentences, and the finished ones of all."""

    def __init__(self, count: int, options: SearchOptions) -> None:
        self._options = options
        self.sentences = np.arange(count)
        self.tokens = np.full((count, 1, 1), EOS)  # [n, K, steps], from the opening symbol on
        self.totals = np.zeros((count, 1, 1), dtype=np.float32)
        self._found: list[list[_Ended]] = [[] for _ in range(count)]

    def advance(self, totals: np.ndarray, parents: np.ndarray, tokens: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Take the best 2K continuations of each sentence, best first.

        Return the places of the sentences that go on, as `Steps.keep` wants them, and their hypotheses' parents.
        """
        beam, divisor = self._options.beam, self.tokens.shape[2] ** self._options.length_penalty
        ends = (tokens == EOS) & (totals > -np.inf)
        goes_on = np.ones(len(tokens), dtype=bool)
        for place, rank in np.argwhere(ends[:, :beam]).tolist():
            found = self._found[self.sentences[place]]
            if len(found) < beam:
                row, total = (place, parents[place, rank], slice(1, None)), float(totals[place, rank])
                found.append(_Ended(total / divisor, total, self.tokens[row], self.totals[row]))
            goes_on[place] = len(found) < beam
        goes_on &= (~ends & (totals > -np.inf)).any(axis=1)

        kept = np.arange(np.count_nonzero(goes_on))
        kept[~goes_on[: len(kept)]] = len(kept) + np.flatnonzero(goes_on[len(kept) :])
        rows, ranks = kept[:, None], np.argsort(ends[kept], axis=1, kind="stable")[:, :beam]
        parents = parents[rows, ranks]
        self.sentences = self.sentences[kept]
        self.tokens = np.concatenate([self.tokens[rows, parents], tokens[rows, ranks, None]], axis=2)
        self.totals = np.concatenate([self.totals[rows, parents], totals[rows, ranks, None]], axis=2)
        return kept, parents

    def results(self) -> list[list[Hypothesis]]:
        ranked = (sorted(found, key=lambda ended: -ended.score) for found in self._found)
        return [[ended.completed() for ended in found[: self._options.nbest]] for found in ranked]
