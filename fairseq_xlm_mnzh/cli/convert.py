"""Write Mongolian in another script or encoding, or Chinese in other characters."""

import argparse
import sys
from pathlib import Path

from ..errors import UserError
from ..formats.documents.choosing import FORMATS, format_of
from ..formats.plain_text import STANDARD_INPUT
from ..text.languages import is_chinese
from ..text.normalising.suffixes import CONVENTIONS
from ..text.scripts import TRADITIONAL, scripts_of
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of mnzh convert."""
    parser.add_argument("file", nargs="?", default=STANDARD_INPUT, metavar="FILE", help="(default: standard input)")
    parser.add_argument("--to", required=True, metavar="SCRIPT", help="mn_Mong, mn_Cyrl, menksoft, zh_Hant or zh_Hans")
    parser.add_argument("--out", type=Path, metavar="FILE", help="written once whole (default: standard output)")
    parser.add_argument("--words", metavar="FILE", help="your own spellings: pairs of Cyrillic and traditional script")
    parser.add_argument("--suffixes", choices=CONVENTIONS, help="what attaches a traditional suffix (default: nnbsp)")
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    """Print each line converted, and then the counts on standard error."""
    from ..inference.conversion.converter import Converter, check_target
    from ..inference.streaming import convert_file

    check_target(args.to)
    if args.suffixes and scripts_of(args.to) != (TRADITIONAL,):
        raise UserError(f"--suffixes is for traditional script in Unicode. Leave it out with --to {args.to}.")
    if args.words and is_chinese(args.to):
        raise UserError(f"--words holds Mongolian spellings. Leave it out with --to {args.to}.")
    if Path(args.file).is_file() and FORMATS[kind := format_of(Path(args.file))].from_bytes:
        raise UserError(f"{args.file} is a {kind} file, and mnzh convert reads text. Save it as text first.")
    converter = Converter(args.words, args.suffixes or "nnbsp")
    out = None if args.out == Path("-") else args.out
    convert_file(converter, args.file, out, args.encoding, args.to, [args.words] if args.words else [])
    for description, count in converter.counts.items():
        print(f"{description}: {count:,}", file=sys.stderr)
