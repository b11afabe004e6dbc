"""Drops the training pairs whose sides do not translate each other, and describes the scores of all."""

from collections.abc import Callable, Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from ..text.languages import is_chinese, is_mongolian
from .cleaning import LOW_SCORE
from .staged_corpus import TRAIN, StagedCorpus

_BINS, _EXAMPLES, _BAR_WIDTH, _LONGEST_SHOWN = 10, 3, 40, 70


def sides_to_score(languages: Iterable[str]) -> tuple[str, str] | None:
    """Return the first Mongolian and the first Chinese of some codes, if they have both."""
    mongolian, chinese = (next(filter(test, languages), None) for test in (is_mongolian, is_chinese))
    return (mongolian, chinese) if mongolian and chinese else None


class PairFilter(NamedTuple):
    """A function that scores so many rows of Mongolian and Chinese, and the least score of a row that stays."""

    score: Callable[[Iterable[tuple[str, str]], int], np.ndarray]
    least: float

    def apply(self, corpus: StagedCorpus) -> None:
        """Score a corpus's training rows, drop those that score too low, and give the corpus its `pair_scores`."""
        sides, chosen = sides_to_score(corpus.languages), corpus.splits == TRAIN
        if sides is None or not chosen.any():
            return
        scores = np.full(len(corpus), np.nan)
        pairs = zip(corpus.sentences(sides[0], chosen), corpus.sentences(sides[1], chosen), strict=True)
        scores[chosen] = self.score(pairs, int(chosen.sum()))
        is_low = scores < self.least
        corpus.drop(is_low, LOW_SCORE)
        corpus.has_usable_rows = corpus.size(TRAIN) > 0

        def nearest(among: np.ndarray) -> list[dict[str, Any]]:
            rows = np.flatnonzero(among)
            rows = np.sort(rows[np.abs(scores[rows] - self.least).argsort(kind="stable")[:_EXAMPLES]])
            texts = corpus.as_given(np.isin(np.arange(len(corpus)), rows))
            return [
                {"line": int(corpus.line_numbers[row]), "score": round(scores[row], 3), "texts": own}
                for row, (_, own) in zip(rows, texts, strict=True)
            ]

        corpus.pair_scores = {
            "least": self.least,
            "counts_by_tenths": np.histogram(scores[chosen], _BINS, (0, 1))[0].tolist(),
            "barely_dropped": nearest(is_low),
            "barely_kept": nearest(chosen & ~is_low),
        }


def score_lines(scores: Mapping[str, Any]) -> list[str]:
    """Return a corpus's `pair_scores` as the lines of the printed report."""
    counts = scores["counts_by_tenths"]
    lines = [f"scores of the pairs, which are dropped under {scores['least']:g}:"]
    for tenth, count in enumerate(counts):
        bar = "#" * int(np.ceil(_BAR_WIDTH * count / max(counts)))
        lines.append(f"  {tenth / _BINS:.1f} to {(tenth + 1) / _BINS:.1f} {count:>11,} {bar}".rstrip())
    for name in ("barely_dropped", "barely_kept"):
        for row in scores[name]:
            texts = " | ".join(map(_shortened, row["texts"]))
            lines.append(f"  {name.replace('_', ' ')}, line {row['line']} ({row['score']:.2f}): {texts}")
    return lines


def _shortened(text: str) -> str:
    shown = "".join(own if own >= " " and not "\x7f" <= own <= "\x9f" else " " for own in text[:_LONGEST_SHOWN])
    return shown + ("…" if len(text) > _LONGEST_SHOWN else "")
