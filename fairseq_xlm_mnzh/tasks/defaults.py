"""Gives fairseq's own options defaults that suit these tasks, so that a task trains with no further options."""

import os
from argparse import ArgumentParser, Namespace

import torch

from ..config_fields import flag
from ..errors import UserError
from ..models.config import DEFAULT_ARCHITECTURE, SIZES
from ..modules.kernels.precision import gpu_half_type

PATIENCE = 10  # validations without a gain, after which a run that has no other limit stops
RISING_METRICS = ("acc", "bleu", "chrf", "retrieval", "round_trip")  # for these, higher is better

_HALF_FLAGS = ("memory_efficient_fp16", "memory_efficient_bf16", "fp16", "bf16", "amp")
_TORCH_WRAPPERS = ("pytorch_ddp", "c10d")


def is_training(args: Namespace) -> bool:
    """Return whether the parsed options are those of fairseq-train."""
    return hasattr(args, "max_update")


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

    `best_metric` is the task's own choice of the metric that picks the best checkpoint.
    """
    is_interactive = hasattr(args, "buffer_size")
    if args.max_tokens is None and args.batch_size is None and not is_interactive:
        size = SIZES.get(getattr(args, "arch", ""), SIZES[DEFAULT_ARCHITECTURE])
        args.max_tokens = size.max_tokens
        args.max_tokens_valid = args.max_tokens_valid or args.max_tokens
    if not is_training(args):
        _complete_for_translating(args)
        return
    args.best_checkpoint_metric = args.best_checkpoint_metric or best_metric
    if args.best_checkpoint_metric.startswith(RISING_METRICS):
        args.maximize_best_checkpoint_metric = True
    if args.patience is None:  # with no limit of any kind, fairseq would train until the disk is full
        has_limit = args.max_update or args.max_epoch or args.stop_time_hours
        args.patience = -1 if has_limit else PATIENCE
    _complete_for_training(args)


def _complete_for_translating(args: Namespace) -> None:
    """Refuse the precisions that fairseq's commands accept but use in training alone."""
    for name in ("bf16", "amp", "tpu"):
        if getattr(args, name, False):
            raise UserError(f"{flag(name)} has no use in this command. Leave it out, or give --fp16 on a GPU.")


def _complete_for_training(args: Namespace) -> None:
    """Fill in the precision and the sharing of work for a GPU or a CPU, and refuse what cannot run there."""
    if args.tpu and not args.bf16:
        raise UserError("This plugin does not train on TPUs. Leave --tpu out.")
    args.tpu = False  # fairseq takes --bf16 to mean a TPU
    if args.ddp_backend in ("fully_sharded", "slowmo") or args.pipeline_model_parallel or args.model_parallel_size > 1:
        raise UserError("Each device holds the whole model. Leave out the options that shard or split it.")
    if args.ddp_comm_hook != "none" or args.gradient_as_bucket_view:  # only torch's wrapper has these
        args.ddp_backend = "pytorch_ddp"
    # torch's wrapper would take the output layer for unused, since the loss applies it. fairseq's own allows any.
    if args.find_unused_parameters and args.ddp_backend in _TORCH_WRAPPERS:
        args.ddp_backend = "legacy_ddp"
    if args.cpu or not torch.cuda.is_available():
        _complete_for_cpu(args)
    else:
        _complete_for_gpu(args)


def _complete_for_cpu(args: Namespace) -> None:
    for name in _HALF_FLAGS:
        if getattr(args, name):
            remedy = "Leave it out, or give --cpu-bf16." if "bf16" in name else "Leave it out."
            raise UserError(f"{flag(name)} needs a GPU, and this run has none. {remedy}")
    if args.distributed_world_size > 1 and "RANK" not in os.environ and not torch.cuda.is_available():
        raise UserError("Without a GPU, fairseq starts no processes. Start them with torchrun --nproc-per-node N.")
    if args.ddp_backend in _TORCH_WRAPPERS:  # it refuses fairseq's CPU device ids
        args.ddp_backend = "legacy_ddp"
    if args.distributed_backend == "nccl":
        args.distributed_backend = "gloo"


def _complete_for_gpu(args: Namespace) -> None:
    asked = [name for name in ("fp32", "fp16", "bf16", "amp") if getattr(args, name)]
    has_bf16 = gpu_half_type() == torch.bfloat16
    if len(asked) > 1:
        raise UserError(f"{' and '.join(map(flag, asked))} are different precisions. Give one.")
    if args.bf16 and not has_bf16:
        raise UserError(f"{torch.cuda.get_device_name()} has no bf16. Give --fp16, or leave --bf16 out.")
    if not asked:
        args.bf16 = has_bf16
        args.fp16 = not has_bf16
    if args.optimizer == "xlm_muon":
        if args.memory_efficient_fp16 or args.memory_efficient_bf16:
            raise UserError("xlm_muon needs weights in fp32, so it has no --memory-efficient-… form. Leave that out.")
        args.fp16_no_flatten_grads = True  # where fairseq's wrapper is used, Muon must still see matrices
    is_one_machine = "RANK" not in os.environ and args.distributed_port <= 0 and not args.distributed_init_method
    if is_one_machine and args.distributed_world_size > torch.cuda.device_count():
        raise UserError(
            f"--distributed-world-size {args.distributed_world_size} is more than this machine's "
            f"{torch.cuda.device_count()} GPUs. Lower it, and raise --update-freq for the same batch."
        )
