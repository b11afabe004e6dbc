"""xlm_clm: predict the next token, with Transformer-XL's memory."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Optional

import torch
from fairseq.tasks import register_task

from ..data.batches import Batch, BatchSource, Split
from ..data.streams import CausalStream
from ..errors import UserError
from ..models.checkpoints import CAUSAL_LM
from ..models.config import option
from ..models.networks import Network
from .language_model import LanguageModelConfig, LanguageModelTask


@dataclass
class CausalConfig(LanguageModelConfig):
    mem_len: Optional[int] = option(
        None, "tokens of memory; 0 for none (default: one window, or none with absolute positions)"
    )


@register_task("xlm_clm", dataclass=CausalConfig)
class XlmCausalTask(LanguageModelTask):
    kind = CAUSAL_LM
    criterion_name = "xlm_causal_lm"

    def build_model(self, cfg: Any, from_checkpoint: bool = False) -> Network:
        model = super().build_model(cfg, from_checkpoint)
        is_relative = model.stack("decoder").shape.is_relative
        length = self.cfg.mem_len
        if length is None:
            length = self.cfg.tokens_per_sample if is_relative else 0
        if length < 0:
            raise UserError("--mem-len must be 0 or more.")
        if length > 0 and not is_relative:
            raise UserError("Memory needs relative positions. Give --mem-len 0, or drop --positions absolute.")
        model.memory_length = length
        return model

    def gather_progress(self, model: Network) -> dict[str, Any]:
        own = {
            stream: (segment, memory and [states.cpu() for states in memory])
            for stream, (segment, memory) in model.training_memories.latest.items()
        }
        each: list[Any] = [own]
        if torch.distributed.is_initialized():
            each *= torch.distributed.get_world_size()
            torch.distributed.all_gather_object(each, own)
        newer = {stream: kept for theirs in each for stream, kept in theirs.items()}
        return {"memories": model.training_memories.restored | newer}

    def restore_progress(self, model: Network, progress: dict[str, Any]) -> None:
        model.training_memories.restored = progress["memories"]

    def sources(self, split: str, training: bool) -> Sequence[BatchSource]:
        return [CausalStream(*stream) for stream in self.streams(split, "target")]

    def eval_lm_dataloader(
        self, dataset: Split, batch_size: int | None = None, context_window: int = 0, **options: Any
    ) -> Iterable[Batch]:
        if context_window:
            raise UserError("This model takes its context from memory. Give --mem-len, not --context-window.")
        return self.get_batch_iterator(dataset, max_sentences=batch_size, **options).next_epoch_itr(shuffle=False)
