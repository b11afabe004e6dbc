"""Loads this plugin for fairseq, and recognises the plugin's files without loading it."""

import functools
import importlib
import json
import logging
import sys
from pathlib import Path
from typing import Any

import torch

logger = logging.getLogger(__name__)

PLUGIN = __name__.partition(".")[0]
TASKS = ("xlm_translation", "xlm_unmt", "xlm_tlm", "xlm_mlm", "xlm_clm", "xlm_classification")


@functools.cache
def register(user_dir: Path = Path(PLUGIN)) -> None:
    """Register the installed plugin's tasks and models, whichever copy `user_dir` names."""
    installed = Path(sys.modules[PLUGIN].__path__[0])
    if (user_dir / "__init__.py").exists() and not user_dir.samefile(installed):
        logger.warning("--user-dir: running the installed copy in %s, not %s", installed, user_dir.resolve())
    importlib.import_module(f"{PLUGIN}.tasks")


def command_module(name: str) -> Any:
    """Return the module of a fairseq command, such as `generate`, or None if this process has not imported it."""
    main_spec = getattr(sys.modules["__main__"], "__spec__", None)
    if main_spec is not None and main_spec.name == f"fairseq_cli.{name}":
        return sys.modules["__main__"]
    return sys.modules.get(f"fairseq_cli.{name}")


def is_in_command() -> bool:
    """Return whether this process runs one of fairseq's commands, and not a program that uses fairseq as a library."""
    return "fairseq_cli" in sys.modules


def is_prepared_folder(path: str | Path) -> bool:
    """Return whether `path` is a bin folder that mnzh prepare wrote."""
    return _has_our_format(Path(path, "manifest.json"))


def is_model_folder(path: str | Path) -> bool:
    """Return whether `path` is a folder that mnzh export wrote."""
    return _has_our_format(Path(path, "model.json"))


def _has_our_format(manifest: Path) -> bool:
    try:
        return json.loads(manifest.read_bytes())["format"].startswith(PLUGIN)
    except (OSError, ValueError, LookupError, TypeError, AttributeError):
        return False


def task_settings(checkpoint: str | Path) -> dict[str, Any]:
    """Return the settings of the task that wrote a `checkpoint`, or {} if it is no checkpoint of this plugin."""
    try:
        state = torch.load(checkpoint, map_location="cpu", weights_only=True, mmap=True)
        if PLUGIN in state["task_state"]:
            return state["cfg"]["task"]
    except Exception:  # whoever loads the file for use will say what is wrong with it
        logger.debug("%s could not be read as a checkpoint of ours", checkpoint, exc_info=True)
    return {}
