"""Join the subwords that mnzh encode prints into text again."""

import argparse

from ..errors import UserError
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of mnzh decode."""
    options.add_filter_arguments(parser, needs_data=True)
    options.add_suffixes(parser)


def run(args: argparse.Namespace) -> None:
    """Print the text of each line of pieces."""
    from ..storage.locations import open_text_files
    from ..text.normalising.suffixes import in_convention

    folder = open_text_files(args.data)
    folder.language_index(args.lang)
    pieces = set(folder.pipeline.subwords.pieces)

    def convert(line: str) -> str:
        if unknown := next((piece for piece in line.split() if piece not in pieces), None):
            raise UserError(f"'{unknown[:40]}' is not a subword of {args.data}. Give what mnzh encode prints.")
        return in_convention(folder.pipeline.from_pieces(line), args.suffixes)

    options.filter_lines(args, convert)
