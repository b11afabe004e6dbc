"""Changes to fairseq's commands that this plugin needs, applied when its tasks are registered."""

import argparse
import functools
import itertools
import shutil
import sys
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path
from types import TracebackType
from typing import Any

from fairseq import file_io, options
from fairseq.tasks import TASK_REGISTRY

from ..errors import UserError
from ..files import read_lines, replacing_file
from . import runtime


@functools.cache
def apply() -> None:
    runtime.apply()  # already done, unless fairseq was imported with the hook missing
    _let_tasks_choose_defaults()
    _show_user_errors_plainly()
    _copy_checkpoints_atomically()
    _read_interactive_lines_whole()
    # fairseq asks for pinned memory on a CPU too, and uses an autocast spelling that torch has deprecated.
    warnings.filterwarnings("ignore", message="'pin_memory' argument is set as true")
    warnings.filterwarnings("ignore", message=r"`torch\.cuda\.amp\.autocast")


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
        early, _ = early_parser.parse_known_args(input_args)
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


def _show_user_errors_plainly() -> None:
    """fairseq's commands catch nothing, so a mistyped option would end in a traceback."""
    show_traceback = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if isinstance(error, UserError):
            print(f"error: {error}", file=sys.stderr)
        else:
            show_traceback(kind, error, traceback)

    sys.excepthook = show


def _copy_checkpoints_atomically() -> None:
    """checkpoint_last.pt and checkpoint_best.pt are plain copies, so a kill can leave half of one."""
    if file_io.IOPathManager:  # paths may then be remote
        return

    def copy(src_path: str, dst_path: str, overwrite: bool = False) -> bool:
        with replacing_file(Path(dst_path)) as temporary:
            shutil.copyfile(src_path, temporary)
        return True

    file_io.PathManager.copy = staticmethod(copy)


def _read_interactive_lines_whole() -> None:
    """fairseq-interactive ends a line at any CR, keeps a byte-order mark and strips Mongolian connectors."""
    interactive: Any = sys.modules.get("fairseq_cli.interactive")
    main_spec = getattr(sys.modules["__main__"], "__spec__", None)
    if main_spec is not None and main_spec.name == "fairseq_cli.interactive":
        interactive = sys.modules["__main__"]
    if interactive is None:
        return

    def buffered_read(path: str, buffer_size: int) -> Iterator[list[str]]:
        lines = (line.strip(" \t") for line in read_lines(path))
        while buffer := list(itertools.islice(lines, buffer_size)):
            yield buffer

    interactive.buffered_read = buffered_read
