"""What the tasks that read monolingual streams share."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from ..corpus.folder import View
from ..data.tokens import TokenStore
from ..errors import UserError
from ..models.config import option
from ..models.networks import Network
from .base import XlmConfig, XlmTask


@dataclass
class LanguageModelConfig(XlmConfig):
    tokens_per_sample: int = option(256, "the length of a window of monolingual text")
    with_pair_text: bool = option(False, "add each language's side of the pairs to its monolingual files")


class LanguageModelTask(XlmTask):
    def __init__(self, cfg: LanguageModelConfig) -> None:
        super().__init__(cfg)
        self.groups = list(self.languages)
        if cfg.tokens_per_sample < 2:
            raise UserError("--tokens-per-sample must be at least 2.")

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        model = super().build_model(cfg, from_checkpoint)
        (stack,) = model.record.stacks.values()
        if not stack.shape.is_relative and self.cfg.tokens_per_sample > stack.shape.max_positions:
            raise UserError(
                f"The model has {stack.shape.max_positions} absolute positions. "
                "Lower --tokens-per-sample to that, or raise --max-positions."
            )
        return model

    def streams(self, split: str, view: View) -> Iterator[tuple[str, int, TokenStore, int]]:
        """The arguments of a `Stream`, for each language that has text in the split."""
        for language in self.languages:
            if corpora := self.folder.monolingual(split, language, self.cfg.with_pair_text and split == "train"):
                store = self.store(corpora, split, language, view)
                yield language, self.folder.language_index(language), store, self.cfg.tokens_per_sample
