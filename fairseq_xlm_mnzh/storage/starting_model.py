"""Reads the trained model with which a new run of training starts, from a model folder or from a checkpoint."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torch import Tensor

from ..errors import UserError
from ..formats.plain_text import read_lines
from .checkpoints import chosen_checkpoint, read_checkpoint
from .locations import find_model, is_model_folder, packaged_name
from .model_folder import CARD, WEIGHTS, ModelFolder, read_manifest, reading_description
from .model_record import ModelRecord
from .training_history import EARLIER_DATA, History, Stage, TrainingFile, short_name
from .weights import read_weights

_END_OF_CARD = re.compile(r"^## Limits\n\n(?:- .*\n?)+", re.MULTILINE)


@dataclass(frozen=True)
class StartingModel:
    """A model's record, its weights in fp32, and all that it hands on to a model that is trained from it."""

    path: Path
    record: ModelRecord
    weights: dict[str, Tensor]
    history: History


def find_starting_model(name: str | Path) -> Path:
    """Return the model folder or the checkpoint that a name stands for. A --save-dir stands for its best checkpoint."""
    path = find_model(name)
    if path.is_dir() and is_model_folder(path):
        return path
    path = chosen_checkpoint(path)
    if not path.is_file():
        raise UserError(
            f"{name}: there is no such checkpoint or model. Give a .pt file that fairseq-train wrote, a model folder, "
            "a recipe's run folder, or the word shipped or general."
        )
    return path


def read_record(path: Path) -> ModelRecord:
    """Read the record of a model folder or a checkpoint, without its weights."""
    if path.is_dir():
        return read_manifest(path).record
    return read_checkpoint(path).record


def model_name(path: Path) -> str:
    """Name a model for a card, which must not show where its trainer keeps files."""
    if name := packaged_name(path):
        return f"the {name} model"
    return short_name(str(path))


def start_from_folder(folder: Path) -> StartingModel:
    """Read a model folder of any version and precision, with its glossaries as the user has left them."""
    stored = ModelFolder(folder)
    history = History(folder_stages(folder), [(languages, rows) for languages, rows in stored.glossaries() if rows])
    return StartingModel(folder, stored.manifest.record, read_weights(folder / WEIGHTS), history)


def folder_stages(folder: Path) -> list[Stage]:
    """Return the stages of a model folder's training. They hold the notes on its card, which may be licences."""
    with reading_description(folder) as content:
        stages = [Stage.from_state(fields) for fields in content.get("history", [])]
        stages = stages or [_stage_of_version_1(content, model_name(folder))]
    notes = _card_notes(folder)
    for stage in stages:
        notes = notes.replace(stage.notes, "")
    if notes.strip():
        title = f"## Notes that came with {model_name(folder)}\n\nThis model was trained from that one."
        stages[-1] = replace(stages[-1], notes=f"{title}\n\n{notes.strip()}")
    return stages


def _stage_of_version_1(content: dict[str, Any], name: str) -> Stage:
    """Return one stage for a folder of version 1, which lists its training files, but no tasks or updates."""
    files = [
        TrainingFile(short_name(file["origin"]), EARLIER_DATA, file["languages"], file["rows"])
        for file in content["data"]
    ]
    return Stage(f"the training of {name}, whose updates were not recorded", 0, list(content["model"]["stacks"]), files)


def _card_notes(folder: Path) -> str:
    """Return what follows the part of a card that export composes. A card that was rewritten is returned whole."""
    if not (folder / CARD).is_file():
        return ""
    card = "\n".join(read_lines(folder / CARD))
    return _END_OF_CARD.split(card, maxsplit=1)[-1]
