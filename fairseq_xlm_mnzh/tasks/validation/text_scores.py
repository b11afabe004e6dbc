"""Gives fairseq BLEU and chrF on raw text, for validation and for the last line of fairseq-generate."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Optional

from fairseq.dataclass import FairseqDataclass
from fairseq.logging import metrics
from fairseq.logging.meters import MetersDict
from fairseq.scoring import BaseScorer, register_scorer
from omegaconf import II

from ...criterions import meters
from ...scoring.scorer import STATISTICS_SIZES, Scorer


class ValidationScores:
    """Scores each direction's translations, from statistics that are summed over batches and devices.

    `target_languages` maps each direction to its target's code. `metrics_by_name` maps each name in the log to the
    metric that it stands for, as in {"round_trip": "chrf"}.
    """

    def __init__(self, target_languages: Mapping[str, str], metrics_by_name: Mapping[str, str]) -> None:
        self._scorers = {direction: Scorer(language) for direction, language in target_languages.items()}
        self._metrics = metrics_by_name

    def logging_output(self, direction: str, hypotheses: Sequence[str], references: Sequence[str]) -> dict[str, int]:
        """Return the statistics of one batch of `hypotheses`, each of which has one of the `references`."""
        counts = {}
        for name, metric in self._metrics.items():
            statistics = self._scorers[direction].statistics(metric, hypotheses, references)
            for index, count in enumerate(statistics):
                counts[f"{name}{index}"] = count
        return meters.spread(counts, direction, self._scorers)

    def blank(self) -> dict[str, int]:
        """Return zeros under the keys of `logging_output`, for a batch that is not scored."""
        any_direction = next(iter(self._scorers))
        return dict.fromkeys(self.logging_output(any_direction, ["a"], ["a"]), 0)

    def log(self, directions: Sequence[str]) -> None:
        """Log the scores of the `directions` and their mean, once the criterion has added up the statistics."""
        if not directions:
            return
        for name in self._metrics:
            metrics.log_derived(name, partial(self._mean, name, directions), priority=22)
            for direction in directions:
                metrics.log_derived(f"{name}_{direction}", partial(self._mean, name, [direction]), priority=23)

    def _mean(self, name: str, directions: Sequence[str], logged: MetersDict) -> float:
        metric = self._metrics[name]
        total = 0.0
        for direction in directions:
            sums = meters.sums_over(logged, [direction])
            counts = [round(sums(f"{name}{index}")) for index in range(STATISTICS_SIZES[metric])]
            total += self._scorers[direction].from_statistics(metric, counts)
        return round(total / len(directions), 2)


@dataclass
class TextScorerConfig(FairseqDataclass):
    """The settings of --scoring xlm_text, which takes the target language from the task."""

    target_lang: Optional[str] = II("task.target_lang")


@register_scorer("xlm_text", dataclass=TextScorerConfig)
class XlmTextScorer(BaseScorer):
    """Scores the output of fairseq-generate as raw text, where fairseq's default scorer would compare subword ids."""

    def score(self) -> float:
        """Return the BLEU of all the translations that were added."""
        return Scorer(self.cfg.target_lang).score(self.pred, self.ref)["bleu"].value

    def result_string(self) -> str:
        """Return every score, as the line that fairseq-generate prints last."""
        scores = Scorer(self.cfg.target_lang).score(self.pred, self.ref)
        return " | ".join(score.description for score in scores.values())
