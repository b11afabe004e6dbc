"""Scores by sacrebleu, with the right tokeniser for each language, and fair to traditional script."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from ..text.languages import is_chinese, is_mongolian
from ..text.normalising.keys import text_key
from ..text.normalising.normalize import normalize
from ..text.normalising.suffixes import NNBSP, STEM_END, SUFFIX, without_selectors
from ..text.scripts import TRADITIONAL, has_script
from .metrics import StrictCharacterBLEU, connector_counts

# BLEU: two lengths, then matches and totals of 4 orders. chrF: three counts for each of 6 orders.
STATISTICS_SIZES = {"bleu": 10, "chrf": 18}
BOOTSTRAP_SAMPLES = 1000

_ANY_SUFFIX = re.compile(f"(?:{NNBSP}|(?<=[{STEM_END}]) )({SUFFIX})")

References = Sequence[Sequence[str]]  # a list of lines for each reference


@dataclass(frozen=True)
class Score:
    value: float
    signature: str
    description: str  # the line that sacrebleu would print


class Comparison(NamedTuple):
    """One score of a system and a baseline, each with half the width of its 95% interval."""

    name: str
    score: float
    interval: float
    baseline: float
    baseline_interval: float
    p_value: float


class _Measure(NamedTuple):
    metric: Metric
    view: Callable[[str], str]  # what is made of a line of traditional script
    label: str = "one-convention"


def in_one_convention(line: str) -> str:
    """The selectors in a suffix are part of the convention: they give it its shape after MVS or a space."""
    return _ANY_SUFFIX.sub(lambda match: NNBSP + without_selectors(match[1]), normalize(line, "mn"))


def _spelling_blind(line: str) -> str:
    return text_key(normalize(line, "mn"), "mn")


class Scorer:
    """Scores text in one language. Only lines of traditional Mongolian are changed before they are scored."""

    def __init__(self, language: str, ccmt: bool = False) -> None:
        self._is_mongolian = is_mongolian(language)
        tokenizer = "zh" if is_chinese(language) else "intl" if self._is_mongolian else "13a"
        self._measures = {
            "bleu": _Measure(BLEU(tokenize=tokenizer), in_one_convention),
            "chrf": _Measure(CHRF(), in_one_convention),
        }
        if ccmt:
            self._measures["bleu5_sbp"] = _Measure(StrictCharacterBLEU(), in_one_convention)
        self._blind = _Measure(BLEU(tokenize=tokenizer), _spelling_blind, "spelling-blind")

    def score(self, hypotheses: Sequence[str], *references: Sequence[str]) -> dict[str, Score]:
        is_traditional = self._is_traditional(references)
        scores = {}
        for name, measure in self._measures_for(references).items():
            hypothesis_lines, *reference_lines = self._viewed(measure, hypotheses, *references)
            score = measure.metric.corpus_score(hypothesis_lines, reference_lines)
            signature = str(measure.metric.get_signature()) + f"|mong:{measure.label}" * is_traditional
            scores[name] = Score(score.score, signature, score.format(width=2, signature=signature))
        attached, shared = connector_counts(hypotheses, references[0]) if is_traditional else (0, 0)
        if shared:
            value = 100 * attached / shared
            text = f"connector accuracy = {value:.2f} ({attached:,} of {shared:,} suffixes)"
            scores["connector_accuracy"] = Score(value, f"suffixes:{shared}", text)
        return scores

    def compare(
        self, hypotheses: Sequence[str], baseline: Sequence[str], *references: Sequence[str]
    ) -> dict[str, Comparison]:
        """sacrebleu's paired bootstrap."""
        from sacrebleu.significance import PairedTest

        comparisons = {}
        for name, measure in self._measures_for(references).items():
            ours, theirs, *reference_lines = self._viewed(measure, hypotheses, baseline, *references)
            systems: list[tuple[str, Sequence[str]]] = [("baseline", theirs), ("system", ours)]
            _, results = PairedTest(systems, {name: measure.metric}, reference_lines, "bs", BOOTSTRAP_SAMPLES)()
            label, (old, new) = next(item for item in results.items() if item[0] != "System")
            label = f"spelling-blind {label}" if measure is self._blind else label
            # sacrebleu finds the smallest p-value of all for a system that equals the baseline.
            p_value = 1.0 if new.score == old.score else new.p_value  # type: ignore[union-attr]
            figures = (new.score, new.ci, old.score, old.ci, p_value)  # type: ignore[union-attr]
            comparisons[name] = Comparison(label, *map(float, figures))  # type: ignore[arg-type]
        return comparisons

    def statistics(self, name: str, hypotheses: Sequence[str], references: Sequence[str]) -> list[int]:
        """Counts that can be summed over batches and devices, and then given to `from_statistics`."""
        measure = self._measures[name]
        hypothesis_lines, *reference_lines = self._viewed(measure, hypotheses, references)
        rows = measure.metric._extract_corpus_statistics(hypothesis_lines, reference_lines)
        return [sum(column) for column in zip(*rows, strict=True)]

    def from_statistics(self, name: str, statistics: Sequence[int]) -> float:
        return self._measures[name].metric._compute_score_from_stats(list(statistics)).score

    def _is_traditional(self, references: References) -> bool:
        return self._is_mongolian and any(has_script(line, TRADITIONAL) for lines in references for line in lines)

    def _measures_for(self, references: References) -> dict[str, _Measure]:
        return self._measures | ({"bleu_spelling_blind": self._blind} if self._is_traditional(references) else {})

    def _viewed(self, measure: _Measure, *texts: Sequence[str]) -> list[list[str]]:
        if len(set(map(len, texts))) > 1:  # sacrebleu would score the shortest list without complaint
            raise ValueError(f"unequal numbers of lines: {', '.join(str(len(lines)) for lines in texts)}")
        return [
            [measure.view(line) if self._is_mongolian and has_script(line, TRADITIONAL) else line for line in lines]
            for lines in texts
        ]
