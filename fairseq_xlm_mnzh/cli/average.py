"""Average the weights of several checkpoints of one model."""

import argparse
from pathlib import Path

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of mnzh average."""
    parser.add_argument(
        "inputs", nargs="+", type=Path, metavar="PATH", help="the checkpoints to average, or one --save-dir"
    )
    parser.add_argument(
        "--last", type=int, metavar="N", help="how many of a folder's latest checkpoints to take (default: 5)"
    )
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the checkpoint to write")


def run(args: argparse.Namespace) -> None:
    """Write the average, and say which checkpoints went into it."""
    from ..storage.averaging import average_checkpoints, checkpoint_files, choose_checkpoints

    paths = choose_checkpoints(args.inputs, args.last)
    average_checkpoints(paths, args.out, checkpoint_files(args.inputs))
    options.announce(f"wrote {args.out}, the average of {', '.join(map(str, paths))}", args.out)
