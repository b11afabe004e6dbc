"""Train the best translator that your files and your time allow."""

import argparse

from .recipe import run_recipe


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add nothing, since the recipe reads its own options."""


def run(args: argparse.Namespace) -> None:
    """Run recipes/best.sh with `args.words`."""
    run_recipe("best", args.words)
