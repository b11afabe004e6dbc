"""Put two languages' word vectors in one space, for --init-embeddings."""

import argparse
import json
from pathlib import Path

from . import options

_NUMBERS = {
    "--refinements": "rounds of Procrustes on mutual nearest neighbours (default: 5)",
    "--dim": "the size of the vectors that fastText trains, ideally the model's width (default: 256)",
    "--epochs": "how often fastText reads the text (default: 5, and up to 30 for little text)",
    "--max-words": "the most words to read from each file, or to write with --words (default: 200000)",
    "--adversarial-steps": "updates of the map in each adversarial run (default: 5000)",
    "--adversarial-runs": "adversarial runs, of which the best is kept (default: 2)",
    "--discriminator-width": "the width of the adversarial discriminator's layers (default: 2048)",
    "--seed": "the random seed (default: 1)",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of mnzh align."""
    parser.add_argument("--data", type=Path, metavar="DIR", help="train fastText on this bin folder's subwords")
    parser.add_argument(
        "--source", type=Path, metavar="A.vec", help="read the source's vectors from this file, in place of --data"
    )
    parser.add_argument(
        "--target",
        type=Path,
        metavar="B.vec",
        help="read the target's vectors, into whose space those of --source are mapped",
    )
    parser.add_argument("--from", dest="source_lang", metavar="LANG", help="the source's language")
    parser.add_argument("--to", dest="target_lang", metavar="LANG", help="the target's language")
    parser.add_argument(
        "--out", required=True, type=Path, metavar="DIR", help="the folder for source.vec, target.vec and report.json"
    )
    parser.add_argument(
        "--method",
        choices=["procrustes", "self-learning", "adversarial", "concat"],
        help="how to align the vectors (default: procrustes with a dictionary, otherwise self-learning)",
    )
    parser.add_argument("--dictionary", metavar="FILE", help="pairs of words to fit the map to")
    parser.add_argument("--evaluate", metavar="FILE", help="held-out pairs of words, on which to measure precision")
    parser.add_argument(
        "--similarity",
        type=Path,
        metavar="FILE",
        help="pairs of words with similarity ratings, to correlate with cosines",
    )
    parser.add_argument(
        "--model",
        type=Path,
        metavar="CHECKPOINT",
        help="take the vectors from this model's token embeddings; needs --data",
    )
    parser.add_argument("--words", action="store_true", help="write the whole words of --data, not its subwords")
    for flag, text in _NUMBERS.items():
        parser.add_argument(flag, type=int, metavar="N", help=text)
    options.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    """Align the vectors, and print the report as JSON."""
    from ..muse.align import AlignOptions, align

    _warn_of_idle_options(args)
    given = options.given_fields(AlignOptions, args)
    print(json.dumps(align(AlignOptions(**given)), indent=2))


def _warn_of_idle_options(args: argparse.Namespace) -> None:
    """Warn of options that have no effect. They are not refused, since a script may give them to every method."""
    idle = []
    if args.data is None or args.model is not None:
        idle += ["dim", "epochs"]
    if args.method != "adversarial":
        idle += ["adversarial_steps", "adversarial_runs", "discriminator_width"]
    if args.method == "concat" or args.model is not None:
        idle += ["refinements"]
    if args.data is not None and not args.words:
        idle += ["max_words"]
    flags = [f"--{name.replace('_', '-')}" for name in idle if getattr(args, name) is not None]
    if flags:
        options.warn(f"with this method and these inputs, nothing is changed by {', '.join(flags)}.")
