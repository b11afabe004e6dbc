"""Train a KyTea model for mnzh prepare --segmenter."""

import argparse
import itertools
from pathlib import Path

from ..errors import UserError
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of mnzh train-segmenter."""
    parser.add_argument("--lang", required=True, help="the language of the text")
    texts = {
        "--segmented": "training text with spaces between its units, or bars inside its words, as in ном|ын",
        "--raw": "training text in traditional script, whose connectors show where suffixes start",
    }
    for flag, text in texts.items():
        parser.add_argument(flag, nargs="+", action="extend", default=[], type=Path, metavar="FILE", help=text)
    parser.add_argument("--out", required=True, type=Path, metavar="FILE", help="the model to write")
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    """Train the model, and print how well it finds boundaries in held-out words."""
    from ..corpus.segmenter_training import connector_examples, segmented_examples, train_segmenter

    options.check_one_language(args.lang)
    if not args.segmented and not args.raw:
        raise UserError("There is nothing to learn from. Give --segmented FILE or --raw FILE.")
    examples = itertools.chain(
        *(segmented_examples(path, args.lang, args.encoding) for path in args.segmented),
        *(connector_examples(path, args.lang, args.encoding) for path in args.raw),
    )
    result = train_segmenter(examples, args.lang, args.out, [*args.segmented, *args.raw])
    options.announce(
        f"boundary F1 = {result.f1:.3f} (precision {result.precision:.3f}, recall {result.recall:.3f}) "
        f"on {result.held_out:,} held-out examples, after training on {result.trained_on:,}",
        args.out,
    )
    options.announce(f"wrote {args.out}, trained on all of them", args.out)
