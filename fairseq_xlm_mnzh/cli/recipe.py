"""Run a recipe by its name, or list the recipes."""

import argparse

from ..errors import UserError
from . import dependencies

_HELP_OPTIONS = {"-h", "--help"}
_ONLY_IN_A_CLONE = ("converter", "general", "shipped")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add nothing, since a recipe reads its own options."""


def run(args: argparse.Namespace) -> None:
    """Run the recipe that the first of `args.words` names, or list them all if there is no name."""
    from ..training.recipes import become_recipe, find_recipes, summary

    recipes = find_recipes()
    if not args.words or args.words[0] in _HELP_OPTIONS:
        width = max(map(len, recipes))
        rows = [f"  {name:<{width}}  {summary(script)}" for name, script in recipes.items()]
        print("usage: mnzh recipe NAME [options]\n", *rows, sep="\n")
        print(f"\n`mnzh recipe NAME --help` lists a recipe's options. The scripts are in {recipes['best'].parent}")
        return
    name, arguments = args.words[0].removesuffix(".sh"), args.words[1:]
    if name not in recipes and name in _ONLY_IN_A_CLONE:
        raise UserError(
            f"The recipe {name} makes a model that comes with the package, and needs a clone of the repository. "
            f"Run `make install` in one, and then packaged_models/{name}.sh."
        )
    if name not in recipes:
        raise UserError(f"There is no recipe '{name}'. Give one of these first: {', '.join(recipes)}.")
    if _HELP_OPTIONS.isdisjoint(arguments):
        dependencies.require_all()  # a recipe may otherwise meet a missing one after hours of training
    become_recipe(recipes[name], arguments)
