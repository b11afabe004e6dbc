"""Scores translations with sacrebleu, using the right tokeniser for each language.

Traditional Mongolian is first put in one suffix convention, so that a system is not marked down for choosing another.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from sacrebleu.metrics import BLEU, CHRF
from sacrebleu.metrics.base import Metric

from ..text.languages import is_chinese, is_mongolian
from ..text.normalising.keys import text_key
from ..text.normalising.normalize import normalize
from ..text.normalising.suffixes import NNBSP, STEM_END, SUFFIX, without_selectors
from ..text.scripts import TRADITIONAL, has_script
from .metrics import StrictCharacterBLEU, connector_counts

# The length of the result of `Scorer.statistics`. BLEU has two lengths, and then the matches and totals of 4 orders
# of n-grams. chrF has three counts for each of 6 orders.
STATISTICS_SIZES = {"bleu": 10, "chrf": 18}
BOOTSTRAP_SAMPLES = 1000

_ANY_SUFFIX = re.compile(f"(?:{NNBSP}|(?<=[{STEM_END}]) )({SUFFIX})")  # after a connector or a plain space

References = Sequence[Sequence[str]]  # a list of lines for each reference


@dataclass(frozen=True)
class Score:
    """One metric's score of a corpus, with the signature that says how it was computed."""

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
    """A metric, with what is done to a line of traditional script before the metric sees it."""

    metric: Metric
    view: Callable[[str], str]
    label: str = "one-convention"  # the name of the view in a signature


def in_one_convention(line: str) -> str:
    """Normalise a line of traditional script, and attach every suffix by NNBSP, even one that might be a word.

    The selectors in a suffix go too. They are part of the convention, as they give it its shape after MVS or a space.
    """
    return _ANY_SUFFIX.sub(lambda match: NNBSP + without_selectors(match[1]), normalize(line, "mn"))


def _spelling_blind(line: str) -> str:
    return text_key(normalize(line, "mn"), "mn")


def _tokenizer(language: str) -> str:
    """Return the name of sacrebleu's tokeniser for a language. Its default leaves Mongolian punctuation on words."""
    if is_chinese(language):
        return "zh"
    if is_mongolian(language):
        return "intl"
    return "13a"


class Scorer:
    """Scores translations into one language. Only lines of traditional Mongolian are changed before they are scored.

    Args:
        language: The code of the language.
        ccmt: Whether to add CCMT's character BLEU-5 to BLEU and chrF.
    """

    def __init__(self, language: str, ccmt: bool = False) -> None:
        self._is_mongolian = is_mongolian(language)
        tokenizer = _tokenizer(language)
        self._measures = {
            "bleu": _Measure(BLEU(tokenize=tokenizer), in_one_convention),
            "chrf": _Measure(CHRF(), in_one_convention),
        }
        if ccmt:
            self._measures["bleu5_sbp"] = _Measure(StrictCharacterBLEU(), in_one_convention)
        self._blind = _Measure(BLEU(tokenize=tokenizer), _spelling_blind, "spelling-blind")

    def score(self, hypotheses: Sequence[str], *references: Sequence[str]) -> dict[str, Score]:
        """Score the hypotheses against one or more references, each with a line for each hypothesis.

        The result has "bleu" and "chrf", and "bleu5_sbp" for CCMT. Traditional script adds "bleu_spelling_blind",
        and "connector_accuracy" if the hypotheses share any suffix with the first reference.
        """
        is_traditional = self._is_traditional(references)
        scores = {}
        for name, measure in self._measures_for(references).items():
            hypothesis_lines, *reference_lines = self._viewed(measure, hypotheses, *references)
            score = measure.metric.corpus_score(hypothesis_lines, reference_lines)
            signature = str(measure.metric.get_signature())
            if is_traditional:
                signature += f"|mong:{measure.label}"
            scores[name] = Score(score.score, signature, score.format(width=2, signature=signature))
        if is_traditional:
            attached, shared = connector_counts(hypotheses, references[0])
            if shared:
                value = 100 * attached / shared
                description = f"connector accuracy = {value:.2f} ({attached:,} of {shared:,} suffixes)"
                scores["connector_accuracy"] = Score(value, f"suffixes:{shared}", description)
        return scores

    def compare(
        self, hypotheses: Sequence[str], baseline: Sequence[str], *references: Sequence[str]
    ) -> dict[str, Comparison]:
        """Compare the hypotheses with a baseline's by sacrebleu's paired bootstrap, under the names of `score`."""
        from sacrebleu.significance import PairedTest

        comparisons = {}
        for name, measure in self._measures_for(references).items():
            system_lines, baseline_lines, *reference_lines = self._viewed(measure, hypotheses, baseline, *references)
            systems: list[tuple[str, Sequence[str]]] = [("baseline", baseline_lines), ("system", system_lines)]
            test = PairedTest(
                systems, {name: measure.metric}, reference_lines, test_type="bs", n_samples=BOOTSTRAP_SAMPLES
            )
            columns: dict[str, Any] = test()[1]  # the systems' names, and their results under the metric's own name
            label = next(column for column in columns if column != "System")
            of_baseline, of_system = columns[label]
            # sacrebleu finds the smallest p-value of all for a system that equals the baseline.
            p_value = 1.0 if of_system.score == of_baseline.score else of_system.p_value
            comparisons[name] = Comparison(
                name=f"spelling-blind {label}" if measure is self._blind else label,
                score=float(of_system.score),
                interval=float(of_system.ci),
                baseline=float(of_baseline.score),
                baseline_interval=float(of_baseline.ci),
                p_value=float(p_value),
            )
        return comparisons

    def sentence_scores(self, hypotheses: Sequence[str], *references: Sequence[str]) -> list[float]:
        """Return the chrF of each hypothesis, which suits single sentences better than BLEU does."""
        measure = self._measures["chrf"]
        rows = zip(*self._viewed(measure, hypotheses, *references), strict=True)
        return [measure.metric.sentence_score(hypothesis, own).score for hypothesis, *own in rows]

    def statistics(self, name: str, hypotheses: Sequence[str], references: Sequence[str]) -> list[int]:
        """Return the counts behind the metric `name`, which can be summed over batches and devices."""
        measure = self._measures[name]
        hypothesis_lines, *reference_lines = self._viewed(measure, hypotheses, references)
        rows = measure.metric._extract_corpus_statistics(hypothesis_lines, reference_lines)
        return [sum(column) for column in zip(*rows, strict=True)]

    def from_statistics(self, name: str, statistics: Sequence[int]) -> float:
        """Return the score of the metric `name` for a sum of results of `statistics`."""
        return self._measures[name].metric._compute_score_from_stats(list(statistics)).score

    def _is_traditional(self, references: References) -> bool:
        return self._is_mongolian and any(has_script(line, TRADITIONAL) for lines in references for line in lines)

    def _measures_for(self, references: References) -> dict[str, _Measure]:
        if self._is_traditional(references):
            return {**self._measures, "bleu_spelling_blind": self._blind}
        return self._measures

    def _viewed(self, measure: _Measure, *texts: Sequence[str]) -> list[list[str]]:
        """Return each list of lines as the measure's metric is to see it."""
        if len(set(map(len, texts))) > 1:  # sacrebleu would score the shortest list without complaint
            raise ValueError(f"unequal numbers of lines: {', '.join(str(len(lines)) for lines in texts)}")

        def viewed(line: str) -> str:
            return measure.view(line) if self._is_mongolian and has_script(line, TRADITIONAL) else line

        return [list(map(viewed, lines)) for lines in texts]
