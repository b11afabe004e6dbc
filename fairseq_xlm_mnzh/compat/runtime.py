"""Applies the fixes that must be in place as soon as fairseq is imported. None changes what already worked."""

import argparse
import functools
import importlib
import pkgutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import hydra
import numpy as np
import torch
from fairseq import checkpoint_utils, utils
from fairseq.distributed import utils as distributed_utils
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
from omegaconf import OmegaConf

from . import copying, hub, hydra_training, parsing, plugin
from .plugin import PLUGIN


@functools.cache
def apply() -> None:
    """Apply those fixes, once."""
    _mend_hydra_plugin_scan()
    copying.apply()
    _allow_fairseq_objects_in_checkpoints()
    _broadcast_settings_plainly()
    _turn_off_encoder_fast_path()
    _find_plugin_by_name()
    parsing.apply()
    hydra_training.apply()
    hub.apply()


def _mend_hydra_plugin_scan() -> None:
    """Give hydra 1.0 a way to load its own plugins on Python 3.12, which removed the find_module that it calls."""
    if sys.version_info < (3, 12) or not hydra.__version__.startswith("1.0."):
        return
    loader = SimpleNamespace(load_module=importlib.import_module)
    finder = SimpleNamespace(find_module=lambda name: loader)

    def walk_packages(*args: Any, **kwargs: Any) -> Iterator[tuple[Any, str, bool]]:
        return ((finder, found.name, found.ispkg) for found in pkgutil.walk_packages(*args, **kwargs))

    plugins: Any = importlib.import_module("hydra.core.plugins")
    plugins.pkgutil = SimpleNamespace(walk_packages=walk_packages)


def _allow_fairseq_objects_in_checkpoints() -> None:
    """Allow the harmless types that fairseq saves and broadcasts, while it loads a checkpoint or receives one.

    Since torch 2.6, weights_only is on by default and rejects them.
    """
    harmless: list[Any] = [argparse.Namespace, np.ndarray, np.dtype, torch.Size]
    # These are the functions by which numpy unpickles arrays and scalars. Their module differs between its versions.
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


def _broadcast_settings_plainly() -> None:
    """Have a checkpoint's configuration sent to the other devices as plain values, when a run is resumed.

    fairseq sends it in omegaconf's objects, which weights_only rejects.
    """
    broadcast = distributed_utils.broadcast_object

    @functools.wraps(broadcast)
    def broadcast_plainly(obj: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(obj, dict) and OmegaConf.is_config(obj.get("cfg")):
            obj = {**obj, "cfg": OmegaConf.to_container(obj["cfg"], enum_to_str=True)}
        return broadcast(obj, *args, **kwargs)

    distributed_utils.broadcast_object = broadcast_plainly


def _turn_off_encoder_fast_path() -> None:
    """Keep the stock transformer's encoder off its fast path.

    That path calls a private kernel of torch, which fails on padded batches with "Mask Type should be defined".
    """
    TransformerEncoderLayerBase.can_use_fastpath = property(lambda self: False, lambda self, value: None)


def _find_plugin_by_name() -> None:
    """Have --user-dir import this plugin by its name, wherever it is installed.

    fairseq looks for a path. It misses an editable install, and skips or rejects a package that is already imported.
    """
    import_user_module = utils.import_user_module

    @functools.wraps(import_user_module)
    def import_by_name(args: Any) -> None:
        user_dir = getattr(args, "user_dir", None)
        if user_dir is None or Path(user_dir).name != PLUGIN:
            import_user_module(args)
        else:
            plugin.register(Path(user_dir))

    utils.import_user_module = import_by_name
