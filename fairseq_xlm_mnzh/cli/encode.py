"""Cut text into the subwords of a vocabulary."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of mnzh encode."""
    options.add_filter_arguments(parser, needs_data=True)
    parser.add_argument(
        "--source", action="store_true", help="print what the encoder reads, which has one spelling for each word"
    )


def run(args: argparse.Namespace) -> None:
    """Print each line's pieces, with spaces between them."""
    from ..storage.locations import open_text_files

    folder = open_text_files(args.data)
    folder.language_index(args.lang)
    pipeline = folder.pipeline
    options.filter_lines(args, lambda line: pipeline.to_pieces(pipeline.encode(line, args.lang, args.source)))
