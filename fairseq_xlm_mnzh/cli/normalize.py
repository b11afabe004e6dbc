"""Normalise text, as is done before training and translating."""

import argparse
import sys

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Declare the options of mnzh normalize."""
    options.add_filter_arguments(parser, needs_data=False)
    options.add_suffixes(parser)
    parser.add_argument(
        "--key",
        action="store_true",
        help="print the keys by which text is compared, which are equal for look-alike spellings",
    )


def run(args: argparse.Namespace) -> None:
    """Print each line normalised, or its key, and then count the repairs on standard error."""
    from ..corpus.report import stats_lines
    from ..corpus.text_stats import TextStats
    from ..text.normalising.keys import text_key
    from ..text.normalising.suffixes import in_convention

    options.check_one_language(args.lang)
    stats = TextStats(args.lang)

    def convert(line: str) -> str:
        line_number = stats.scripts.total() + 1  # each earlier line was counted under one script
        text, _ = stats.normalized(line, line_number)
        return text_key(text, args.lang) if args.key else in_convention(text, args.suffixes)

    options.filter_lines(args, convert)
    for line in stats_lines(args.lang, stats.summary()):
        print(line, file=sys.stderr)
