"""Write a translator as a folder that needs nothing else, with a model card."""

import argparse
from pathlib import Path

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_checkpoint(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="the folder to write")
    parser.add_argument("--int8", action="store_true", help="store the weights in a quarter of the space")
    parser.add_argument("--ctranslate2", action="store_true", help="add CTranslate2 models (needs absolute positions)")
    parser.add_argument("--glossary", metavar="FILE", help="terms to store in place of the data folder's")
    parser.add_argument("--summary", metavar="TEXT", help="what the model is for, for its card and for mnzh serve")
    parser.add_argument("--notes", type=Path, metavar="FILE", help="Markdown to end the card with, such as credits")
    parser.add_argument("--no-scores", action="store_true", help="do not translate the test set for the card")
    parser.add_argument(
        "--device", default="cpu", help="the device that translates the test set: cpu, cuda or cuda:N (default: cpu)"
    )


def run(args: argparse.Namespace) -> None:
    from ..inference.loading import locate_checkpoint
    from ..training.export.exporter import ExportOptions, export

    if args.data is None:  # a run folder holds both
        args.checkpoint, args.data = locate_checkpoint(args.checkpoint)
    export(ExportOptions(**options.given_fields(ExportOptions, args)))
    print(f"wrote {args.out}")
