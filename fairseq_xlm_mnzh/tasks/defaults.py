"""Gives fairseq's own options defaults that suit these tasks, so that a task trains with no further options."""

from argparse import ArgumentParser, Namespace

import torch

from ..errors import UserError
from ..models.config import DEFAULT_ARCHITECTURE, SIZES
from . import devices

PATIENCE = 10  # validations without a gain, after which a run that has no other limit stops
RISING_METRICS = ("acc", "bleu", "chrf", "retrieval", "round_trip")  # for these, higher is better


def is_training(args: Namespace) -> bool:
    """Return whether the parsed options are those of fairseq-train."""
    return hasattr(args, "max_update")


def set_loading_defaults(parser: ArgumentParser) -> None:
    """Default to one loader worker with a GPU, and to none without.

    Batches are cheap to build, and on a CPU a worker would compete with training for the cores.
    """
    parser.set_defaults(num_workers=int(torch.cuda.is_available()))


def set_training_defaults(parser: ArgumentParser, architecture: str | None, criterion: str) -> None:
    """Give fairseq-train's `parser` a model, a `criterion`, an optimiser and a schedule. Other parsers get none.

    `architecture` is the user's --arch, if any, and decides the learning rate and the warm-up.
    """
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
        # These two depend on other options, so complete_arguments fills them in.
        best_checkpoint_metric=None,
        patience=None,
    )


def complete_arguments(args: Namespace, best_metric: str) -> None:
    """Fill in the options that depend on those which the user gave: the batch size, when to stop, and the precision.

    `best_metric` is the task's own choice of the figure that picks the best checkpoint.
    """
    is_interactive = hasattr(args, "buffer_size")
    if args.max_tokens is None and args.batch_size is None and not is_interactive:
        size = SIZES.get(getattr(args, "arch", ""), SIZES[DEFAULT_ARCHITECTURE])
        args.max_tokens = size.max_tokens
        args.max_tokens_valid = args.max_tokens_valid or args.max_tokens
    if not is_training(args):
        devices.complete_for_translating(args)
        return
    args.best_checkpoint_metric = args.best_checkpoint_metric or best_metric
    if args.best_checkpoint_metric.startswith(RISING_METRICS):
        args.maximize_best_checkpoint_metric = True
    if args.patience is None:  # with no limit of any kind, fairseq would train until the disk is full
        has_limit = args.max_update or args.max_epoch or args.stop_time_hours
        args.patience = -1 if has_limit else PATIENCE
    devices.complete_for_training(args)
