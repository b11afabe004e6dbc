"""What the tasks that read monolingual streams share."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from ..criterions import tally
from ..data.batches import Batch
from ..data.pairs import Side
from ..errors import UserError
from ..models.config import option
from ..models.networks import Network
from ..storage.prepared_folder import Corpus, View
from ..storage.token_files import TokenStore
from ..storage.training_history import MONOLINGUAL
from .base import XlmConfig, XlmTask
from .validation.retrieval import retrieval_counts


@dataclass
class LanguageModelConfig(XlmConfig):
    tokens_per_sample: int = option(256, "the length of a window of monolingual text")
    with_pair_text: bool = option(False, "add each language's side of the pairs to its monolingual files")


class LanguageModelTask(XlmTask):
    view: View

    def __init__(self, cfg: LanguageModelConfig) -> None:
        super().__init__(cfg)
        if cfg.tokens_per_sample < 2:
            raise UserError("--tokens-per-sample must be at least 2.")
        pairs = itertools.combinations(self.languages, 2)
        self._retrieval_pairs = {"-".join(pair): pair for pair in pairs if self.folder.parallel("valid", *pair)}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        model = super().build_model(cfg, from_checkpoint)
        (stack,) = model.record.stacks.values()
        if not stack.shape.is_relative and self.cfg.tokens_per_sample > stack.shape.max_positions:
            raise UserError(
                f"The model has {stack.shape.max_positions} absolute positions. "
                "Lower --tokens-per-sample to that, or raise --max-positions."
            )
        return model

    def _corpora(self, split: str, language: str) -> list[Corpus]:
        return self.folder.monolingual(split, language, self.cfg.with_pair_text and split == "train")

    def text(self, split: str, language: str) -> TokenStore:
        return self.store(self._corpora(split, language), split, language, self.view)

    def streams(self, split: str, training: bool = False) -> Iterator[tuple[str, int, TokenStore, int]]:
        """The arguments of a `Stream`, for each language that has text in the split."""
        for code in self.languages:
            if corpora := self._corpora(split, code):
                if training:
                    self.stage_log.note_corpora(MONOLINGUAL, corpora, split, [code])
                yield code, self.folder.language_index(code), self.text(split, code), self.cfg.tokens_per_sample

    def sides(self, split: str, pair: tuple[str, str]) -> tuple[Side, Side]:
        corpora = self.folder.parallel(split, *pair)
        first, second = (Side(self.folder.language_index(c), self.store(corpora, split, c, self.view)) for c in pair)
        return first, second

    def logged_figures(self, groups: Sequence[str]) -> list[str]:
        retrieval = ["retrieval", *(f"retrieval_{name}" for name in self._retrieval_pairs)]
        return super().logged_figures(groups) + (retrieval if self._retrieval_pairs else [])

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> tuple[Tensor, int, dict[str, Any]]:
        loss, sample_size, logging_output = super().valid_step(sample, model, criterion)
        for name, pair in self._retrieval_pairs.items():
            counts = {"retrieved": 0, "sought": 0}
            if sample["step"] == 0:
                counts = retrieval_counts(model.output_stack, self.sides("valid", pair))
            logging_output |= tally.spread(counts, name, [name])
        return loss, sample_size, logging_output

    def reduce_metrics(self, logging_outputs: Sequence[Mapping[str, Any]], criterion: Any) -> None:
        super().reduce_metrics(logging_outputs, criterion)
        if pairs := tally.groups_with("sought", logging_outputs):
            tally.log_overall_and_by_group("retrieval", pairs, tally.ratio("retrieved", "sought", 100))
