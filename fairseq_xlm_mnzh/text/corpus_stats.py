"""Describes the sentences that a model was trained on, so that new text can be given to it in the same form."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from .scripts import LATIN, has_script
from .tokenising.subwords import SPACE_MARK, is_symbol

_STOPS = tuple(".。᠃!?！？")
_PAUSES = tuple(",，;；᠂")
_LEAST_SHARE_OF_STOPS = 0.5
_LEAST_PAUSES = 0.2  # to a sentence; prose has one or more
_LEAST_CAPITALS = 0.75  # to a sentence; names alone bring about a third
_LONG_PERCENTILE = 99
_LONG_OVER_MEAN = 3  # where the lengths are not known, this estimates that percentile
_LEAST_LONG = 12
_ALIGNED_SENTENCE = 50  # subwords; counting sentences as so long makes usual what only some of them do
_ALIGNED_STRETCH = 1.5  # monolingual text teaches longer sentences than the pairs have


@dataclass(frozen=True)
class CorpusStats:
    """What one language's training sentences were like. The defaults ask for no cutting and no stops or capitals."""

    mean_subwords: float = 0.0  # or 0 if it is not known
    long_subwords: int = 0  # hardly any sentence was longer; or 0 if it is not known
    closing_stops: bool = False  # most of them ended in one
    capitals: bool = False  # most of them opened with one
    clauses: bool = True  # many of them had more than one
    slots: bool = True  # the model was shown how to carry a slot

    @classmethod
    def estimated(cls, pieces: Sequence[str], counts: np.ndarray, sentences: int, slots: bool) -> "CorpusStats":
        """Work the statistics out from how often a number of `sentences` used each of the `pieces`."""
        if not sentences:
            return cls(slots=slots)
        stops = pauses = capitals = 0
        for piece, count in zip(pieces, counts.tolist(), strict=True):
            if is_symbol(piece):
                continue
            if piece.endswith(_STOPS):
                stops += count
            if piece.endswith(_PAUSES):
                pauses += count
            first = piece.removeprefix(SPACE_MARK)[:1]
            opens_latin_word = piece.startswith(SPACE_MARK) and has_script(first, LATIN)
            if first.isupper() and (opens_latin_word or not has_script(first, LATIN)):
                capitals += count
        mean = float(counts.sum()) / sentences
        return cls(
            mean_subwords=round(mean, 2),
            long_subwords=max(_LEAST_LONG, round(_LONG_OVER_MEAN * mean)),
            closing_stops=stops >= _LEAST_SHARE_OF_STOPS * sentences,
            capitals=capitals >= _LEAST_CAPITALS * sentences,
            clauses=pauses >= _LEAST_PAUSES * sentences,
            slots=slots,
        )

    def when_aligned(self, pieces: Sequence[str], counts: np.ndarray) -> "CorpusStats":
        """Return the statistics for a model with an aligned encoder, given the `counts` of all of its training text.

        Its public encoder reads ordinary sentences best, so it gets those wherever it has learned from some.
        """
        some = self.estimated(pieces, counts, int(counts.sum()) // _ALIGNED_SENTENCE, self.slots)
        return replace(
            self,
            long_subwords=round(_ALIGNED_STRETCH * self.long_subwords),
            closing_stops=self.closing_stops or some.closing_stops,
            capitals=self.capitals or some.capitals,
            clauses=self.clauses or some.clauses,
        )


def long_subwords(lengths: np.ndarray) -> int:
    """Return the number of subwords that hardly any of the sentences with these `lengths` exceeds."""
    return max(_LEAST_LONG, int(np.percentile(lengths, _LONG_PERCENTILE)))
