"""Has fairseq-hydra-train read this plugin's settings as fairseq-train does, with the same defaults and checks."""

import functools
import sys
from argparse import Action, ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

from fairseq import options
from fairseq.dataclass import initialize
from fairseq.dataclass.configs import FairseqConfig
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.models import ARCH_MODEL_NAME_REGISTRY, MODEL_DATACLASS_REGISTRY
from fairseq.registry import REGISTRIES
from fairseq.tasks import TASK_DATACLASS_REGISTRY
from hydra._internal import utils as hydra_internals
from hydra._internal.hydra import Hydra
from hydra.core.config_store import ConfigStore
from hydra.core.global_hydra import GlobalHydra
from hydra.core.hydra_config import HydraConfig
from hydra.errors import HydraException
from hydra.utils import to_absolute_path
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from ..errors import UserError
from . import copying, exit_hooks, plugin

_MODEL = "transformer_xl"
_NAMING_FLAGS = {
    "task": "--task",
    "model": "--arch",
    "criterion": "--criterion",
    "optimizer": "--optimizer",
    "lr_scheduler": "--lr-scheduler",
}
_PRESET_NAMES = {"criterion": "cross_entropy", "lr_scheduler": "fixed"}  # by fairseq's own config.yaml
_INPUT_PATHS = (
    *("data", "glossary", "tm", "back_translations", "code_switch"),
    *("init_encoder", "init_decoder", "init_embeddings", "finetune_from_model"),
)


def apply() -> None:
    """Have fairseq-hydra-train apply this module's changes just before hydra reads the configuration.

    The command calls `hydra_init` at that point, so that is the function which is wrapped.
    """
    store_schemas = initialize.hydra_init

    @functools.wraps(store_schemas)
    def store_and_prepare(*args: Any, **kwargs: Any) -> None:
        store_schemas(*args, **kwargs)
        if command := plugin.command_module("hydra_train"):
            _prepare(command)

    initialize.hydra_init = store_and_prepare


@functools.cache
def _prepare(command: Any) -> None:
    """Offer our tasks and sizes to hydra, and have the `command` pass their settings through fairseq-train's parser."""
    hydra_internals.run_and_report = _run_and_report
    Hydra.compose_config = copying.copying_parts_alone(Hydra.compose_config)  # type: ignore[method-assign]
    if any(word.partition("=")[2] in (*plugin.TASKS, plugin.PLUGIN) for word in sys.argv):
        plugin.register()  # so that hydra knows task=xlm_… as a choice
        for size, model in ARCH_MODEL_NAME_REGISTRY.items():
            if model == _MODEL:
                ConfigStore.instance().store(size, MODEL_DATACLASS_REGISTRY[model](_name=size), "model")
    train = command._hydra_main

    def train_with_task_defaults(cfg: DictConfig, **kwargs: Any) -> float:
        if HydraConfig.initialized() and _configuration_file() is None:
            sys.exit(
                f"error: There is no {HydraConfig.get().job.config_name}.yaml. Check --config-name and --config-dir."
            )
        if _name_in(cfg.get("task")) in plugin.TASKS:
            plugin.register()
            cfg = _as_from_command_line(cfg)
        return train(cfg, **kwargs)

    command._hydra_main = train_with_task_defaults


def _run_and_report(func: Callable[[], Any]) -> Any:
    """Run hydra's job, and end with one message if a setting is wrong.

    hydra 1.0 prints other errors by a call that Python 3.10 removed, so they are left to Python.
    """
    try:
        return func()
    except (HydraException, OmegaConfBaseException) as error:
        sys.exit(f"error: {exit_hooks.setting_message(error)}")


def _name_in(section: Any) -> Any:
    """Return the name of the task, model or other part that a section of the configuration chooses."""
    if isinstance(section, DictConfig):
        return section.get("_name", None)
    return section


def _as_from_command_line(cfg: DictConfig) -> DictConfig:
    """Return the configuration that fairseq-train would have, given the same settings as options."""
    written = _written_keys()
    values: dict[str, Any] = {}
    for section in map(str, cfg):
        if isinstance(cfg.get(section), DictConfig):
            values |= _chosen_values(cfg[section], section, written)
    if "task.data" not in values:
        raise UserError("There is no data folder. Give task.data=FOLDER, the bin folder that mnzh prepare wrote.")
    words = [*_naming_options(cfg, written), values.pop("task.data")]
    unknown = set(values)

    def set_values(parser: ArgumentParser) -> None:
        actions = {action.dest: action for action in parser._actions}
        for key, value in values.items():
            if action := actions.get(key.partition(".")[2]):
                parser.set_defaults(**{action.dest: _converted(key, value, action)})
                unknown.discard(key)

    args = options.parse_args_and_arch(options.get_training_parser(), words, modify_parser=set_values)
    if unknown:
        raise UserError(f"This run has no setting {min(unknown)}. Check its spelling: the manual lists the options.")
    hydra = GlobalHydra.instance().hydra
    converted = convert_namespace_to_omegaconf(args)
    GlobalHydra.instance().hydra = hydra  # converting drops it, and the next job of a --multirun needs it
    return converted


def _naming_options(cfg: DictConfig, written: set[str]) -> list[str]:
    """Return the options, such as --task NAME, that name the parts which the user chose."""
    words = []
    for section, flag in _NAMING_FLAGS.items():
        name = _name_in(cfg.get(section))
        is_written = section in written or f"{section}._name" in written
        if name and (is_written or name != _PRESET_NAMES.get(section)):
            words += [flag, name]
    return words


def _configuration_file() -> Any:
    """Return the file that --config-name names, or None if there is none.

    Without the file, hydra goes on with the bare schema, which has the same name.
    """
    repository = GlobalHydra.instance().config_loader().repository  # type: ignore[attr-defined]
    file = repository.load_config(HydraConfig.get().job.config_name, is_primary_config=True)
    if file is None or file.path.startswith("structured:"):
        return None
    return file


def _written_keys() -> set[str]:
    """Return the keys that the user wrote, on the command line or in the configuration file.

    Their values hold even where they equal fairseq's defaults, which the task would otherwise replace.
    """
    keys = {override.partition("=")[0].lstrip("+") for override in HydraConfig.get().overrides.task}
    file = _configuration_file()
    if file.provider != "main":  # "main" provides fairseq's own config.yaml
        for section, content in OmegaConf.to_container(file.config).items():  # type: ignore[union-attr]
            keys.add(section)
            if isinstance(content, dict):
                keys.update(f"{section}.{key}" for key in content)
    return keys


def _chosen_values(settings: DictConfig, section: str, written: set[str]) -> dict[str, Any]:
    """Return the values that the user chose in one `section`, under keys such as `optimization.lr`."""
    defaults = _defaults(section, _name_in(settings))
    if defaults is None:  # the user's own section, for others to refer to
        return {}
    chosen = {}
    for name, unresolved in OmegaConf.to_container(settings, enum_to_str=True).items():  # type: ignore[union-attr]
        key = f"{section}.{name}"
        is_default = name in defaults and unresolved == defaults[name]
        if name == "_name" or unresolved == "???" or (is_default and key not in written):
            continue
        chosen[key] = settings[name]
        if name in _INPUT_PATHS and chosen[key] and Path(to_absolute_path(str(chosen[key]))).exists():
            chosen[key] = to_absolute_path(str(chosen[key]))  # hydra has left the folder that the user was in
    return chosen


def _defaults(section: str, name: str | None) -> Any:
    """Return fairseq's defaults for a section that chooses the part `name`, or None if it has no such section."""
    if section == "task":
        schema = TASK_DATACLASS_REGISTRY[name]
    elif section == "model":
        schema = MODEL_DATACLASS_REGISTRY[_MODEL]
    elif section in REGISTRIES:
        schema = REGISTRIES[section]["dataclass_registry"].get(name, {})
    elif section in FairseqConfig.__dataclass_fields__:
        schema = FairseqConfig.__dataclass_fields__[section].type
    else:
        return None
    return OmegaConf.to_container(OmegaConf.create(schema), enum_to_str=True)


def _converted(key: str, value: Any, action: Action) -> Any:
    """Return the value that the option `action` would have, if `value` were given on the command line."""
    if value is None:
        return None
    if action.nargs == 0:
        if not isinstance(value, bool):
            raise UserError(f"{key} is {value}. Give true or false.")
        return value
    try:
        converted = action.type(str(value)) if callable(action.type) else str(value)
    except (ValueError, TypeError, NameError, SyntaxError):
        raise UserError(f"{key} cannot be {value}. It is: {action.help}") from None
    if action.choices and converted not in action.choices:
        raise UserError(f"{key} is {value}. Give one of {', '.join(map(str, action.choices))}.")
    return converted
