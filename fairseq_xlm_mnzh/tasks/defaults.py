"""Defaults for fairseq's own options, so that a task trains as it stands."""

from argparse import ArgumentParser, Namespace

import torch

from ..errors import UserError
from ..models.config import DEFAULT_ARCHITECTURE, SIZES
from . import devices

PATIENCE = 10
RISING_METRICS = ("acc", "bleu", "chrf", "retrieval", "round_trip")


def is_training(args: Namespace) -> bool:
    return hasattr(args, "max_update")


def set_loading_defaults(parser: ArgumentParser) -> None:
    """Batches are cheap to build, and without a GPU a worker would compete with training for the cores."""
    parser.set_defaults(num_workers=int(torch.cuda.is_available()))


def set_training_defaults(parser: ArgumentParser, architecture: str | None, criterion: str) -> None:
    if parser.get_default("max_update") is None:  # not fairseq-train's parser
        return
    if architecture is not None and architecture not in SIZES:
        raise UserError(f"--arch {architecture} does not work with this task. Use one of {', '.join(SIZES)}.")
    size = SIZES[architecture or DEFAULT_ARCHITECTURE]
    parser.set_defaults(
        arch=DEFAULT_ARCHITECTURE,
        criterion=criterion,
        optimizer="adam",
        adam_betas="(0.9, 0.98)",
        lr=[size.lr],
        lr_scheduler="inverse_sqrt",
        warmup_updates=size.warmup_updates,
        clip_norm=5.0,
        ddp_backend="legacy_ddp",
        best_checkpoint_metric=None,
        patience=None,
    )


def complete_arguments(args: Namespace, best_metric: str) -> None:
    """Fill in what depends on the options that the user gave."""
    if args.max_tokens is None and args.batch_size is None and not hasattr(args, "buffer_size"):
        args.max_tokens = SIZES.get(getattr(args, "arch", ""), SIZES[DEFAULT_ARCHITECTURE]).max_tokens
        args.max_tokens_valid = args.max_tokens_valid or args.max_tokens
    if not is_training(args):
        devices.complete_for_translating(args)
        return
    args.best_checkpoint_metric = args.best_checkpoint_metric or best_metric
    if args.best_checkpoint_metric.startswith(RISING_METRICS):
        args.maximize_best_checkpoint_metric = True
    if args.patience is None:  # with no limit of any kind, fairseq would train until the disk is full
        args.patience = -1 if args.max_update or args.max_epoch or args.stop_time_hours else PATIENCE
    devices.complete_for_training(args)
