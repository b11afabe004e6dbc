"""Gives this plugin's models its own hub interface, since fairseq's knows nothing of a task that reads raw text."""

import functools
import importlib
import os
from pathlib import Path
from typing import Any

from fairseq.hub_utils import GeneratorHubInterface
from fairseq.models import BaseFairseqModel

from . import plugin

_CHECKPOINT_NAMES = ("model.pt", "checkpoint_best.pt", "checkpoint_last.pt")


def apply() -> None:
    """Have `from_pretrained` and `GeneratorHubInterface` return our interface for our models, and for no others."""
    load = BaseFairseqModel.from_pretrained.__func__

    @functools.wraps(load)
    def from_pretrained(
        cls: type,
        model_name_or_path: Any,
        checkpoint_file: str = "model.pt",
        data_name_or_path: Any = ".",
        **kwargs: Any,
    ) -> Any:
        is_asked_of_us = cls.__module__.startswith(plugin.PLUGIN) or _is_our_model(model_name_or_path, checkpoint_file)
        if not is_asked_of_us:
            return load(cls, model_name_or_path, checkpoint_file, data_name_or_path, **kwargs)
        return _interface().open(Path(model_name_or_path), checkpoint_file, str(data_name_or_path), kwargs)

    def new_interface(cls: type, cfg: Any = None, task: Any = None, *args: Any, **kwargs: Any) -> Any:
        if cls is GeneratorHubInterface and type(task).__module__.startswith(plugin.PLUGIN):
            return object.__new__(_interface())
        return object.__new__(cls)

    BaseFairseqModel.from_pretrained = classmethod(from_pretrained)
    GeneratorHubInterface.__new__ = staticmethod(new_interface)


def _is_our_model(path: Any, checkpoint_file: str) -> bool:
    """Return whether the arguments of `from_pretrained` name a model, a run or a checkpoint of this plugin."""
    if not isinstance(path, str | Path):
        return False
    if path in ("shipped", "general"):
        return True
    if plugin.is_model_folder(path) or plugin.is_prepared_folder(Path(path, "data/bin")):
        return True
    names = (checkpoint_file.split(os.pathsep)[0], *_CHECKPOINT_NAMES)
    for candidate in (Path(path), *(Path(path, name) for name in names)):
        if candidate.is_file():
            return bool(plugin.task_settings(candidate))
    return False


def _interface() -> Any:
    """Return the class of our hub interface. It is imported late, since the tasks import this package."""
    plugin.register()
    return importlib.import_module(f"{plugin.PLUGIN}.tasks.hub").HubInterface
