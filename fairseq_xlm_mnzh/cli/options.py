"""What several subcommands share."""

import argparse
from collections.abc import Callable
from pathlib import Path

from ..errors import UserError
from ..reading.decoding import STANDARD_INPUT, display_name, read_lines
from ..text.suffixes import CONVENTIONS


def add_encoding(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", metavar="NAME", help="for input that is not UTF-8 or UTF-16 (default for files: gb18030)"
    )


def add_filter_arguments(parser: argparse.ArgumentParser, needs_data: bool) -> None:
    parser.add_argument("file", nargs="?", default=STANDARD_INPUT, metavar="FILE", help="(default: standard input)")
    parser.add_argument("--lang", required=True, help="the language of the text")
    if needs_data:
        parser.add_argument("--data", required=True, type=Path, metavar="DIR", help="the bin folder of mnzh prepare")
    add_encoding(parser)


def add_suffixes(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--suffixes", choices=CONVENTIONS, default="nnbsp", help="what attaches a traditional suffix (default: nnbsp)"
    )


def filter_lines(args: argparse.Namespace, convert: Callable[[str], str]) -> None:
    """Write a line for each line read."""
    for number, line in enumerate(read_lines(args.file, args.encoding), 1):
        try:
            print(convert(line), flush=args.file == STANDARD_INPUT)
        except UserError as error:
            raise UserError(f"{display_name(args.file)}, line {number}: {error}") from None
