"""Write Mongolian in another script or encoding, or Chinese in other characters."""

import argparse
import functools
import sys

from ..errors import UserError
from ..formats.documents.choosing import TEXT
from ..text.languages import is_chinese
from ..text.normalising.suffixes import CONVENTIONS
from ..text.scripts import TRADITIONAL, scripts_of
from . import documents, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of mnzh convert."""
    documents.add_arguments(parser)
    parser.add_argument(
        "--to",
        required=True,
        metavar="SCRIPT",
        help="the script to write: mn_Mong, mn_Cyrl, menksoft, zh_Hant or zh_Hans",
    )
    parser.add_argument(
        "--words", metavar="FILE", help="a file of your own spellings: pairs of Cyrillic and traditional script"
    )
    parser.add_argument("--suffixes", choices=CONVENTIONS, help="what attaches a traditional suffix (default: nnbsp)")
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    """Write the text or the document converted, and then the counts on standard error."""
    from ..conversion.converter import Converter, check_target
    from ..inference.documents import convert_document
    from .streaming import convert_file, write_document

    check_target(args.to)
    if args.suffixes and scripts_of(args.to) != (TRADITIONAL,):
        raise UserError(f"--suffixes is for traditional script in Unicode. Leave it out with --to {args.to}.")
    if args.words and is_chinese(args.to):
        raise UserError(f"--words holds Mongolian spellings. Leave it out with --to {args.to}.")
    kind, out = documents.format_and_output(args)
    converter, inputs = Converter(args.words, args.suffixes or "nnbsp"), [args.words] if args.words else []
    if kind == TEXT:
        convert_file(converter, args.file, out, args.encoding, args.to, inputs)
    else:
        work = functools.partial(convert_document, converter=converter, to=args.to, vertical=args.vertical)
        write_document(args.file, out, kind, args.encoding, work, inputs)
    for description, count in converter.counts.items():
        print(f"{description}: {count:,}", file=sys.stderr)
