"""Finds the trained model that a run of fairseq-train goes on from, and the options that it takes from that model."""

import logging
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from ..aligned.start import start_new_pieces
from ..aligned.store import StateStore
from ..errors import UserError
from ..models.config import DEFAULT_ARCHITECTURE, SIZES, shape_options
from ..storage.checkpoints import read_checkpoint
from ..storage.model_record import StackRecord
from ..storage.prepared_folder import PreparedFolder
from ..storage.starting_model import StartingModel, find_starting_model, read_record, start_from_folder
from ..text.tokenising.subwords import fingerprint_of
from .stage_log import history_to_continue

logger = logging.getLogger(__name__)

_LAST_CHECKPOINT = "checkpoint_last.pt"

_TOKEN_TABLE, _OUTPUT_BIAS = ".embeddings.tokens.weight", ".output_bias"
_NEW_PIECE_HANDICAP = 2.0  # in nats: until a new piece is trained, the decoder is to prefer its old spelling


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


def fitted_to_folder(start: StartingModel, folder: PreparedFolder, store: StateStore | None = None) -> StartingModel:
    """Return the model with a row for each piece that the folder's vocabulary adds. Refuse an unrelated vocabulary."""
    record, subwords = start.record, folder.pipeline.subwords
    first = next(iter(record.stacks.values()))
    old_size = first.shape.vocabulary_size
    if first.vocabulary_hash != subwords.fingerprint:
        if folder.pipeline.has_public_subwords or first.vocabulary_hash != fingerprint_of(subwords.pieces[:old_size]):
            raise UserError(
                f"{start.path} has a different vocabulary from {folder.path}. Prepare the text again, and give "
                "--vocabulary the model's folder or the bin folder that it was trained on."
            )
        logger.info(f"{len(subwords.pieces) - old_size:,} new pieces start from the old pieces that spelled them")
        stacks = {
            role: StackRecord(replace(stack.shape, vocabulary_size=len(subwords.pieces)), subwords.fingerprint)
            for role, stack in record.stacks.items()
        }
        weights = with_new_pieces(start.weights, subwords.earlier_spellings(old_size))
        if store is not None and record.aligned_encoder is not None:
            start_new_pieces(weights, store, old_size)
        start = replace(start, record=replace(record, stacks=stacks), weights=weights)
    start.record.check_text(str(start.path), subwords.fingerprint, folder.languages, str(folder.path))
    return start


def with_new_pieces(weights: dict[str, Tensor], spellings: list[list[int]]) -> dict[str, Tensor]:
    """Lengthen each token table and output bias by a row for each spelling, which lists ids of old pieces.

    A new row is the mean of those pieces' rows. The output layer is tied to the table, so the new piece's logit is the
    mean of theirs, less the handicap, and it is never the decoder's first choice.
    """
    extended = dict(weights)
    for name, old_rows in weights.items():
        if name.endswith((_TOKEN_TABLE, _OUTPUT_BIAS)):
            new_rows = torch.stack([old_rows[spelling].mean(dim=0) for spelling in spellings])
            if name.endswith(_OUTPUT_BIAS):
                new_rows -= _NEW_PIECE_HANDICAP
            extended[name] = torch.cat([old_rows, new_rows])
    return extended
