"""Defines the base of the language models' tasks, which read monolingual text as streams."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from torch import Tensor

from ..config_fields import option
from ..criterions import meters
from ..data.batches import Batch
from ..data.pairs import Side
from ..errors import UserError
from ..models.networks import Network
from ..storage.prepared_folder import View
from ..storage.token_files import TokenStore
from ..storage.training_history import MONOLINGUAL
from .base import XlmConfig, XlmTask
from .validation.retrieval import retrieval_counts


@dataclass
class LanguageModelConfig(XlmConfig):
    """The options that all the language models' tasks have."""

    tokens_per_sample: int = option(256, "the number of tokens in each row of a monolingual batch")
    with_pair_text: bool = option(False, "also read each side of the training pairs as monolingual text")


class LanguageModelTask(XlmTask):
    """A task that trains one stack on windows of monolingual text.

    A subclass names the `view` of the text that it reads, and makes its sources from `streams`. Where the folder has
    validation pairs, validation also measures sentence retrieval.
    """

    view: View

    def __init__(self, cfg: LanguageModelConfig) -> None:
        super().__init__(cfg)
        if cfg.tokens_per_sample < 2:
            raise UserError("--tokens-per-sample must be at least 2.")
        self._retrieval_pairs = self.language_pairs("valid")

    def language_pairs(self, split: str) -> dict[str, tuple[str, str]]:
        """Return each two languages that have parallel text in a split, by a name such as mn-zh."""
        pairs = itertools.combinations(self.languages, 2)
        return {"-".join(pair): pair for pair in pairs if self.folder.parallel(split, *pair)}

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        """Build the model, and check that it has positions for a whole window."""
        model = super().build_model(cfg, from_checkpoint)
        (stack,) = model.record.stacks.values()
        if not stack.shape.is_relative and self.cfg.tokens_per_sample > stack.shape.max_positions:
            raise UserError(
                f"The model has {stack.shape.max_positions} absolute positions. "
                "Lower --tokens-per-sample to that, or raise --max-positions."
            )
        return model

    def streams(self, split: str, training: bool = False) -> Iterator[tuple[str, int, TokenStore, int]]:
        """Yield the arguments of a `Stream` for each language that has text in the split.

        They are the language's code and index, its text, and the window's length. In `training`, the files are noted
        for the model's card.
        """
        for language in self.languages:
            corpora = self.monolingual(split, language)
            if not corpora:
                continue
            if training:
                self.stage_log.note_corpora(MONOLINGUAL, corpora, split, [language])
            text = self.text(corpora, split, language, self.view)
            yield language, self.folder.language_index(language), text, self.cfg.tokens_per_sample

    def sides(self, split: str, pair: tuple[str, str]) -> tuple[Side, Side]:
        """Return the two sides of a split's parallel text in a `pair` of languages."""
        corpora = self.folder.parallel(split, *pair)
        return self.side(corpora, split, pair[0], self.view), self.side(corpora, split, pair[1], self.view)

    def logged_metrics(self, groups: Sequence[str]) -> list[str]:
        """Return the metrics that can choose the best checkpoint, with those of retrieval if there are pairs."""
        metrics = super().logged_metrics(groups)
        if self._retrieval_pairs:
            metrics += ["retrieval", *(f"retrieval_{name}" for name in self._retrieval_pairs)]
        return metrics

    def valid_step(self, sample: Batch, model: Any, criterion: Any) -> tuple[Tensor, int, dict[str, Any]]:
        """Score a validation batch. The first batch of a validation also carries the counts of retrieval."""
        loss, sample_size, logging_output = super().valid_step(sample, model, criterion)
        for name, pair in self._retrieval_pairs.items():
            counts = {"retrieved": 0, "sought": 0}
            if sample["step"] == 0:
                counts = retrieval_counts(model.output_stack, self.sides("valid", pair))
            logging_output |= meters.spread(counts, name, [name])
        return loss, sample_size, logging_output

    def reduce_metrics(self, logging_outputs: Sequence[Mapping[str, Any]], criterion: Any) -> None:
        """Log the criterion's metrics, and in validation the percentage of sentences that were retrieved."""
        super().reduce_metrics(logging_outputs, criterion)
        if pairs := meters.groups_with("sought", logging_outputs):
            meters.log_overall_and_by_group("retrieval", pairs, meters.ratio("retrieved", "sought", factor=100))
