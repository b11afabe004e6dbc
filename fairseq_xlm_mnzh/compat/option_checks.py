"""Checks fairseq's own options, many of which would end in a traceback or do nothing with this plugin's tasks.

An option that would change the result, and cannot, is refused. One that is merely idle gets a warning.
"""

import ast
import functools
import importlib.util
import logging
import math
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import torch
from fairseq.dataclass.configs import CheckpointConfig, EMAConfig

from ..config_fields import flag
from ..errors import UserError

logger = logging.getLogger(__name__)

TRAIN = "fairseq-train"
VALIDATE = "fairseq-validate"
GENERATE = "fairseq-generate"
INTERACTIVE = "fairseq-interactive"
EVAL_LM = "fairseq-eval-lm"

# The ranges of numbers. Here and below, options have the names that argparse gives them.

_LOWEST = {
    "sampling_alpha": -10,
    "norm_eps": 0,
    "adam_eps": 0,
    **dict.fromkeys(("max_tokens", "batch_size", "max_tokens_valid", "batch_size_valid", "update_freq"), 1),
    **dict.fromkeys(("log_interval", "save_interval", "validate_interval", "ema_update_freq"), 1),
    **dict.fromkeys(("num_shards", "softmax_batch"), 1),
    **dict.fromkeys(("seed", "num_workers", "shard_id", "context_window", "max_valid_steps", "buffer_size"), 0),
    **dict.fromkeys(("max_epoch", "max_update", "stop_time_hours", "lr", "clip_norm", "weight_decay"), 0),
    **dict.fromkeys(("warmup_updates", "save_interval_updates", "validate_interval_updates", "ema_decay"), 0),
}
_HIGHEST = {
    "seed": 2**32 - 2**24,  # fairseq adds to it, and numpy takes 32 bits
    "ema_decay": 1,
    "num_workers": 256,
    "sampling_alpha": 10,
}
_MAY_BE_INFINITE = ("stop_time_hours", "clip_norm")

# The options that are refused, each with the reason.
_ITERATIVE_ONLY = "it is for models that refine a whole sentence in steps"
_REFUSED = {
    "model_parallel_size": "the model is not split between devices",
    "checkpoint_shard_count": "a checkpoint is one file",
    "quantization_config_path": "the model is trained unquantised, and mnzh export --int8 shrinks it",
    "use_plasma_view": "the data is memory-mapped already",
    "sentence_avg": "the loss is averaged over tokens",
    "curriculum": "batches are always drawn at random",
    "retain_dropout": "the search runs without dropout; --sampling gives varied translations",
    "retain_dropout_modules": "the search runs without dropout",
    "print_step": _ITERATIVE_ONLY,
    "retain_iter_history": _ITERATIVE_ONLY,
}
_ON_THE_SCREEN = "it prints its results, so redirect them with >"
_NO_REFERENCES = "it has no references, which fairseq-generate has"
_REFUSED_BY_COMMAND = {
    GENERATE: {"constraints": "only fairseq-interactive reads constraints, after tabs; --glossary works in both"},
    INTERACTIVE: {
        "results_path": _ON_THE_SCREEN,
        "score_reference": _NO_REFERENCES,
        "prefix_size": _NO_REFERENCES,
        "num_shards": "it translates every line that it is given",
    },
    VALIDATE: {"results_path": _ON_THE_SCREEN, "num_shards": "it measures the whole subset"},
    EVAL_LM: {
        "results_path": _ON_THE_SCREEN,
        "context_window": "the model takes its context from memory, so give --mem-len, not --context-window",
        "post_process": "perplexity is measured for each subword",
        "num_shards": "a shard would lose the memory of the text before it",
    },
    TRAIN: {"num_shards": "it reads all of the data"},
}

# The options that have no effect in each command, as names between spaces.
_NEVER_READ = """
    skip_invalid_size_inputs_valid_test required_batch_size_multiple required_seq_len_multiple dataset_impl
    data_buffer_size grouped_shuffling update_ordered_indices_seed plasma_path no_early_stop no_beamable_mm sacrebleu
    decoding_format eos_token iter_decode_eos_penalty iter_decode_max_iter iter_decode_force_max_iter
    iter_decode_with_beam iter_decode_with_external_reranker
"""
_VALIDATION_ONLY = "valid_subset eval_beam no_eval_bleu criterion"
_TRAINING_ONLY = """
    log_file aim_repo aim_run_hash tensorboard_logdir wandb_project azureml_logging profile empty_cache_freq
    suppress_crashes optimizer lr_scheduler train_subset combine_valid_subsets ignore_unused_valid_subsets
    validate_interval validate_interval_updates validate_after_updates fixed_validation_seed disable_validation
    max_valid_steps sampling_alpha cpu_bf16 fp32 back_translations pair_weight subword_sampling corpus_weights
"""
_CHECKPOINTING = " ".join(field.name for field in fields(CheckpointConfig) if field.name != "checkpoint_suffix")
_NOT_TRAINING = f"{_NEVER_READ} {_TRAINING_ONLY} {_CHECKPOINTING}"
_IDLE = {
    TRAIN: f"{_NEVER_READ} gen_subset scoring bpe tokenizer",
    VALIDATE: f"{_NOT_TRAINING} gen_subset scoring bpe tokenizer post_process quiet",
    EVAL_LM: f"{_NOT_TRAINING} {_VALIDATION_ONLY} scoring bpe tokenizer quiet",
    GENERATE: f"{_NOT_TRAINING} {_VALIDATION_ONLY} arch",
    INTERACTIVE: f"{_NOT_TRAINING} {_VALIDATION_ONLY} gen_subset scoring quiet",
}


def command_of(parser: ArgumentParser) -> str:
    """Return the name of the fairseq command that a `parser` serves, which is told by the options that it has."""
    names = {action.dest for action in parser._actions}
    if "max_update" in names:
        return TRAIN
    if "buffer_size" in names:
        return INTERACTIVE
    if "beam" in names:
        return GENERATE
    if "context_window" in names:
        return EVAL_LM
    return VALIDATE


def check_task(command: str, name: str | None, task: Any) -> None:
    """Refuse the class `task`, which is registered as `name`, if the `command` cannot run its kind of model."""
    if command in (GENERATE, INTERACTIVE) and not hasattr(task, "translate"):
        needed = "a translator"
    elif command == EVAL_LM and not hasattr(task, "eval_lm_dataloader"):
        needed = "a causal LM"
    else:
        return
    raise UserError(
        f"{command} needs {needed}, and the model of {name} is a {task.kind}. "
        "Check --path and --task; fairseq-validate measures any model."
    )


def check(command: str, args: Namespace, defaults: Mapping[str, Any]) -> None:
    """Refuse the options in `args` that cannot work in the `command`, and warn of those that have no effect.

    An option counts as given if it differs from its value in `defaults`.
    """
    given = [name for name, value in vars(args).items() if name in defaults and value != defaults[name]]
    for name in given:
        _check_numbers(name, getattr(args, name))
        if reason := _REFUSED.get(name) or _REFUSED_BY_COMMAND[command].get(name):
            raise UserError(f"{flag(name)} does not work in {command} with this task: {reason}. Leave it out.")
    for name in ("model_overrides", "optimizer_overrides"):
        if name in given:
            _check_dictionary(name, getattr(args, name))
    if args.shard_id >= args.num_shards:
        raise UserError("--shard-id counts from 0, and must be below --num-shards.")
    if command == TRAIN:
        _check_training(args, given)
    elif command in (VALIDATE, EVAL_LM) and os.pathsep in (args.path or ""):
        raise UserError(f"{command} measures one model. Give --path one checkpoint.")
    warn_of_idle([name for name in given if name in _IDLE[command].split()], f"in {command} with this task")


def warn_of_idle(names: list[str], where: str) -> None:
    """Warn that the options `names`, if there are any, have no effect. `where` says when, as in "without --x"."""
    if names:
        _warn_once(f"These options have no effect {where}, and can be left out: {', '.join(map(flag, names))}")


@functools.cache
def _warn_once(message: str) -> None:
    logger.warning(message)  # fairseq-validate reads its command line twice


def require_package(package: str, option: str) -> None:
    """Refuse an `option` if the `package` that it needs is not installed."""
    if importlib.util.find_spec(package) is None:
        raise UserError(f"{option} needs the package {package}. Install it, or leave the option out.")


def _check_numbers(name: str, given: Any) -> None:
    for value in given if isinstance(given, list) else [given]:
        if not isinstance(value, int | float):
            continue
        means_no_limit = value == math.inf and name in _MAY_BE_INFINITE
        if isinstance(value, float) and not math.isfinite(value) and not means_no_limit:
            raise UserError(f"{flag(name)} is {value}. Give a finite number.")
        if value < _LOWEST.get(name, -math.inf):
            raise UserError(f"{flag(name)} is {value}. Give {_LOWEST[name]} or more.")
        if value > _HIGHEST.get(name, math.inf):
            raise UserError(f"{flag(name)} is {value}. Give {_HIGHEST[name]} or less.")


def _literal(text: Any) -> Any:
    """Return the value that `text` spells in Python's notation, or None if it spells none."""
    try:
        return ast.literal_eval(str(text))
    except (ValueError, SyntaxError, TypeError):
        return None


def _check_betas(name: str, text: Any) -> None:
    betas = _literal(text)
    is_pair = isinstance(betas, tuple | list) and len(betas) == 2
    if not is_pair or not all(isinstance(beta, int | float) and 0 <= beta < 1 for beta in betas):
        raise UserError(f"{flag(name)} is {text}. Give two numbers of at least 0 and below 1, such as '(0.9, 0.98)'.")


def _check_dictionary(name: str, text: str) -> None:
    if not isinstance(_literal(text), dict):
        raise UserError(f"{flag(name)} is {text}. Give a dictionary in Python's notation, such as \"{{'name': 1}}\".")


def _check_training(args: Namespace, given: list[str]) -> None:
    if args.write_checkpoints_asynchronously:
        require_package("iopath", "--write-checkpoints-asynchronously")
    for name in ("adam_betas", "adamax_betas"):
        if name in given:
            _check_betas(name, getattr(args, name))
    if args.lr_scheduler == "inverse_sqrt" and args.warmup_updates == 0:
        raise UserError("The inverse square root schedule needs --warmup-updates of 1 or more. Or use xlm_linear.")
    if args.lr_scheduler == "polynomial_decay" and args.total_num_update is None:
        raise UserError("--lr-scheduler polynomial_decay needs --total-num-update.")
    if args.profile and not torch.cuda.is_available():
        raise UserError("--profile needs a GPU, and this run has none. Leave it out.")
    if args.finetune_from_model:
        for name in ("restore_file", "reset_optimizer", "reset_lr_scheduler", "reset_meters", "reset_dataloader"):
            if name in given:
                raise UserError(f"--finetune-from-model starts a new run from that model's weights. Drop {flag(name)}.")
    if not args.store_ema:
        warn_of_idle([field.name for field in fields(EMAConfig) if field.name in given], "without --store-ema")
