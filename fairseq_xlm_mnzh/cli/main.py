"""Starts mnzh: chooses the subcommand, and runs it."""

import argparse
import importlib
import sys

from .. import __version__
from ..errors import UserError
from ..exits import exit_status
from . import dependencies

# Each has a module of its name in this folder, whose docstring is its help, with `add_arguments` and `run`.
SUBCOMMANDS = (
    "translate convert serve train recipe pair prepare normalize encode decode train-segmenter align states score "
    "average tune export classify report"
).split()
_RECIPE_COMMANDS = ("train", "recipe")


def main(arguments: list[str] | None = None) -> int:
    """Run a subcommand, and return the exit status. Whatever the user can mend ends in one message."""
    return exit_status(lambda: _run(sys.argv[1:] if arguments is None else arguments))


def _run(arguments: list[str]) -> None:
    parser = argparse.ArgumentParser(prog="mnzh", description="Mongolian-Chinese machine translation.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    command = arguments[0] if arguments else None
    try:
        # Only the help of mnzh itself, and the message for an unknown subcommand, need all the modules.
        for name in [command] if command in SUBCOMMANDS else SUBCOMMANDS:
            module = importlib.import_module(f".{name.replace('-', '_')}", __package__)
            subparser = subparsers.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
            subparser.set_defaults(subcommand=module)
            module.add_arguments(subparser)
        if command in _RECIPE_COMMANDS:  # a recipe's words are passed on as they are, --help among them
            module.run(argparse.Namespace(command=command, words=arguments[1:]))
        else:
            args = parser.parse_args(arguments)
            vars(args).pop("subcommand").run(args)
    except ModuleNotFoundError as error:
        if package := dependencies.package_of(error.name):
            raise UserError(dependencies.how_to_install(package)) from None
        raise
