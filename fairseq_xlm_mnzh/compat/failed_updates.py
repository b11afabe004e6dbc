"""Ends fairseq-train with a remedy when training diverges, or when batches keep failing to fit the GPU's memory.

Left alone, fairseq skips every batch that runs out of memory, however many do, and saves the model as if it were
trained.
"""

import functools
import logging
from collections import deque
from typing import Any

import torch
from fairseq.trainer import Trainer

from ..errors import UserError
from .resuming import is_our_task

logger = logging.getLogger(__name__)

# A run ends at this many failures among its recent batches, or at this share of them if it has only begun.
_MOST_FAILURES = 3
_MOST_SHARE_OF_FAILURES = 0.1
_RECENT_BATCHES = 100

_FEWEST_BATCH_TOKENS = 32  # no smaller --max-tokens is suggested


def apply() -> None:
    """Guard the trainer's updates and validation, for this plugin's tasks alone."""
    _guard_updates()
    _guard_validation()


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether an `error` is torch's report that a device ran out of memory."""
    return isinstance(error, RuntimeError) and "out of memory" in str(error)


class _SkippedBatches:
    """Counts the batches that did not fit the GPU's memory."""

    def __init__(self) -> None:
        self.total = 0
        self._recent: deque[bool] = deque(maxlen=_RECENT_BATCHES)

    def note(self, was_skipped: bool) -> None:
        self.total += was_skipped
        self._recent.append(was_skipped)

    @property
    def are_frequent(self) -> bool:
        return sum(self._recent) >= min(_MOST_FAILURES, _MOST_SHARE_OF_FAILURES * len(self._recent))


def _guard_updates() -> None:
    """Have an update skip a rare batch that does not fit, and raise a UserError for frequent ones or divergence."""
    train_step = Trainer.train_step

    def attempt(trainer: Any, samples: list[Any]) -> Any:
        try:
            result = train_step(trainer, samples, raise_oom=True)
            # fp16 begins by lowering its loss scale. Trying again means that no checkpoint is ever untrained.
            while not trainer.get_num_updates():
                result = train_step(trainer, samples, raise_oom=True)
        except FloatingPointError as error:
            raise UserError(
                f"Training diverged at update {trainer.get_num_updates() + 1:,} ({str(error).split('. ')[0]}). "
                "Earlier checkpoints are whole. Lower --lr, or raise --warmup-updates."
            ) from None
        return result

    @functools.wraps(train_step)
    def guarded_step(trainer: Any, samples: list[Any], raise_oom: bool = False) -> Any:
        if raise_oom or not is_our_task(trainer.cfg):
            return train_step(trainer, samples, raise_oom)
        skipped = vars(trainer).setdefault("skipped_batches", _SkippedBatches())
        try:
            result = attempt(trainer, samples)
        except RuntimeError as error:
            if not is_out_of_memory(error):
                raise
        else:
            skipped.note(False)
            return result
        skipped.note(True)
        # One of several devices cannot skip a batch, since the others would wait for its gradients for ever.
        if skipped.are_frequent or trainer.data_parallel_world_size > 1:
            raise _lack_of_memory(f"at update {trainer.get_num_updates() + 1:,}", _smaller_batch(trainer.cfg))
        logger.warning(f"A batch did not fit the GPU's memory, and was skipped ({skipped.total:,} so far).")
        trainer.zero_grad()
        torch.cuda.empty_cache()
        return None

    Trainer.train_step = guarded_step


def _guard_validation() -> None:
    """Have a validation batch that does not fit raise a UserError, which names a smaller size."""
    valid_step = Trainer.valid_step

    @functools.wraps(valid_step)
    def guarded_step(trainer: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return valid_step(trainer, *args, **kwargs)
        except RuntimeError as error:  # fairseq has already tried twice
            if is_out_of_memory(error) and is_our_task(trainer.cfg):
                limits = trainer.cfg.dataset
                remedy = _halved(limits.max_tokens_valid, limits.batch_size_valid, "-valid")
                raise _lack_of_memory("in validation", remedy) from None
            raise

    Trainer.valid_step = guarded_step


def _halved(tokens: int | None, sentences: int | None, flag_ending: str = "") -> str:
    """Return the options for a batch of half the size, or nothing if it cannot shrink."""
    if (tokens is not None and tokens < 2 * _FEWEST_BATCH_TOKENS) or sentences == 1:
        return ""
    limits = {"--max-tokens": tokens, "--batch-size": sentences}
    return " ".join(f"{flag}{flag_ending} {limit // 2}" for flag, limit in limits.items() if limit)


def _smaller_batch(cfg: Any) -> str:
    """Return the options that make the same updates in less memory, or nothing if none is left."""
    halved = _halved(cfg.dataset.max_tokens, cfg.dataset.batch_size)
    if halved:
        doubled_passes = ",".join(str(2 * passes) for passes in cfg.optimization.update_freq)
        return f"{halved} --update-freq {doubled_passes}"
    if not cfg.model.checkpoint_activations:
        return "--checkpoint-activations"
    return ""


def _lack_of_memory(when: str, options: str) -> UserError:
    if not options:
        return UserError(
            f"The GPU ran out of memory {when}, with the smallest batch. Free the GPU, or train a smaller model."
        )
    logger.warning(f"To need less memory, go on with: {options}")  # the recipes read this line, and do so
    return UserError(f"The GPU ran out of memory {when}. Run the same command again, with {options} at its end.")
