"""Print BLEU and chrF, with sacrebleu's signatures."""

import argparse
import json

from ..errors import UserError
from ..files import STANDARD_INPUT, display_name, read_lines


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--lang", required=True, help="the language of the text, which picks the tokeniser")
    parser.add_argument("--ref", required=True, metavar="FILE", help="the references, one a line")
    parser.add_argument(
        "--hyp", default=STANDARD_INPUT, metavar="FILE", help="the translations (default: standard input)"
    )
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> None:
    from ..text.scores import Scorer

    references, hypotheses = list(read_lines(args.ref)), list(read_lines(args.hyp))
    if not references:
        raise UserError(f"{display_name(args.ref)} is empty. Give one reference a line.")
    if len(hypotheses) != len(references):
        raise UserError(
            f"{display_name(args.hyp)} has {len(hypotheses):,} lines but {display_name(args.ref)} has "
            f"{len(references):,}. Give one translation for each reference, in the same order."
        )
    scores = Scorer(args.lang).score(hypotheses, references)
    if args.json:
        print(json.dumps({name: {"score": s.value, "signature": s.signature} for name, s in scores.items()}))
    else:
        print("\n".join(score.description for score in scores.values()))
