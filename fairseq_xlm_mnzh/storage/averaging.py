"""Averages the weights of checkpoints."""

import re
from pathlib import Path

import torch

from ..errors import UserError
from .atomic_writes import explaining_failed_write
from .checkpoints import Checkpoint, averaged_task_state, read_checkpoint
from .model_record import RECORD_KEY
from .outputs import Inputs, output_file

DEFAULT_COUNT = 5
_NUMBERED = re.compile(r"checkpoint(\d+|_\d+_\d+)\.pt")
_LAST = "checkpoint_last.pt"
_MAY_DIFFER = {"length_penalties"}  # mnzh tune sets them in one checkpoint of a run


def choose_checkpoints(inputs: list[Path], last: int | None) -> list[Path]:
    """Return the files given or, from one folder, its `last` numbered checkpoints by update."""
    if len(inputs) > 1 or not inputs[0].is_dir():
        if last is not None:
            raise UserError("--last chooses from one folder. Give the --save-dir of a run, or leave --last out.")
        return inputs
    if last is not None and last < 1:
        raise UserError(f"--last {last} would average nothing. Give 1 or more.")
    by_update = {read_checkpoint(path).updates: path for path in _numbered(inputs[0])}
    # A run that stops in mid-epoch leaves its final weights under this name alone.
    if (final := inputs[0] / _LAST).exists():
        by_update.setdefault(read_checkpoint(final).updates, final)
    if not by_update:
        raise UserError(f"{inputs[0]} has no numbered checkpoint, such as checkpoint7.pt. Name the files instead.")
    return [by_update[update] for update in sorted(by_update)[-(last or DEFAULT_COUNT) :]]


def checkpoint_files(inputs: list[Path]) -> list[Path]:
    """Return every file that `choose_checkpoints` reads, whether or not it is chosen."""
    if len(inputs) > 1 or not inputs[0].is_dir():
        return inputs
    return [*_numbered(inputs[0]), inputs[0] / _LAST]


def average_checkpoints(paths: list[Path], out: Path, other_inputs: Inputs = ()) -> None:
    """Write the mean weights, with the settings of the last checkpoint and no optimiser state.

    `out` may be none of the checkpoints, and none of `other_inputs`.
    """
    with output_file(out, [*paths, *other_inputs], parents=True) as target:
        checkpoints = [read_checkpoint(path) for path in paths]
        last = checkpoints[-1]
        for checkpoint in checkpoints:
            _check_same_model(checkpoint, last)
        state = {key: value for key, value in last.state.items() if key != "last_optimizer_state"}
        state["extra_state"] = {key: value for key, value in state["extra_state"].items() if key != RECORD_KEY}
        state["task_state"] = averaged_task_state(checkpoints)
        state["model"] = _mean_weights(checkpoints)
        with explaining_failed_write(out, "Free some space, or choose another output."), target.open("wb") as file:
            torch.save(state, file)


def _numbered(folder: Path) -> list[Path]:
    return [path for path in sorted(folder.iterdir()) if _NUMBERED.fullmatch(path.name)]


def _check_same_model(checkpoint: Checkpoint, last: Checkpoint) -> None:
    differing = [
        name
        for name, value in vars(last.record).items()
        if name not in _MAY_DIFFER and getattr(checkpoint.record, name) != value
    ]
    if not differing and _shapes(checkpoint) != _shapes(last):
        differing = ["their weights' names or sizes"]
    if differing:
        raise UserError(
            f"{checkpoint.path} and {last.path} are different models (they differ in {', '.join(differing)}). "
            "Average checkpoints of one run."
        )


def _shapes(checkpoint: Checkpoint) -> dict[str, torch.Size]:
    return {name: tensor.shape for name, tensor in checkpoint.weights.items()}


def _mean_weights(checkpoints: list[Checkpoint]) -> dict[str, torch.Tensor]:
    weights = {}
    by_address: dict[int, torch.Tensor] = {}  # tied weights stay one tensor, and are stored once
    for name, tensor in checkpoints[-1].weights.items():
        if tensor.data_ptr() not in by_address:
            total = torch.zeros(tensor.shape, dtype=torch.float64)
            for checkpoint in checkpoints:
                total += checkpoint.weights[name]
            by_address[tensor.data_ptr()] = (total / len(checkpoints)).to(tensor.dtype)
        weights[name] = by_address[tensor.data_ptr()]
    return weights
