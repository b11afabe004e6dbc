"""Defines --task xlm_clm, which trains a causal language model with Transformer-XL's memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Optional

from fairseq.tasks import register_task

from ..config_fields import option
from ..data.batches import Batch, BatchSource, Split
from ..data.streams import CausalStream
from ..errors import UserError
from ..models.networks import Network
from ..storage.model_record import CAUSAL_LM
from .language_model import LanguageModelConfig, LanguageModelTask


@dataclass
class XlmClmConfig(LanguageModelConfig):
    """The options of xlm_clm."""

    mem_len: Optional[int] = option(
        None,
        "how many earlier tokens each layer remembers (default: --tokens-per-sample; 0 with absolute positions)",
    )


@register_task("xlm_clm", dataclass=XlmClmConfig)
class XlmClmTask(LanguageModelTask):
    """Trains a model to predict the next token of monolingual text (CLM), from its window and its memory."""

    kind = CAUSAL_LM
    view = "target"
    criterion_name = "xlm_causal_lm"

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        """Build the model, with a memory of one window unless --mem-len or absolute positions say otherwise."""
        model = super().build_model(cfg, from_checkpoint)
        memory_length = self.cfg.mem_len
        if memory_length is None:
            memory_length = self.cfg.tokens_per_sample if model.output_stack.shape.is_relative else 0
        self.set_memory_length(model, memory_length)
        return model

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        """Return a stream for each language that has text in the split."""
        return [CausalStream(*stream) for stream in self.streams(split, training)]

    def eval_lm_dataloader(
        self, dataset: Split, batch_size: int | None = None, context_window: int = 0, **options: Any
    ) -> Iterable[Batch]:
        """Return the batches that fairseq-eval-lm scores, in the order that the memory needs."""
        if context_window:
            raise UserError("This model takes its context from memory. Give --mem-len, not --context-window.")
        return self.get_batch_iterator(dataset, max_sentences=batch_size, **options).next_epoch_itr(shuffle=False)
