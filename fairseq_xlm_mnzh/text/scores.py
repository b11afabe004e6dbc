"""BLEU and chrF by sacrebleu, with the right tokeniser for each language."""

from collections.abc import Sequence
from dataclasses import dataclass

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from .languages import is_chinese, is_mongolian

# BLEU: two lengths, then matches and totals of 4 orders. chrF: three counts for each of 6 orders.
STATISTICS_SIZES = {"bleu": 10, "chrf": 18}


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    description: str  # the line that sacrebleu would print


class Scorer:
    """Scores text in one language."""

    def __init__(self, language: str) -> None:
        tokenizer = "zh" if is_chinese(language) else "intl" if is_mongolian(language) else "13a"
        self._metrics: dict[str, Metric] = {"bleu": BLEU(tokenize=tokenizer), "chrf": CHRF()}

    def score(self, hypotheses: Sequence[str], references: Sequence[str]) -> dict[str, Score]:
        _check_lengths(hypotheses, references)
        scores = {}
        for name, metric in self._metrics.items():
            score = metric.corpus_score(hypotheses, [references])
            signature = str(metric.get_signature())
            scores[name] = Score(score.score, signature, score.format(width=2, signature=signature))
        return scores

    def statistics(self, name: str, hypotheses: Sequence[str], references: Sequence[str]) -> list[int]:
        """Counts that can be summed over batches and devices, and then given to `from_statistics`."""
        _check_lengths(hypotheses, references)
        rows = self._metrics[name]._extract_corpus_statistics(hypotheses, [references])
        return [sum(column) for column in zip(*rows, strict=True)]

    def from_statistics(self, name: str, statistics: Sequence[int]) -> float:
        return self._metrics[name]._compute_score_from_stats(list(statistics)).score


def _check_lengths(hypotheses: Sequence[str], references: Sequence[str]) -> None:
    # sacrebleu would score the shorter list without complaint.
    if len(hypotheses) != len(references):
        raise ValueError(f"{len(hypotheses)} hypotheses for {len(references)} references")
