"""Turn raw text into the folder that fairseq's commands train on."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--langs", required=True, metavar="mn,zh", help="the languages, in column order")
    corpora = {
        "--train": "training pairs: a TSV file, or the prefix of line-aligned files PREFIX.mn and PREFIX.zh. "
        "Write mn,en=FILE to name the columns",
        "--valid": "validation pairs (default: held out from the training pairs)",
        "--test": "test pairs (default: held out from the training pairs)",
    }
    for flag, text in corpora.items():
        parser.add_argument(flag, nargs="+", action="extend", default=[], metavar="CORPUS", help=text)
    parser.add_argument(
        "--mono",
        nargs="+",
        action="extend",
        default=[],
        metavar="LANG=FILE",
        help="monolingual text: a sentence or paragraph a line, and a blank line between documents",
    )
    parser.add_argument(
        "--vocab-size", type=int, metavar="N", help="the most pieces (default: by the size of the corpus)"
    )
    parser.add_argument(
        "--alpha",
        type=float,
        default=0.5,
        help="a language weighs in the vocabulary as its share of the sentences to this power (default: 0.5)",
    )
    parser.add_argument("--seed", type=int, default=1, help="chooses the held-out rows (default: 1)")
    parser.add_argument("--out", required=True, type=Path, metavar="DIR", help="gets bin/, text/ and report.json")


def run(args: argparse.Namespace) -> None:
    from ..corpus.prepare import PrepareOptions, prepare
    from ..corpus.report import format_report
    from ..text.languages import parse_languages

    options = PrepareOptions(
        languages=parse_languages(args.langs),
        out=args.out,
        train=args.train,
        valid=args.valid,
        test=args.test,
        mono=args.mono,
        vocab_size=args.vocab_size,
        alpha=args.alpha,
        seed=args.seed,
    )
    print(format_report(prepare(options)))
    print(f"wrote {args.out / 'bin'}")
