"""Translate text, a line for each line, or a document into the same format."""

import argparse

from ..errors import UserError
from ..formats.documents.choosing import FORMATS, TEXT
from . import documents, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    documents.add_arguments(parser)
    parser.add_argument(
        "--from", dest="source", metavar="LANG", help="the language to translate from (default: by each line's script)"
    )
    parser.add_argument(
        "--to", dest="target", metavar="LANG", help="the language to translate into (default: the model's other one)"
    )
    options.add_translator(parser)
    parser.add_argument("--nbest", type=int, metavar="N", help="print N candidates a line, as: line, score, text")
    parser.add_argument(
        "--json", action="store_true", help="print a JSON object for each line, with confidence, scores and terms"
    )
    parser.add_argument(
        "--no-confidence",
        action="store_true",
        help="estimate no confidence, which is a little faster but warns of no doubtful line",
    )
    parser.add_argument(
        "--lenpen", type=float, help="the length penalty; above 1 favours longer output (default: the model's own)"
    )
    parser.add_argument("--buffer", type=int, metavar="N", help="lines to read ahead (default: 1000; at a terminal, 1)")
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    kind, out = documents.format_and_output(args)
    if kind != TEXT and (args.json or args.nbest is not None):
        remedy = "Leave them out" + ", or give --format text to read it line by line" * (not FORMATS[kind].is_binary)
        raise UserError(f"A {kind} file is translated into one, which has no place for --json or --nbest. {remedy}.")

    from ..inference.documents import DocumentJob
    from ..search.beam_search import check_length_penalty
    from .streaming import LineFormat, translate_file, write_document

    if args.lenpen is not None:
        check_length_penalty(args.lenpen, "--lenpen")
    search = {"beam": args.beam, "length_penalty": args.lenpen, "memory": not args.no_memory}
    search["confidence"] = not args.no_confidence
    translator = options.load_translator(args)
    inputs = options.translator_files(args, translator.languages)
    if kind != TEXT:
        search |= {} if args.buffer is None else {"buffer": args.buffer}
        direction = args.source, args.target, args.vertical
        write_document(
            args.file,
            out,
            kind,
            args.encoding,
            lambda document, name: translator.translate_job(
                DocumentJob(document, name, translator.router, *direction), **search
            ),
            inputs,
        )
        return
    if args.json:
        line_format = LineFormat.JSON
    elif args.nbest is not None:
        line_format = LineFormat.CANDIDATES
    else:
        line_format = LineFormat.TEXT
    search |= {"source": args.source, "target": args.target, "nbest": 1 if args.nbest is None else args.nbest}
    translate_file(translator, args.file, out, args.encoding, line_format, args.buffer, search, inputs)
