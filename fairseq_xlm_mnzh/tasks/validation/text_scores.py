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

from ...criterions import tally
from ...scoring.scorer import STATISTICS_SIZES, Scorer


class ValidationScores:
    """Scores of each direction, from counts that are summed over batches and devices."""

    def __init__(self, target_languages: Mapping[str, str], metrics_by_name: Mapping[str, str]) -> None:
        self._scorers = {direction: Scorer(language) for direction, language in target_languages.items()}
        self._metrics = metrics_by_name

    def logging_output(self, direction: str, hypotheses: Sequence[str], references: Sequence[str]) -> dict[str, int]:
        counts = {
            f"{name}{index}": count
            for name, metric in self._metrics.items()
            for index, count in enumerate(self._scorers[direction].statistics(metric, hypotheses, references))
        }
        return tally.spread(counts, direction, self._scorers)

    def blank(self) -> dict[str, int]:
        """The same keys, for a batch that is not scored."""
        return dict.fromkeys(self.logging_output(next(iter(self._scorers)), ["a"], ["a"]), 0)

    def log(self, directions: Sequence[str]) -> None:
        """Log each direction's scores and their mean. The criterion has added up the counts."""
        for name in self._metrics if directions else ():
            metrics.log_derived(name, partial(self._mean, name, directions), priority=22)
            for direction in directions:
                metrics.log_derived(f"{name}_{direction}", partial(self._mean, name, [direction]), priority=23)

    def _mean(self, name: str, directions: Sequence[str], meters: MetersDict) -> float:
        total, metric = 0.0, self._metrics[name]
        for direction in directions:
            sums = tally.sums_over(meters, [direction])
            counts = [round(sums(f"{name}{index}")) for index in range(STATISTICS_SIZES[metric])]
            total += self._scorers[direction].from_statistics(metric, counts)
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
