"""Defines --task xlm_translation: supervised translation, in every direction that has pairs or in the one asked for."""

import itertools
import logging
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Optional

import numpy as np
from fairseq.tasks import register_task
from torch import Tensor

from ..aligned.batches import StatePairs
from ..aligned.options import AlignedOptions, check_options, pair_noise
from ..config_fields import option
from ..criterions import meters
from ..data.batches import Batch, BatchSource, Split
from ..data.corpus_weights import row_weights
from ..data.document_batches import DocumentPairs
from ..data.noise import tag_as_back_translated
from ..data.pairs import PairTransform, Side, TranslationPairs
from ..data.subword_sampling import SubwordSampling
from ..errors import UserError
from ..search.step_processors import MAX_LEN_A, MAX_LEN_B
from ..storage.prepared_folder import DICTIONARY, Corpus
from ..storage.token_files import TokenStore
from ..storage.training_history import BACK_TRANSLATED, PAIRS
from .directions import GeneratingConfig
from .fairseq_backend import FairseqBackend
from .generation import GeneratingTask
from .raw_sources import HeldOutPairs
from .validation.collapse import CollapseSignals
from .validation.text_scores import ValidationScores

logger = logging.getLogger(__name__)

MONOLINGUAL = "mono"  # a subset to generate from: the monolingual training text of the source language
_LEAST_ROWS_READ = 1e-6  # in a pass; --corpus-weights valid brings a corpus ever closer to none, but not to 0


@dataclass
class XlmTranslationConfig(AlignedOptions, GeneratingConfig):
    """The options of xlm_translation."""

    no_eval_bleu: bool = option(False, "skip BLEU and chrF in validation, and so do not translate the validation pairs")
    eval_beam: int = option(1, "the beam size for validation BLEU and chrF")
    back_translations: Optional[str] = option(
        None, "also train on this output folder of the recipe back_translate, with <bt> before each source"
    )
    pair_weight: float = option(1.0, "multiplies the chance that a batch holds real pairs, not --back-translations")
    subword_sampling: float = option(0.0, "the chance that a subword of a training sentence is cut in two")
    corpus_weights: Optional[str] = option(
        None,
        "how often each file of pairs is read, such as a.tsv=3,b.tmx=0.5; or valid, to match the validation set; "
        "or valid:0.5, to go half of the way",
    )


@register_task("xlm_translation", dataclass=XlmTranslationConfig)
class XlmTranslationTask(GeneratingTask):
    """Trains a translator on pairs, and validates it by translating raw text as a user would."""

    criterion_name = "xlm_translation"

    def __init__(self, cfg: XlmTranslationConfig) -> None:
        super().__init__(cfg)
        self._requested = {
            f"{source}-{target}": (source, target)
            for source, target in itertools.permutations(self.languages, 2)
            if cfg.source_lang in (None, source) and cfg.target_lang in (None, target)
        }
        self.directions = [list(pair) for pair in self._requested.values() if self.folder.parallel("train", *pair)]
        if cfg.eval_beam < 1 or cfg.pair_weight <= 0:
            raise UserError("--eval-beam must be at least 1, and --pair-weight above 0.")
        if not 0 <= cfg.subword_sampling < 1:
            raise UserError("--subword-sampling must be at least 0 and below 1.")
        check_options(cfg, AlignedOptions)
        self.metric_names = ("ppl",) if cfg.no_eval_bleu else ("ppl", "bleu", "chrf")
        targets = {name: target for name, (_, target) in self._requested.items()}
        self.scores = ValidationScores(targets, {"bleu": "bleu", "chrf": "chrf"})
        self.signals = CollapseSignals({name: self.folder.pipeline.languages[code] for name, code in targets.items()})

    @classmethod
    def default_best_metric(cls, args: Namespace) -> str:
        return "loss" if args.no_eval_bleu else "bleu"

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if not from_checkpoint and not self.directions:
            raise UserError(
                f"{self.cfg.data} has no training pairs in the direction asked for. "
                "Prepare it with --train, and check -s, -t and --langs; or use --task xlm_unmt."
            )
        return super().build_model(cfg, from_checkpoint)

    # Data.

    @cached_property
    def training_transforms(self) -> tuple[PairTransform, ...]:
        """What is applied to every training pair as it is batched."""
        chance = self.cfg.subword_sampling
        return (SubwordSampling(self.folder.pipeline, chance),) if chance else ()

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        if split == MONOLINGUAL:
            return [self._monolingual(name, *pair) for name, pair in self._requested.items()]
        found = (self._pairs(name, split, *pair, training) for name, pair in self._requested.items())
        sources = [source for source in found if source is not None]
        if training and self.memory_length and not any(isinstance(source, DocumentPairs) for source in sources):
            raise UserError(
                f"{self.cfg.data} has no pairs in documents. Prepare them with document ids, or drop --mem-len."
            )
        if training and (path := self.cfg.back_translations):
            tagged = [self._back_translations(name, *pair) for name, pair in self._requested.items()]
            if not any(tagged):
                raise UserError(f"{path} has no back-translations for these directions. See the recipe back_translate.")
            sources += filter(None, tagged)
        return sources

    def _pairs(self, name: str, split: str, source: str, target: str, training: bool) -> BatchSource | None:
        if not (corpora := self.folder.parallel(split, source, target, with_slots=training)):
            return None
        sides = self.side(corpora, split, source, "source"), self.side(corpora, split, target, "target")
        if split == "train":  # the data folder keeps no raw text of it
            pairs = TranslationPairs(name, sides, self.most_tokens, training)
        else:
            pairs = HeldOutPairs(name, sides, self.most_tokens, training)
            pairs.raw_sources = self.folder.references(corpora, split, source)
            pairs.references = self.folder.references(corpora, split, target)
        remembers = self.memory_length and any(corpus.has_documents for corpus in corpora)
        if training:
            pairs.transforms = self.training_transforms
            if remembers and self.cfg.corpus_weights:
                raise UserError("With memory, documents are read whole and once. Drop --corpus-weights or --mem-len.")
            self.stage_log.note_corpora(PAIRS, self._weigh(pairs, corpora, (source, target)), split, (source, target))
        batches: BatchSource = pairs
        if remembers:
            batches = DocumentPairs(pairs, self.folder.document_starts(corpora, split))
        elif training and self.state_store:
            batches = StatePairs(pairs, self.state_store, pair_noise(self.cfg))
        batches.weight = self.cfg.pair_weight
        return batches

    def _weigh(self, pairs: TranslationPairs, corpora: list[Corpus], direction: tuple[str, str]) -> list[Corpus]:
        """Apply --corpus-weights to the pairs, and return the corpora that are still read."""
        if not self.cfg.corpus_weights:
            return corpora
        weights = row_weights(self.cfg.corpus_weights, self.folder, corpora, direction)
        pairs.weigh_rows(weights)
        each = np.split(weights, np.cumsum([corpus.sizes["train"] for corpus in corpora])[:-1])
        return [corpus for corpus, own in zip(corpora, each, strict=True) if own.sum() >= _LEAST_ROWS_READ]

    def _monolingual(self, name: str, source: str, target: str) -> BatchSource:
        text = self.side(self.folder.monolingual("train", source), "train", source, "source")
        sides = text, Side(self.folder.language_index(target), None)
        return TranslationPairs(name, sides, self.most_tokens, training=False)

    def _back_translations(self, name: str, source: str, target: str) -> BatchSource | None:
        """Pair the monolingual `target` text with its machine translations, if --back-translations has them."""
        tokens = Path(self.cfg.back_translations, f"train.{source}-{target}.{source}.bin")
        if not tokens.exists():
            return None
        folder, dictionary = self.folder, tokens.with_name(f"dict.{source}.txt")
        if not dictionary.exists() or dictionary.read_bytes().split() != folder.file(DICTIONARY).read_bytes().split():
            raise UserError(f"{dictionary} is not the vocabulary of {folder.path}. Back-translate that folder's text.")
        corpora = folder.monolingual("train", target)
        translations, originals = TokenStore([tokens]), self.text(corpora, "train", target, "target")
        if len(translations) != len(originals):
            raise UserError(
                f"{tokens} has {len(translations):,} sentences, but {folder.path} has {len(originals):,} of "
                f"monolingual {target}. Back-translate that folder's text."
            )
        sides = Side(folder.language_index(source), translations), Side(folder.language_index(target), originals)
        pairs = TranslationPairs(f"tagged-{name}", sides, self.most_tokens, training=True)
        pairs.transforms = (tag_as_back_translated, *self.training_transforms)
        self.stage_log.note_corpora(BACK_TRANSLATED, corpora, "train", [target])
        return StatePairs(pairs, self.state_store, pair_noise(self.cfg), is_tagged=True) if self.state_store else pairs

    # Validation.

    def get_batch_iterator(self, dataset: Split, *args: Any, **kwargs: Any) -> Any:
        self.signals.start()
        return super().get_batch_iterator(dataset, *args, **kwargs)

    def valid_loss(self, sample: Batch, model: Any, criterion: Any) -> tuple[Tensor, int, dict[str, Any]]:
        """Return a validation batch's loss, without translating it."""
        return super().valid_step(sample, model, criterion)

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> tuple[Tensor, int, dict[str, Any]]:
        loss, sample_size, logging_output = self.valid_loss(sample, model, criterion)
        if not self.cfg.no_eval_bleu:
            search = Namespace(beam=self.cfg.eval_beam, nbest=1, max_len_a=MAX_LEN_A, max_len_b=MAX_LEN_B)
            sentences = [sentence for _, sentence in self.preprocess_batch(sample)]
            backend = FairseqBackend(self, self.build_generator([model], search), [model], self._allowed)
            outputs = [found.texts[0] for found in self.translate(sentences, backend)]
            sources = [sentence.normalized for sentence in sentences]
            references = sample.get("references") or list(map(self.folder.pipeline.decode, sample["target"].tolist()))
            logging_output |= self.scores.logging_output(sample["group"], outputs, references)
            logging_output |= self.signals.logging_output(sample["group"], sources, outputs)
        return loss, sample_size, logging_output

    def reduce_metrics(self, logging_outputs: Sequence[Mapping[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if meters.groups_with("outputs", logging_outputs):
            self.log_validation(meters.groups_with("scored", logging_outputs))

    def log_validation(self, groups: Sequence[str]) -> None:
        """Log the scores and the signs of collapse of these directions."""
        self.scores.log(groups)
        self.signals.log(groups)

    def post_validate(self, model: Any, metrics: Mapping[str, Any], meters: Any) -> None:
        for warning in self.signals.warnings(metrics):
            logger.warning(warning)
