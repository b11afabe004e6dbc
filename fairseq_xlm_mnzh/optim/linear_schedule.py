"""--lr-scheduler xlm_linear: the rate falls in a line to the end of the run, whether updates or hours set that."""

import time
from dataclasses import dataclass
from typing import Any, List  # noqa: UP035

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.optim.lr_scheduler import FairseqLRScheduler, register_lr_scheduler
from omegaconf import II

from ..errors import UserError
from ..models.config import option


@dataclass
class LinearScheduleConfig(FairseqDataclass):
    warmup_updates: int = option(0, "updates over which the rate first rises")
    final_lr_share: float = option(0.0, "the share of --lr that is left at the end")
    lr: List[float] = II("optimization.lr")  # noqa: UP006
    max_update: int = II("optimization.max_update")
    stop_time_hours: float = II("optimization.stop_time_hours")


@register_lr_scheduler("xlm_linear", dataclass=LinearScheduleConfig)
class LinearSchedule(FairseqLRScheduler):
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
        cfg = self.cfg
        by_updates = num_updates / cfg.max_update if cfg.max_update else 0
        by_time = self._seconds() / (3600 * cfg.stop_time_hours) if cfg.stop_time_hours else 0
        left = max(
            1e-3, 1 - (1 - cfg.final_lr_share) * min(1, max(by_updates, by_time))
        )  # at 0, fairseq may stop early
        self.optimizer.set_lr(cfg.lr[0] * left * min(1, (num_updates + 1) / max(1, cfg.warmup_updates)))
        return self.optimizer.get_lr()

    def _seconds(self) -> float:
        """By the first device's clock, since all must take the same step."""
        seconds = time.monotonic() - self._started
        if not torch.distributed.is_initialized():
            return seconds
        shared = torch.tensor(seconds, device="cuda" if torch.distributed.get_backend() == "nccl" else "cpu")
        torch.distributed.broadcast(shared, 0)
        return float(shared)
