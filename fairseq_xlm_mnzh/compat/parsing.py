"""Lets a task take part in reading fairseq's command line, and finds the task where --task is left out."""

import argparse
import functools
import os
from collections.abc import Callable
from typing import Any

from fairseq import options, utils
from fairseq.tasks import TASK_REGISTRY

from ..errors import UserError
from . import exits, option_checks, plugin

ModifyParser = Callable[[argparse.ArgumentParser], None]


def apply() -> None:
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
        modify_parser: ModifyParser | None = None,
    ) -> Any:
        early_parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        early_parser.add_argument("--task")
        early_parser.add_argument("--arch", "-a")
        early_parser.add_argument("--user-dir")
        early_parser.add_argument("--path")
        early, other_words = early_parser.parse_known_args(input_args)
        utils.import_user_module(early)
        name = _task_name(early, parser.get_default("task"), other_words)
        if name in plugin.TASKS:
            plugin.register()
            parser.set_defaults(task=name, user_dir=plugin.PLUGIN)  # the processes of other devices need it too
            if input_args is None:  # a script of the user's that is a command too
                exits.take_over_process()
        task = TASK_REGISTRY.get(name)
        if suppress_defaults or not hasattr(task, "set_command_defaults"):
            return parse(parser, input_args, parse_known, suppress_defaults, modify_parser)
        command = option_checks.command_of(parser)
        if not {"-h", "--help"} & set(other_words):
            option_checks.check_task(command, name, task)
        defaults: dict[str, Any] = {}

        def modify(parser: argparse.ArgumentParser) -> None:
            task.set_command_defaults(parser, early.arch)
            for action in parser._actions:
                defaults.setdefault(action.dest, action.default)
            if modify_parser is not None:
                modify_parser(parser)

        try:
            parsed = parse(parser, input_args, parse_known, suppress_defaults, modify)
        except ValueError as error:
            if "Cannot combine --fp16" not in str(error):
                raise
            raise UserError(
                "--fp16 and --bf16 are different precisions, and --tpu is not supported. Give one."
            ) from None
        args = parsed[0] if parse_known else parsed
        option_checks.check(command, args, defaults)
        task.complete_arguments(args)
        return parsed

    options.parse_args_and_arch = parse_with_task_defaults


def _task_name(early: argparse.Namespace, default: str | None, other_words: list[str]) -> str | None:
    """The task that was named, or else the one that trained the checkpoint."""
    name = early.task or default
    if hasattr(TASK_REGISTRY.get(name), "set_command_defaults") or name in plugin.TASKS:
        return name
    if early.task is None and early.path and (settings := plugin.task_settings(early.path.split(os.pathsep)[0])):
        return settings["_name"]
    folder = next(filter(plugin.is_prepared_folder, other_words), None)
    is_fairseqs = name is None or getattr(TASK_REGISTRY.get(name), "__module__", "").startswith("fairseq.")
    if folder is None or not is_fairseqs or {"-h", "--help"} & set(other_words):
        return name
    plugin.register()  # which also has a command show the error as one message
    if early.task is None and early.path:
        raise UserError(f"{early.path} is missing, or is not a checkpoint of an xlm_… task. Check --path.")
    raise UserError(f"{folder} is for the tasks of {plugin.PLUGIN}. Give --task and one of {', '.join(plugin.TASKS)}.")
