"""Run a recipe by its name, or list the recipes."""

import argparse
import sys

from ..errors import UserError
from . import dependencies

_HELP_OPTIONS = {"-h", "--help"}
_INTERRUPTED = 130


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add nothing, since a recipe reads its own options."""


def run(args: argparse.Namespace) -> None:
    """Run the recipe that the first of `args.words` names, or list them all if there is no name."""
    if not args.words or args.words[0] in _HELP_OPTIONS:
        _list_recipes()
    else:
        run_recipe(args.words[0], args.words[1:])


def run_recipe(name: str, arguments: list[str]) -> None:
    """Run the recipe of this name with these arguments, and exit with its status."""
    from ..training.launching import find_recipes, run_script

    recipes = find_recipes()
    script = recipes.get(name.removesuffix(".sh"))
    if script is None:
        raise UserError(f"There is no recipe '{name}'. Give one of these first: {', '.join(recipes)}.")
    if _HELP_OPTIONS.isdisjoint(arguments):
        dependencies.require_all()  # a recipe may otherwise meet a missing one after hours of training
    try:
        sys.exit(run_script(script, arguments))
    except KeyboardInterrupt:  # the command that the recipe was running has said so
        sys.exit(_INTERRUPTED)


def _list_recipes() -> None:
    from ..training.launching import find_recipes, summary

    recipes = find_recipes()
    width = max(map(len, recipes))
    rows = [f"  {name:<{width}}  {summary(script)}" for name, script in recipes.items()]
    print("usage: mnzh recipe NAME [options]\n", *rows, sep="\n")
    print(f"\n`mnzh recipe NAME --help` lists a recipe's options. The scripts are in {recipes['best'].parent}")
