"""Translate text, a line for each line, or a document into the same format."""

import argparse
from pathlib import Path

from ..errors import UserError
from ..formats.documents.choosing import FORMATS, TEXT, format_of
from ..formats.plain_text import STANDARD_INPUT
from . import options

_STANDARD_OUTPUT = Path("-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default=STANDARD_INPUT, metavar="FILE", help="(default: standard input)")
    parser.add_argument("--from", dest="source", metavar="LANG", help="(default: by each line's script)")
    parser.add_argument("--to", dest="target", metavar="LANG", help="(default: the other language)")
    parser.add_argument("--out", type=Path, metavar="FILE", help="written once whole (default: standard output)")
    parser.add_argument("--format", choices=FORMATS, help="(default: by the file's name, or else its content)")
    parser.add_argument("--vertical", action="store_true", help="set traditional script in columns, in docx and HTML")
    options.add_translator(parser)
    parser.add_argument("--nbest", type=int, metavar="N", help="print N candidates a line, as: line, score, text")
    parser.add_argument("--json", action="store_true", help="print an object a line, with confidence, scores and terms")
    parser.add_argument("--no-confidence", action="store_true", help="a little faster, but warns of no doubtful line")
    parser.add_argument("--lenpen", type=float, help="above 1 favours longer output (default: the model's own)")
    parser.add_argument("--buffer", type=int, metavar="N", help="lines to read ahead (default: 1000; at a terminal, 1)")
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    kind = _checked_format(args)

    from ..inference.streaming import Layout, translate_file, translate_whole
    from ..search.beams import check_length_penalty

    if args.lenpen is not None:
        check_length_penalty(args.lenpen, "--lenpen")
    search = {"beam": args.beam, "length_penalty": args.lenpen, "memory": not args.no_memory}
    search |= {"source": args.source, "target": args.target, "confidence": not args.no_confidence}
    out = None if args.out == _STANDARD_OUTPUT else args.out
    translator = options.load_translator(args)
    inputs = options.translator_files(args, translator.languages)
    if kind != TEXT:
        search |= {} if args.buffer is None else {"buffer": args.buffer}
        translate_whole(translator, args.file, out, kind, args.encoding, args.vertical, search, inputs)
        return
    if args.json:
        layout = Layout.JSON
    elif args.nbest is not None:
        layout = Layout.CANDIDATES
    else:
        layout = Layout.TEXT
    search["nbest"] = 1 if args.nbest is None else args.nbest
    translate_file(translator, args.file, out, args.encoding, layout, args.buffer, search, inputs)


def _checked_format(args: argparse.Namespace) -> str:
    """Return the format of the input, and refuse the options that do not go with it. A pipe is text unless named."""
    kind = args.format or (format_of(Path(args.file)) if Path(args.file).is_file() else TEXT)
    if kind == TEXT and args.vertical:
        raise UserError("Plain text cannot be set vertically. Give a docx or HTML file, or leave out --vertical.")
    if kind != TEXT and (args.json or args.nbest is not None):
        raise UserError(
            f"A {kind} file is translated into a {kind} file, which has no place for --json or --nbest. "
            "Leave them out, or give --format text to read it line by line."
        )
    if FORMATS[kind].from_bytes and args.out is None:
        raise UserError(f"A {kind} file cannot be printed. Name its translation with --out.")
    return kind
