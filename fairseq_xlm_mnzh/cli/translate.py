"""Translate text, a line for each line."""

import argparse
from pathlib import Path

from ..formats.plain_text import STANDARD_INPUT
from . import options

_STANDARD_OUTPUT = Path("-")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", nargs="?", default=STANDARD_INPUT, metavar="FILE", help="(default: standard input)")
    parser.add_argument("--from", dest="source", metavar="LANG", help="(default: by each line's script)")
    parser.add_argument("--to", dest="target", metavar="LANG", help="(default: the other language)")
    parser.add_argument("--out", type=Path, metavar="FILE", help="written once whole (default: standard output)")
    options.add_translator(parser)
    parser.add_argument("--nbest", type=int, metavar="N", help="print N candidates a line, as: line, score, text")
    parser.add_argument("--json", action="store_true", help="print an object a line, with confidence, scores and terms")
    parser.add_argument("--no-confidence", action="store_true", help="a little faster, but warns of no doubtful line")
    parser.add_argument("--lenpen", type=float, help="above 1 favours longer output (default: the model's own)")
    parser.add_argument("--buffer", type=int, metavar="N", help="lines to read ahead (default: 1000; at a terminal, 1)")
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    from ..inference.streaming import Layout, translate_file
    from ..search.beams import check_length_penalty

    if args.lenpen is not None:
        check_length_penalty(args.lenpen, "--lenpen")
    search = {"beam": args.beam, "nbest": 1 if args.nbest is None else args.nbest, "length_penalty": args.lenpen}
    search |= {"source": args.source, "target": args.target, "memory": not args.no_memory}
    search["confidence"] = not args.no_confidence
    if args.json:
        layout = Layout.JSON
    elif args.nbest is not None:
        layout = Layout.CANDIDATES
    else:
        layout = Layout.TEXT
    out = None if args.out == _STANDARD_OUTPUT else args.out
    translator = options.load_translator(args)
    inputs = options.translator_files(args, translator.languages)
    translate_file(translator, args.file, out, args.encoding, layout, args.buffer, search, inputs)
