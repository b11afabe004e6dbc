"""Fixes that are applied as soon as fairseq is imported. None changes what already worked."""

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
    """Python 3.12 removed find_module, with which hydra 1.0 loads its own plugins."""
    if sys.version_info < (3, 12) or not hydra.__version__.startswith("1.0."):
        return
    loader = SimpleNamespace(load_module=importlib.import_module)
    finder = SimpleNamespace(find_module=lambda name: loader)

    def walk_packages(*args: Any, **kwargs: Any) -> Iterator[tuple[Any, str, bool]]:
        return ((finder, found.name, found.ispkg) for found in pkgutil.walk_packages(*args, **kwargs))

    plugins: Any = importlib.import_module("hydra.core.plugins")
    plugins.pkgutil = SimpleNamespace(walk_packages=walk_packages)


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


def _broadcast_settings_plainly() -> None:
    """On resuming, the other devices are sent the checkpoint with its settings in objects that weights_only rejects."""
    broadcast = distributed_utils.broadcast_object

    @functools.wraps(broadcast)
    def broadcast_plainly(obj: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(obj, dict) and OmegaConf.is_config(obj.get("cfg")):
            obj = {**obj, "cfg": OmegaConf.to_container(obj["cfg"], enum_to_str=True)}
        return broadcast(obj, *args, **kwargs)

    distributed_utils.broadcast_object = broadcast_plainly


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
            plugin.register(Path(user_dir))

    utils.import_user_module = import_by_name
