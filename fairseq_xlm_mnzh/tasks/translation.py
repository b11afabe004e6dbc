"""xlm_translation: supervised translation, in every direction that has pairs or in the one asked for."""

import itertools
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from fairseq.tasks import register_task
from torch import Tensor

from ..criterions.text_scores import ValidationScores
from ..data.batches import Batch, BatchSource
from ..data.pairs import Side, TranslationPairs
from ..errors import UserError
from ..models.config import option
from ..search.beams import MAX_LEN_A, MAX_LEN_B
from .directions import GeneratingConfig
from .generation import GeneratingTask


@dataclass
class TranslationConfig(GeneratingConfig):
    no_eval_bleu: bool = option(False, "do not translate the validation set for BLEU and chrF")
    eval_beam: int = option(1, "the beam size for validation BLEU and chrF")


@register_task("xlm_translation", dataclass=TranslationConfig)
class XlmTranslationTask(GeneratingTask):
    criterion_name = "xlm_translation"

    def __init__(self, cfg: TranslationConfig) -> None:
        super().__init__(cfg)
        self._asked = {
            f"{source}-{target}": (source, target)
            for source, target in itertools.permutations(self.languages, 2)
            if cfg.source_lang in (None, source) and cfg.target_lang in (None, target)
        }
        self.groups = list(self._asked)
        self.directions = [list(pair) for pair in self._asked.values() if self.folder.parallel("train", *pair)]
        if cfg.eval_beam < 1:
            raise UserError("--eval-beam must be at least 1.")
        self.figures = ("ppl",) if cfg.no_eval_bleu else ("ppl", "bleu", "chrf")
        self._scores = ValidationScores({name: target for name, (_, target) in self._asked.items()})
        self._scored_directions: list[str] = []

    @classmethod
    def default_best_metric(cls, args: Namespace) -> str:
        return "loss" if args.no_eval_bleu else "bleu"

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Any:
        if not from_checkpoint and not self.directions:
            raise UserError(
                f"{self.cfg.data} has no training pairs in the direction asked for. "
                "Prepare it with --train, and check -s, -t and --langs."
            )
        return super().build_model(cfg, from_checkpoint)

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        sources = []
        for name, (source, target) in self._asked.items():
            if corpora := self.folder.parallel(split, source, target, with_slots=training):
                sides = (
                    Side(self.folder.language_index(source), self.store(corpora, split, source, "source")),
                    Side(self.folder.language_index(target), self.store(corpora, split, target, "target")),
                )
                sources.append(TranslationPairs(name, sides, self.most_tokens, training))
                if split != "train":
                    sources[-1].references = self.folder.references(corpora, split, target)
        if not training:
            self._scored_directions = [source.name for source in sources]
        return sources

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> tuple[Tensor, int, dict[str, Any]]:
        loss, sample_size, logging_output = super().valid_step(sample, model, criterion)
        if not self.cfg.no_eval_bleu and "references" in sample:
            search = Namespace(beam=self.cfg.eval_beam, nbest=1, max_len_a=MAX_LEN_A, max_len_b=MAX_LEN_B)
            results = self.translate(self.build_generator([model], search), [model], sample)
            hypotheses = [self.folder.pipeline.decode(best["tokens"].tolist()) for best, *_ in results]
            logging_output.update(self._scores.logging_output(sample["group"], hypotheses, sample["references"]))
        return loss, sample_size, logging_output

    def reduce_metrics(self, logging_outputs: Sequence[Mapping[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if any(key.startswith("bleu") for key in logging_outputs[0]):
            self._scores.log(self._scored_directions)
