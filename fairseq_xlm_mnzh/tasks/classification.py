"""xlm_classification: label sentences or pairs of sentences, in the languages trained on and in the others."""

import logging
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Optional

import numpy as np
from fairseq.dataclass import ChoiceEnum
from fairseq.tasks import register_task

from ..criterions.classification import NAME
from ..data.batches import BatchSource
from ..data.examples import FIRST_LABEL, UNKNOWN_LABEL, LabelledExamples
from ..data.pairs import Side
from ..data.words import WordCutter
from ..errors import UserError
from ..models.config import option
from ..storage.checkpoints import CLASSIFIER
from ..storage.training_history import LABELLED
from ..text.languages import parse_languages
from ..text.tokenising.subwords import PAD
from .base import XlmConfig, XlmTask
from .switching import SwitchingOptions, build_switchers

logger = logging.getLogger(__name__)

Pooling: Any = ChoiceEnum(["first", "mean"])
_MOST_LABELS = 10_000
_RATE_SHARE, _WARMUP_UPDATES = 0.2, 100  # tuning wants less than the size's own rate


@dataclass
class ClassificationConfig(SwitchingOptions, XlmConfig):
    train_langs: Optional[str] = option(None, "train on these languages alone, and validate on all (default: all)")
    pooling: Pooling = option("first", "read the first state of the last layer, as XLM does, or the mean of them")
    language_swap: float = option(
        0.5, "the chance that a training batch gets the language embedding of a language that is not trained on"
    )


@register_task(NAME, dataclass=ClassificationConfig)
class XlmClassificationTask(XlmTask):
    kind = CLASSIFIER
    criterion_name = NAME
    figures = ("acc",)

    def __init__(self, cfg: ClassificationConfig) -> None:
        super().__init__(cfg)
        self._trained = parse_languages(cfg.train_langs) if cfg.train_langs else self.languages
        for language in self._trained:
            self.folder.language_index(language)
        if not 0 <= cfg.language_swap <= 1:
            raise UserError("--language-swap must lie between 0 and 1.")

    @classmethod
    def set_command_defaults(cls, parser: ArgumentParser, architecture: str | None) -> None:
        super().set_command_defaults(parser, architecture)
        if parser.get_default("max_update") is not None:
            parser.set_defaults(lr=[_RATE_SHARE * parser.get_default("lr")[0]], warmup_updates=_WARMUP_UPDATES)

    @classmethod
    def default_best_metric(cls, args: Namespace) -> str:
        """A language that is to be tested without training must not choose the checkpoint."""
        trained = parse_languages(args.train_langs) if args.train_langs else []
        return f"acc_{trained[0]}" if trained else "acc"

    def model_facts(self) -> dict[str, Any]:
        found = [pair for language in self._trained for pair in self.folder.labelled("train", language)]
        labels = sorted({label for corpus, _ in found for label in self.folder.labels(corpus, "train")} - {""})
        if not 1 < len(labels) <= _MOST_LABELS:
            raise UserError(
                f"{self.cfg.data} has {len(labels):,} labels in its training text of {' and '.join(self._trained)}. "
                f"Prepare it with --labelled-train, or with labels beside the pairs: 2 to {_MOST_LABELS:,} of them."
            )
        return {"labels": labels, "pooling": str(self.cfg.pooling), "sentences": 1 if found[0][1] is None else 2}

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        languages = [
            code for code in (self._trained if training else self.languages) if self.folder.labelled(split, code)
        ]
        sources = [self._examples(split, language) for language in languages]
        # A classifier that sees one language embedding comes to lean on it, and is then misled by another.
        untrained = tuple(self.folder.language_index(code) for code in self.languages if code not in self._trained)
        if not training:
            return sources
        for language, source in zip(languages, sources, strict=True):
            source.other_languages, source.swap_chance = untrained, self.cfg.language_swap
            corpora = [first for first, _ in self.folder.labelled(split, language)]
            self.stage_log.note_corpora(LABELLED, corpora, split, [language])
        if self.cfg.code_switch:
            cutter = WordCutter(self.folder.pipeline.subwords.pieces)
            switchers = build_switchers(
                self.cfg,
                self.folder,
                self.languages,
                lambda code: self.store(self.folder.monolingual(split, code), split, code, "source"),
                self.stage_log,
            )
            for source in sources:
                if switcher := switchers.get(source.name):
                    source.switching = cutter, switcher
        return sources

    def _examples(self, split: str, language: str) -> LabelledExamples:
        assert self.record is not None
        found, index = self.folder.labelled(split, language), self.folder.language_index(language)
        for corpus, second in found:
            if (1 if second is None else 2) != self.record.sentences:
                raise UserError(
                    f"{corpus.origin} does not have {self.record.sentences} sentence(s) an example, as the first "
                    "training file does. Prepare single sentences and pairs of them in separate folders."
                )
        firsts, seconds = [first for first, _ in found], [second for _, second in found if second]
        sides = (
            Side(index, self.store(firsts, split, language, "source")),
            Side(index, self.store(seconds, split, language, "source") if seconds else None),
        )
        ids = {"": PAD} | {label: place for place, label in enumerate(self.record.labels, FIRST_LABEL)}
        labels = [label for corpus in firsts for label in self.folder.labels(corpus, split)]
        targets = np.array([ids.get(label, UNKNOWN_LABEL) for label in labels])
        for target, fate in ((PAD, "no label, and are left out"), (UNKNOWN_LABEL, "a new label, and count as wrong")):
            if count := int((targets == target).sum()):
                logger.warning(f"{split} {language}: {count:,} of {len(targets):,} rows have {fate}")
        return LabelledExamples(language, sides, targets, self.most_tokens - 1)
