"""Starts mnzh: chooses the subcommand, and turns what goes wrong into one message and an exit status."""

import argparse
import os
import sys

from .. import __version__
from ..compat.processes import kill_as_interrupt
from ..errors import UserError
from ..files import print_in_utf8
from . import (
    align,
    average,
    classify,
    convert,
    decode,
    dependencies,
    encode,
    export,
    normalize,
    pair,
    prepare,
    recipe,
    report,
    score,
    serve,
    states,
    train,
    train_segmenter,
    translate,
    tune,
)

SUBCOMMANDS = {
    "translate": translate,
    "convert": convert,
    "serve": serve,
    "train": train,
    "recipe": recipe,
    "pair": pair,
    "prepare": prepare,
    "normalize": normalize,
    "encode": encode,
    "decode": decode,
    "train-segmenter": train_segmenter,
    "align": align,
    "states": states,
    "score": score,
    "average": average,
    "tune": tune,
    "export": export,
    "classify": classify,
    "report": report,
}
_RECIPE_COMMANDS = ("train", "recipe")

_FAILED, _INTERRUPTED, _PIPE_CLOSED = 1, 130, 141  # the last two are what a shell reports for SIGINT and SIGPIPE


def main(arguments: list[str] | None = None) -> int:
    """Run a subcommand, and return the exit status. Whatever the user can mend ends in one message."""
    _replace_closed_streams()
    print_in_utf8()
    try:
        try:
            args = _parse(sys.argv[1:] if arguments is None else arguments)
            if args.command == "prepare":
                dependencies.require("fairseq")  # it is run last, in another process
            with kill_as_interrupt():
                SUBCOMMANDS[args.command].run(args)
        finally:
            _flush_output()
    except UserError as error:
        return _fail(str(error))
    except BrokenPipeError:
        return _PIPE_CLOSED
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}. Check the path, its permissions and the free space.")
    except (KeyboardInterrupt, Exception) as error:
        if _is_interruption(error):
            print("interrupted", file=sys.stderr)
            return _INTERRUPTED
        if _is_lack_of_memory(error):
            return _fail("There is not enough memory. Close other programs, or give less text or smaller sizes.")
        if isinstance(error, ModuleNotFoundError) and (package := dependencies.package_of(error.name)):
            return _fail(dependencies.how_to_install(package))
        raise
    return 0


def _parse(arguments: list[str]) -> argparse.Namespace:
    """A recipe's words are passed on as they are, --help among them."""
    if arguments and arguments[0] in _RECIPE_COMMANDS:
        return argparse.Namespace(command=arguments[0], words=arguments[1:])
    return _parser().parse_args(arguments)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="mnzh", description="Mongolian-Chinese machine translation.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in SUBCOMMANDS.items():
        module.add_arguments(
            subparsers.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    return parser


def _replace_closed_streams() -> None:
    """Python has None for a stream that is closed, as a scheduler may leave one."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115


def _flush_output() -> None:
    """Meet a closed pipe or a full disk now. Python would meet it on the way out, and print a traceback's end."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _is_interruption(error: BaseException | None) -> bool:
    """Return whether Ctrl-C caused an error. A library that is being imported may wrap it in one of its own."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt):
            return True
        error = error.__cause__ or error.__context__
    return False


def _is_lack_of_memory(error: BaseException) -> bool:
    """Return whether memory ran out. torch says so with a RuntimeError, in other words for a CPU than for a GPU."""
    if isinstance(error, RuntimeError):
        return "can't allocate memory" in str(error) or "out of memory" in str(error)
    return isinstance(error, MemoryError)


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return _FAILED
