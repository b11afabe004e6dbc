"""Finds the trained model that a run of fairseq-train goes on from, and the options that it takes from that model."""

import logging
from argparse import Namespace
from pathlib import Path
from typing import Any

from ..models.config import DEFAULT_ARCHITECTURE, SIZES, shape_options
from ..models.starting import fitted_to_folder
from ..storage.checkpoints import read_checkpoint
from ..storage.prepared_folder import PreparedFolder
from ..storage.starting_model import StartingModel, find_starting_model, read_record, start_from_folder
from ..storage.state_store import StateStore
from .stage_log import history_to_continue

logger = logging.getLogger(__name__)

_LAST_CHECKPOINT = "checkpoint_last.pt"


def resumed_path(cfg: Any) -> str | None:
    """Return the checkpoint that fairseq will resume from, if any. It builds the model first, and does not say.

    `cfg` has fairseq-train's options for checkpoints as its attributes.
    """
    path = cfg.restore_file.replace(".pt", f"{cfg.checkpoint_suffix}.pt")
    if cfg.restore_file != _LAST_CHECKPOINT:
        return path
    last = Path(cfg.save_dir, path)
    return str(last) if last.exists() else cfg.continue_once


def complete_arguments(args: Namespace) -> None:
    """Find the model that --finetune-from-model names, and take from it each option of the shape that was not given.

    A run that is resumed has its shape in its own checkpoint, and no longer needs the model.
    """
    path = resumed_path(args)
    if path is None:
        path = args.finetune_from_model = str(find_starting_model(args.finetune_from_model))
    shapes = {role: stack.shape for role, stack in read_record(Path(path)).stacks.items()}
    for name, value in shape_options(shapes, with_sizes=not args.is_arch_given).items():
        if getattr(args, name, None) is None:
            setattr(args, name, value)
    default = SIZES[DEFAULT_ARCHITECTURE]
    is_wider = any(shape.embed_dim > default.embed_dim for shape in shapes.values())
    if is_wider and not args.is_arch_given and args.lr == [default.lr]:
        logger.warning(f"A learning rate of {default.lr:g} suits a smaller model than {path}. Give a lower --lr.")


def read_starting_model(name: str, folder: PreparedFolder, store: StateStore | None = None) -> StartingModel:
    """Read the model that --finetune-from-model names, fitted to the vocabulary of the data folder."""
    path = find_starting_model(name)
    if path.is_dir():
        start = start_from_folder(path)
    else:
        checkpoint = read_checkpoint(path, mapped=False)
        start = StartingModel(path, checkpoint.record, checkpoint.weights, history_to_continue(checkpoint, folder))
    return fitted_to_folder(start, folder, store)
