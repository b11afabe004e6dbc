"""Averaging the weights of checkpoints."""

import re
from pathlib import Path

import torch

from ..errors import UserError
from .checkpoints import RECORD_KEY, read_checkpoint, write_checkpoint

DEFAULT_COUNT = 5
_NUMBERED = re.compile(r"checkpoint(\d+|_\d+_\d+)\.pt")


def choose_checkpoints(inputs: list[Path], last: int | None) -> list[Path]:
    """The files given or, from one folder, its `last` numbered checkpoints by update."""
    if len(inputs) > 1 or not inputs[0].is_dir():
        if last is not None:
            raise UserError("--last chooses from one folder. Give the --save-dir of a run, or leave --last out.")
        return inputs
    if last is not None and last < 1:
        raise UserError(f"--last {last} would average nothing. Give 1 or more.")
    numbered = [path for path in inputs[0].iterdir() if _NUMBERED.fullmatch(path.name)]
    by_update = {read_checkpoint(path).updates: path for path in numbered}
    # A run that stops in mid-epoch leaves its final weights under this name alone.
    if (final := inputs[0] / "checkpoint_last.pt").exists():
        by_update.setdefault(read_checkpoint(final).updates, final)
    if not by_update:
        raise UserError(f"{inputs[0]} has no numbered checkpoint, such as checkpoint7.pt. Name the files instead.")
    return [by_update[update] for update in sorted(by_update)[-(last or DEFAULT_COUNT) :]]


def average_checkpoints(paths: list[Path], out: Path) -> None:
    """Write the mean weights, with the settings of the last checkpoint and no optimiser state."""
    checkpoints = [read_checkpoint(path) for path in paths]
    last = checkpoints[-1]
    for checkpoint in checkpoints:
        differing = [name for name, value in vars(last.record).items() if getattr(checkpoint.record, name) != value]
        if differing:
            raise UserError(
                f"{checkpoint.path} and {last.path} are different models (they differ in {', '.join(differing)}). "
                "Average checkpoints of one run."
            )
    weights = {}
    by_address: dict[int, torch.Tensor] = {}  # tied weights stay one tensor, and are stored once
    for name, tensor in last.weights.items():
        if tensor.data_ptr() not in by_address:
            total = torch.zeros(tensor.shape, dtype=torch.float64)
            for checkpoint in checkpoints:
                total += checkpoint.weights[name]
            by_address[tensor.data_ptr()] = (total / len(checkpoints)).to(tensor.dtype)
        weights[name] = by_address[tensor.data_ptr()]
    state = {key: value for key, value in last.state.items() if key != "last_optimizer_state"}
    state["extra_state"] = {key: value for key, value in state["extra_state"].items() if key != RECORD_KEY}
    write_checkpoint({**state, "model": weights}, out)
