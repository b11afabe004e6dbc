"""Defines --task xlm_classification, which trains a classifier of sentences or of pairs of sentences."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
from fairseq.dataclass import ChoiceEnum
from fairseq.tasks import register_task

from ..config_fields import option
from ..data.batches import BatchSource
from ..data.examples import FIRST_LABEL, UNKNOWN_LABEL, LabelledExamples
from ..data.pairs import Side
from ..errors import UserError
from ..storage.model_record import CLASSIFIER
from ..storage.prepared_folder import Corpus
from ..storage.training_history import LABELLED
from ..text.languages import parse_languages
from ..text.tokenising.subwords import PAD
from .base import XlmConfig, XlmTask
from .switching import CodeSwitchingOptions, build_switchers

logger = logging.getLogger(__name__)

Pooling: Any = ChoiceEnum(["first", "mean"])
_MOST_LABELS = 10_000
_RATE_SHARE = 0.2  # fine-tuning wants less than the learning rate of the model's size
_WARMUP_UPDATES = 100


def _sentences_in_example(second_sentences: Corpus | None) -> int:
    return 1 if second_sentences is None else 2


@dataclass
class XlmClassificationConfig(CodeSwitchingOptions, XlmConfig):
    """The options of xlm_classification."""

    train_langs: Optional[str] = option(
        None, "train the classifier on these languages alone; validation uses all (default: all)"
    )
    pooling: Pooling = option(
        "first", "classify from the last layer's first state, as XLM does, or from the mean of its states"
    )
    language_swap: float = option(
        0.5, "the chance that a training batch gets the language embedding of a language that is not trained on"
    )


@register_task("xlm_classification", dataclass=XlmClassificationConfig)
class XlmClassificationTask(XlmTask):
    """Trains a classifier on labelled examples in some languages, and validates it in all that have examples."""

    kind = CLASSIFIER
    criterion_name = "xlm_classification"
    metric_names = ("acc",)

    def __init__(self, cfg: XlmClassificationConfig) -> None:
        super().__init__(cfg)
        self._trained = parse_languages(cfg.train_langs) if cfg.train_langs else self.languages
        for language in self._trained:
            self.folder.language_index(language)
        if not 0 <= cfg.language_swap <= 1:
            raise UserError("--language-swap must lie between 0 and 1.")

    @classmethod
    def set_command_defaults(cls, parser: ArgumentParser, architecture: str | None) -> None:
        """Set the usual defaults, but with the lower learning rate and shorter warm-up of fine-tuning."""
        super().set_command_defaults(parser, architecture)
        if parser.get_default("max_update") is not None:
            parser.set_defaults(lr=[_RATE_SHARE * parser.get_default("lr")[0]], warmup_updates=_WARMUP_UPDATES)

    @classmethod
    def default_best_metric(cls, args: Namespace) -> str:
        """Return the accuracy of the first of --train-langs, or else the overall accuracy.

        A language that is to be tested without training must not choose the checkpoint.
        """
        trained = parse_languages(args.train_langs) if args.train_langs else []
        if not trained:
            return "acc"
        return f"acc_{trained[0]}"

    def model_facts(self) -> dict[str, Any]:
        """Return a new classifier's labels, its pooling, and the number of sentences in an example."""
        corpora = [pair for language in self._trained for pair in self.folder.labelled("train", language)]
        labels = sorted({label for first, _ in corpora for label in self.folder.labels(first, "train")} - {""})
        if not 1 < len(labels) <= _MOST_LABELS:
            raise UserError(
                f"{self.cfg.data} has {len(labels):,} labels in its training text of {' and '.join(self._trained)}. "
                f"Prepare it with --labelled-train, or with labels beside the pairs: 2 to {_MOST_LABELS:,} of them."
            )
        _, second = corpora[0]
        return {"labels": labels, "pooling": str(self.cfg.pooling), "sentences": _sentences_in_example(second)}

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        """Return the examples of each language that has some in the split. Training takes only --train-langs."""
        wanted = self._trained if training else self.languages
        sources = [self._examples(split, language) for language in wanted if self.folder.labelled(split, language)]
        if not training:
            return sources
        # A classifier that sees one language embedding comes to lean on it, and is then misled by another.
        untrained = tuple(self.folder.language_index(code) for code in self.languages if code not in self._trained)
        for source in sources:
            source.other_languages = untrained
            source.swap_chance = self.cfg.language_swap
            corpora = [first for first, _ in self.folder.labelled(split, source.name)]
            self.stage_log.note_corpora(LABELLED, corpora, split, [source.name])
        switchers = build_switchers(self, split)
        for source in sources:
            source.switcher = switchers.get(source.name)
        return sources

    def _examples(self, split: str, language: str) -> LabelledExamples:
        assert self.record is not None
        corpora = self.folder.labelled(split, language)
        for first, second in corpora:
            if _sentences_in_example(second) != self.record.sentences:
                raise UserError(
                    f"{first.origin} does not have {self.record.sentences} sentence(s) an example, as the first "
                    "training file does. Prepare single sentences and pairs of them in separate folders."
                )
        firsts = [first for first, _ in corpora]
        seconds = [second for _, second in corpora if second is not None]
        first_side = self.side(firsts, split, language, "source")
        second_side = self.side(seconds, split, language, "source") if seconds else Side(first_side.language, None)
        targets = self._targets(firsts, split, language)
        return LabelledExamples(language, (first_side, second_side), targets, self.most_tokens - 1)

    def _targets(self, corpora: list[Corpus], split: str, language: str) -> np.ndarray:
        """Return each row's target, and warn of the rows whose label is missing or new."""
        assert self.record is not None
        target_of = {"": PAD} | {label: target for target, label in enumerate(self.record.labels, FIRST_LABEL)}
        labels = [label for corpus in corpora for label in self.folder.labels(corpus, split)]
        targets = np.array([target_of.get(label, UNKNOWN_LABEL) for label in labels])
        for target, fate in ((PAD, "no label, and are left out"), (UNKNOWN_LABEL, "a new label, and count as wrong")):
            if count := int((targets == target).sum()):
                logger.warning(f"{split} {language}: {count:,} of {len(targets):,} rows have {fate}")
        return targets
