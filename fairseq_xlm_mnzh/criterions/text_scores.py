"""BLEU and chrF on raw text, for validation and for the last line of fairseq-generate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Optional

from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.logging.meters import MetersDict
from fairseq.scoring import BaseScorer, register_scorer
from omegaconf import II

from ..text.scores import STATISTICS_SIZES, Scorer
from . import tally


class ValidationScores:
    """Scores of each direction, from counts that are summed over batches and devices."""

    def __init__(self, target_languages: Mapping[str, str]) -> None:
        self._scorers = {direction: Scorer(language) for direction, language in target_languages.items()}

    def logging_output(self, direction: str, hypotheses: Sequence[str], references: Sequence[str]) -> dict[str, int]:
        counts = {
            f"{name}{index}": count
            for name in STATISTICS_SIZES
            for index, count in enumerate(self._scorers[direction].statistics(name, hypotheses, references))
        }
        return tally.spread(counts, direction, self._scorers)

    def log(self, directions: Sequence[str]) -> None:
        """Log each direction's scores and their mean. The criterion has added up the counts."""
        for name in STATISTICS_SIZES:
            metrics.log_derived(name, partial(self._mean, name, directions), priority=22)
            for direction in directions:
                metrics.log_derived(f"{name}_{direction}", partial(self._mean, name, [direction]), priority=23)

    def _mean(self, name: str, directions: Sequence[str], meters: MetersDict) -> float:
        total = 0.0
        for direction in directions:
            sums = tally.sums_over(meters, [direction])
            counts = [round(sums(f"{name}{index}")) for index in range(STATISTICS_SIZES[name])]
            total += self._scorers[direction].from_statistics(name, counts)
        return round(total / len(directions), 2)


@dataclass
class TextScorerConfig(FairseqDataclass):
    target_lang: Optional[str] = II("task.target_lang")


@register_scorer("xlm_text", dataclass=TextScorerConfig)
class XlmTextScorer(BaseScorer):
    """fairseq's default scorer computes BLEU over subword ids."""

    def score(self) -> float:
        return Scorer(self.cfg.target_lang).score(self.pred, self.ref)["bleu"].value

    def result_string(self) -> str:
        scores = Scorer(self.cfg.target_lang).score(self.pred, self.ref)
        return " | ".join(score.description for score in scores.values())
