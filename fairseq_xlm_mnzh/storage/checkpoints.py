"""Reads and writes checkpoints. No code in a checkpoint is ever run."""

import gc
import pickle
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import torch

from ..errors import UserError
from .atomic_writes import explaining_failed_write, replacing_file
from .model_record import ModelRecord, stored_history
from .training_history import History, Stage, joined_averages


@dataclass(frozen=True)
class Checkpoint:
    """A file that fairseq-train wrote for one of our tasks. `state` is all that it holds."""

    path: Path
    record: ModelRecord
    state: dict[str, Any]

    @property
    def weights(self) -> dict[str, torch.Tensor]:
        return self.state["model"]

    @property
    def updates(self) -> int:
        return self.state["optimizer_history"][-1]["num_updates"]

    @property
    def history(self) -> History:
        return stored_history(self.state["task_state"]) or History([self.unrecorded_stage])

    @property
    def unrecorded_stage(self) -> Stage:
        """The stage that stands for all the training of a checkpoint of version 1, which kept no history."""
        return Stage(self.task_option("_name") or self.record.kind, self.updates, list(self.record.stacks), None)

    def task_option(self, name: str) -> str:
        """Return one of the task's options in the run that wrote this, or "" if it was not stored."""
        options = (self.state.get("cfg") or {}).get("task") or {}
        return str(options.get(name) or "")

    def check_trained(self) -> None:
        """Refuse a checkpoint that was saved before any update."""
        if not self.updates:
            raise UserError(
                f"{self.path} was saved after 0 updates, so its training failed. The log of that run says why: often "
                "every batch ran out of memory. Remove it, mend the cause and train again."
            )


def averaged_task_state(checkpoints: Sequence[Checkpoint]) -> dict[str, Any]:
    """Return the task state of these checkpoints' mean: the last one's record, and what any of them went through."""
    last, history = checkpoints[-1], joined_averages([checkpoint.history for checkpoint in checkpoints])
    return last.state["task_state"] | last.record.to_task_state(history)


def chosen_checkpoint(path: Path) -> Path:
    """Return the checkpoint that a path stands for. In a --save-dir that is model.pt, else the best, else the last."""
    for name in ("model.pt", "checkpoint_best.pt", "checkpoint_last.pt"):
        if (path / name).is_file():
            return path / name
    return path


def write_checkpoint(state: dict[str, Any], path: Path) -> None:
    """Write the whole checkpoint, or leave what is at `path` as it was."""
    path.parent.mkdir(parents=True, exist_ok=True)
    remedy = "Nothing was replaced. Check the free space and permissions."
    with explaining_failed_write(path, remedy), replacing_file(path) as temporary, temporary.open("wb") as file:
        torch.save(state, file)


def replace_record(path: Path, record: ModelRecord) -> None:
    """Give a checkpoint another record. Its weights and its history stay."""
    checkpoint = read_checkpoint(path, mapped=False)
    task_state = checkpoint.state["task_state"] | record.to_task_state(checkpoint.history)
    gc.collect()  # Windows cannot replace a file while an earlier reading of it is still mapped.
    write_checkpoint({**checkpoint.state, "task_state": task_state}, path.resolve())  # a symlink stays one


def read_checkpoint(path: str | Path, mapped: bool = True) -> Checkpoint:
    """Open a checkpoint. While its tensors are `mapped`, reading only the record is cheap, but the file is in use."""
    if not Path(path).is_file():
        raise UserError(f"{path}: there is no such checkpoint. Give a .pt file that fairseq-train wrote.")
    try:
        state = torch.load(path, map_location="cpu", weights_only=True, mmap=mapped)
    except pickle.UnpicklingError:
        raise UserError(
            f"{path} holds objects other than weights and settings, and was not opened. "
            "Give a checkpoint of an xlm_… task."
        ) from None
    except (RuntimeError, OSError, EOFError, ValueError):
        raise UserError(f"{path} is cut short, or is not a checkpoint. Copy it again, or use another.") from None
    task_state = state.get("task_state") if isinstance(state, dict) else None
    return Checkpoint(Path(path), ModelRecord.from_task_state(task_state, str(path)), state)
