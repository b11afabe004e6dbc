"""xlm_clm: predict the next token, with Transformer-XL's memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Optional

from fairseq.tasks import register_task

from ..data.batches import Batch, BatchSource, Split
from ..data.streams import CausalStream
from ..errors import UserError
from ..models.config import option
from ..models.networks import Network
from ..storage.checkpoints import CAUSAL_LM
from .language_model import LanguageModelConfig, LanguageModelTask


@dataclass
class CausalConfig(LanguageModelConfig):
    mem_len: Optional[int] = option(
        None, "tokens of memory; 0 for none (default: one window, or none with absolute positions)"
    )


@register_task("xlm_clm", dataclass=CausalConfig)
class XlmCausalTask(LanguageModelTask):
    kind = CAUSAL_LM
    view = "target"
    criterion_name = "xlm_causal_lm"

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        model = super().build_model(cfg, from_checkpoint)
        default = self.cfg.tokens_per_sample if model.output_stack.shape.is_relative else 0
        self.set_memory_length(model, default if self.cfg.mem_len is None else self.cfg.mem_len)
        return model

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        return [CausalStream(*stream) for stream in self.streams(split, training)]

    def eval_lm_dataloader(
        self, dataset: Split, batch_size: int | None = None, context_window: int = 0, **options: Any
    ) -> Iterable[Batch]:
        if context_window:
            raise UserError("This model takes its context from memory. Give --mem-len, not --context-window.")
        return self.get_batch_iterator(dataset, max_sentences=batch_size, **options).next_epoch_itr(shuffle=False)
