"""Defines --lr-scheduler xlm_linear, under which the learning rate falls in a straight line to the end of the run."""

import time
from dataclasses import dataclass
from typing import Any, List  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from ..config_fields import option
from ..errors import UserError

_LEAST_LR_SHARE = 1e-3  # at a rate of 0, fairseq may stop early


@dataclass
class LinearScheduleConfig(FairseqDataclass):
    """The options of xlm_linear, and those of fairseq's own that it reads."""

    warmup_updates: int = option(0, "the number of updates over which the learning rate rises to --lr")
    final_lr_share: float = option(0.0, "the learning rate at the end of the run, as a share of --lr")
    lr: List[float] = II("optimization.lr")  # noqa: UP006
    max_update: int = II("optimization.max_update")
    stop_time_hours: float = II("optimization.stop_time_hours")


@register_lr_scheduler("xlm_linear", dataclass=LinearScheduleConfig)
class LinearSchedule(FairseqLRScheduler):
    """A learning rate that warms up, and falls linearly until --max-update or --stop-time-hours, whichever is nearer.

    Its state holds the time spent, so the pause before a run is resumed does not count.
    """

    def __init__(self, cfg: LinearScheduleConfig, optimizer: Any) -> None:
        super().__init__(cfg, optimizer)
        if not (cfg.max_update or cfg.stop_time_hours) or not 0 <= cfg.final_lr_share <= 1:
            raise UserError("xlm_linear needs --max-update or --stop-time-hours, and a --final-lr-share from 0 to 1.")
        self._started = time.monotonic()
        self.step_update(0)

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "seconds": time.monotonic() - self._started}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        super().load_state_dict(state_dict)
        self._started = time.monotonic() - state_dict.get("seconds", 0)

    def step_update(self, num_updates: int) -> float:
        """Set and return the learning rate that follows `num_updates` updates."""
        cfg = self.cfg
        decay = max(_LEAST_LR_SHARE, 1 - (1 - cfg.final_lr_share) * self._progress(num_updates))
        warmup = min(1, (num_updates + 1) / max(1, cfg.warmup_updates))
        self.optimizer.set_lr(cfg.lr[0] * decay * warmup)
        return self.optimizer.get_lr()

    def _progress(self, num_updates: int) -> float:
        """Return the share of the run that is done, from 0 to 1."""
        by_updates = num_updates / self.cfg.max_update if self.cfg.max_update else 0
        by_time = self._seconds() / (3600 * self.cfg.stop_time_hours) if self.cfg.stop_time_hours else 0
        return min(1, max(by_updates, by_time))

    def _seconds(self) -> float:
        """Return the time spent in training by the first device's clock, since all devices must take the same step."""
        seconds = time.monotonic() - self._started
        if not torch.distributed.is_initialized():
            return seconds
        shared = torch.tensor(seconds, device="cuda" if torch.distributed.get_backend() == "nccl" else "cpu")
        torch.distributed.broadcast(shared, 0)
        return float(shared)
