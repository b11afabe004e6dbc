"""Provides the measures that sacrebleu lacks: CCMT's BLEU, and the accuracy of suffix connectors."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

from sacrebleu.metrics import BLEU
from sacrebleu.metrics.bleu import BLEUScore

from ..text.normalising.keys import UNIT, is_suffix_key, unit_key
from ..text.normalising.normalize import normalize_with_spaced_suffixes
from ..text.normalising.suffixes import NNBSP


class StrictCharacterBLEU(BLEU):
    """CCMT's BLEU-5 over characters. Its brevity penalty is strict: a long sentence cannot pay for a short one."""

    def __init__(self) -> None:
        super().__init__(tokenize="char", max_ngram_order=5, smooth_method="none")

    def _compute_segment_statistics(self, hypothesis: str, ref_kwargs: dict[str, Any]) -> list[int]:
        statistics = super()._compute_segment_statistics(hypothesis, ref_kwargs)
        hypothesis_length, reference_length = statistics[:2]
        return [*statistics, min(hypothesis_length, reference_length)]

    def _compute_score_from_stats(self, stats: list[int]) -> BLEUScore:
        *usual, clipped_length = stats
        score = super()._compute_score_from_stats(usual)
        penalty = math.exp(1 - score.ref_len / clipped_length) if clipped_length else 0.0
        value = score.score / score.bp * penalty if score.bp else 0.0  # it replaces sacrebleu's own penalty
        strict = BLEUScore(value, score.counts, score.totals, score.precisions, penalty, score.sys_len, score.ref_len)
        strict.name = "BLEU5-SBP"
        return strict


def connector_counts(hypotheses: Sequence[str], references: Sequence[str]) -> tuple[int, int]:
    """Count the suffixes that a reference attaches by a connector and that its hypothesis also has.

    Return how many of them the hypothesis attaches by a connector too, and how many there are in all.
    """
    attached = shared = 0
    for hypothesis, reference in zip(hypotheses, references, strict=True):
        wanted, _ = _suffixes(reference)
        connected, spaced = _suffixes(hypothesis)
        attached += (wanted & connected).total()
        shared += (wanted & (connected + spaced)).total()
    return attached, shared


def _suffixes(raw: str) -> tuple[Counter[str], Counter[str]]:
    """Count by key the suffixes that follow a connector, and those that follow a plain space."""
    connected: Counter[str] = Counter()
    spaced: Counter[str] = Counter()
    for unit in UNIT.findall(normalize_with_spaced_suffixes(raw)):
        key = unit_key(unit)
        if not is_suffix_key(key):
            continue
        if unit[0] == NNBSP:
            connected[key] += 1
        else:
            spaced[key] += 1
    return connected, spaced
