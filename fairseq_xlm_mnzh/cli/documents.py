"""The options of the commands that take a text or a document and write it anew: mnzh translate and mnzh convert."""

import argparse
from pathlib import Path

from ..errors import UserError
from ..formats.documents.choosing import FORMATS, TEXT, check_output_name, format_of
from ..formats.plain_text import STANDARD_INPUT


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the input, the output, and how they are laid out."""
    parser.add_argument(
        "file",
        nargs="?",
        default=STANDARD_INPUT,
        metavar="FILE",
        help="the text or document to read (default: standard input)",
    )
    parser.add_argument(
        "--out",
        type=Path,
        metavar="FILE",
        help="the file to write, which is replaced only once it is complete (default: standard output)",
    )
    parser.add_argument(
        "--format", choices=FORMATS, help="the format of the input (default: by its name, or else by its content)"
    )
    parser.add_argument("--vertical", action="store_true", help="set traditional script in columns, in docx and HTML")


def format_and_output(args: argparse.Namespace) -> tuple[str, Path | None]:
    """Return the format of the input, and the output file or None. A pipe is text unless its format is named."""
    kind = args.format or (format_of(Path(args.file)) if Path(args.file).is_file() else TEXT)
    out = None if args.out == Path("-") else args.out
    if kind == TEXT and args.vertical:
        raise UserError("Plain text cannot be set vertically. Give a docx or HTML file, or leave out --vertical.")
    if out is not None:
        check_output_name(out, kind)
    elif FORMATS[kind].is_binary:
        raise UserError(f"A {kind} file cannot be printed. Name the output with --out.")
    return kind, out
