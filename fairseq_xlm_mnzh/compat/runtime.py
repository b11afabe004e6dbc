"""Fixes that are applied as soon as fairseq is imported. None changes what already worked."""

import argparse
import copy
import functools
import importlib
import logging
import pkgutil
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import hydra
import numpy as np
import omegaconf
import torch
from fairseq import checkpoint_utils, options, utils
from fairseq.distributed import utils as distributed_utils
from fairseq.modules.transformer_layer import TransformerEncoderLayerBase
from fairseq.tasks import TASK_REGISTRY
from omegaconf import OmegaConf

logger = logging.getLogger(__name__)

PLUGIN = __name__.partition(".")[0]


@functools.cache
def apply() -> None:
    _mend_hydra_plugin_scan()
    _copy_settings_alone()
    _allow_fairseq_objects_in_checkpoints()
    _broadcast_settings_plainly()
    _turn_off_encoder_fast_path()
    _find_plugin_by_name()
    _let_tasks_choose_defaults()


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


def _copy_settings_alone() -> None:
    """omegaconf 2.0 copies a whole configuration with each of its parts, which costs every command seconds."""
    if not omegaconf.__version__.startswith("2.0."):
        return

    def copy_node(self: Any, memo: dict[int, Any]) -> Any:
        node = object.__new__(type(self))
        vars(node).update(copy.deepcopy({**vars(self), "_parent": None}, memo), _parent=self._parent)
        content = vars(node).get("_content")
        for child in content.values() if isinstance(content, dict) else content if isinstance(content, list) else ():
            if isinstance(child, omegaconf.Node):
                vars(child)["_parent"] = node
        return node

    kinds: list[Any] = [omegaconf.DictConfig, omegaconf.ListConfig, *omegaconf.ValueNode.__subclasses__()]
    for kind in kinds:
        kind.__deepcopy__ = copy_node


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
            _register_plugin(Path(user_dir))

    utils.import_user_module = import_by_name


@functools.cache
def _register_plugin(user_dir: Path) -> None:
    installed = Path(sys.modules[PLUGIN].__path__[0])
    if (user_dir / "__init__.py").exists() and not user_dir.samefile(installed):
        logger.warning("--user-dir: running the installed copy in %s, not %s", installed, user_dir.resolve())
    importlib.import_module(f"{PLUGIN}.tasks")


def _let_tasks_choose_defaults() -> None:
    """Without --arch the parser raises a bare RuntimeError before any task hook runs.

    A task may define `set_command_defaults(parser, arch)`, called around the first parse, and
    `complete_arguments(args)`, called after the last.
    """
    parse = options.parse_args_and_arch

    @functools.wraps(parse)
    def parse_with_task_defaults(
        parser: argparse.ArgumentParser,
        input_args: list[str] | None = None,
        parse_known: bool = False,
        suppress_defaults: bool = False,
        modify_parser: Callable[[argparse.ArgumentParser], None] | None = None,
    ) -> Any:
        early_parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        early_parser.add_argument("--task", default=parser.get_default("task"))
        early_parser.add_argument("--arch", "-a")
        early_parser.add_argument("--user-dir")
        early, _ = early_parser.parse_known_args(input_args)
        utils.import_user_module(early)
        task = TASK_REGISTRY.get(early.task)
        if suppress_defaults or not hasattr(task, "set_command_defaults"):
            return parse(parser, input_args, parse_known, suppress_defaults, modify_parser)

        def modify(parser: argparse.ArgumentParser) -> None:
            task.set_command_defaults(parser, early.arch)
            if modify_parser is not None:
                modify_parser(parser)

        parsed = parse(parser, input_args, parse_known, suppress_defaults, modify)
        task.complete_arguments(parsed[0] if parse_known else parsed)
        return parsed

    options.parse_args_and_arch = parse_with_task_defaults
