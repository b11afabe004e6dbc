"""Lets a task take part in reading fairseq's command line, and finds the task where --task is left out."""

import argparse
import functools
import os
from collections.abc import Callable
from typing import Any

from fairseq import options, utils
from fairseq.tasks import TASK_REGISTRY

from ..errors import UserError
from . import exit_hooks, option_checks, plugin

ModifyParser = Callable[[argparse.ArgumentParser], None]


def apply() -> None:
    """Wrap fairseq's parser so that a task can give defaults to fairseq's own options, and check them.

    A task may define `set_command_defaults(parser, arch)`, which is called around the first parse, and
    `complete_arguments(args)`, which is called after the last. fairseq has no such hooks: without --arch, its parser
    raises a bare RuntimeError before it asks the task anything.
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
        early, other_words = _parse_early(input_args)
        utils.import_user_module(early)
        name = _task_name(early, parser.get_default("task"), other_words)
        if name in plugin.TASKS:
            plugin.register()
            parser.set_defaults(task=name, user_dir=plugin.PLUGIN)  # the processes of other devices need it too
            if input_args is None:  # whatever parses sys.argv is a command, even if it is a user's script
                exit_hooks.take_over_process()
        task = TASK_REGISTRY.get(name)
        if suppress_defaults or not hasattr(task, "set_command_defaults"):
            return parse(parser, input_args, parse_known, suppress_defaults, modify_parser)
        command = option_checks.command_of(parser)
        if not _asks_for_help(other_words):
            option_checks.check_task(command, name, task)
        defaults: dict[str, Any] = {}

        def set_and_note_defaults(parser: argparse.ArgumentParser) -> None:
            task.set_command_defaults(parser, early.arch)
            for action in parser._actions:
                defaults.setdefault(action.dest, action.default)
            if modify_parser is not None:
                modify_parser(parser)

        try:
            parsed = parse(parser, input_args, parse_known, suppress_defaults, set_and_note_defaults)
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


def _parse_early(words: list[str] | None) -> tuple[argparse.Namespace, list[str]]:
    """Return the few options that decide the task and its defaults, and the rest of the command line."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--task")
    parser.add_argument("--arch", "-a")
    parser.add_argument("--user-dir")
    parser.add_argument("--path")
    return parser.parse_known_args(words)


def _asks_for_help(words: list[str]) -> bool:
    return "-h" in words or "--help" in words


def _task_name(early: argparse.Namespace, default: str | None, other_words: list[str]) -> str | None:
    """Return the task that was named, or else the one that trained the checkpoint.

    One of fairseq's own tasks is refused if the data is a prepared folder, which only this plugin's tasks can read.
    """
    name = early.task or default
    if hasattr(TASK_REGISTRY.get(name), "set_command_defaults") or name in plugin.TASKS:
        return name
    if early.task is None and early.path:
        first_checkpoint = early.path.split(os.pathsep)[0]
        if settings := plugin.task_settings(first_checkpoint):
            return settings["_name"]
    folder = next(filter(plugin.is_prepared_folder, other_words), None)
    is_fairseqs = name is None or getattr(TASK_REGISTRY.get(name), "__module__", "").startswith("fairseq.")
    if folder is None or not is_fairseqs or _asks_for_help(other_words):
        return name
    plugin.register()  # which also has a command show the error as one message
    if early.task is None and early.path:
        raise UserError(f"{early.path} is missing, or is not a checkpoint of an xlm_… task. Check --path.")
    raise UserError(f"{folder} is for the tasks of {plugin.PLUGIN}. Give --task and one of {', '.join(plugin.TASKS)}.")
