"""Fixes that every fairseq command needs on today's torch, applied as soon as fairseq is imported."""

import argparse
import functools
import importlib
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq import checkpoint_utils, utils
from fairseq.distributed import utils as distributed_utils
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase

logger = logging.getLogger(__name__)

PLUGIN = __name__.partition(".")[0]


@functools.cache
def apply() -> None:
    _allow_fairseq_objects_in_checkpoints()
    _turn_off_encoder_fast_path()
    _find_plugin_by_name()


def _allow_fairseq_objects_in_checkpoints() -> None:
    """Since torch 2.6, weights_only rejects the harmless objects that fairseq saves and broadcasts."""
    harmless: list[Any] = [argparse.Namespace, np.ndarray, np.dtype, torch.Size]
    harmless += [np.zeros(0).__reduce__()[0], np.float64(0).__reduce__()[0]]
    harmless += [type(np.dtype(name)) for name in ("bool", "int32", "int64", "float32", "float64")]
    harmless.append(distributed_utils._TensorPlaceholder)

    def allowing(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def call(*args: Any, **kwargs: Any) -> Any:
            # Leaving the block withdraws what it names, so name only what the user has not allowed.
            allowed = torch.serialization.get_safe_globals()
            with torch.serialization.safe_globals([item for item in harmless if item not in allowed]):
                return function(*args, **kwargs)

        return call

    checkpoint_utils.load_checkpoint_to_cpu = allowing(checkpoint_utils.load_checkpoint_to_cpu)
    distributed_utils._broadcast_object_slow = allowing(distributed_utils._broadcast_object_slow)


def _turn_off_encoder_fast_path() -> None:
    """The stock transformer calls a private torch kernel that now says "Mask Type should be defined"."""
    TransformerEncoderLayerBase.can_use_fastpath = property(lambda self: False, lambda self, value: None)


def _find_plugin_by_name() -> None:
    """--user-dir misses an editable install, and skips or rejects a package that is already imported."""
    import_user_module = utils.import_user_module

    @functools.wraps(import_user_module)
    def import_by_name(args: Any) -> None:
        user_dir = getattr(args, "user_dir", None)
        if user_dir is None or Path(user_dir).name != PLUGIN:
            import_user_module(args)
        else:
            _register_plugin(Path(user_dir))

    utils.import_user_module = import_by_name


@functools.cache
def _register_plugin(user_dir: Path) -> None:
    installed = Path(sys.modules[PLUGIN].__path__[0])
    if (user_dir / "__init__.py").exists() and not user_dir.samefile(installed):
        logger.warning("--user-dir: running the installed copy in %s, not %s", installed, user_dir.resolve())
    importlib.import_module(f"{PLUGIN}.tasks")
