"""Write one HTML page about a recipe's run, finished or not."""

import argparse
import re
from pathlib import Path

from ..storage.outputs import check_unnamed_output
from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    """Add the options of mnzh report."""
    parser.add_argument("run", type=Path, metavar="DIR", help="the --out of a recipe")
    parser.add_argument("--out", type=Path, metavar="FILE", help="(default: DIR/report.html)")


def run(args: argparse.Namespace) -> None:
    """Write the page. Without --out, it replaces only an earlier report."""
    from ..training.report.page import OPENING, write_report

    out = args.out or args.run / "report.html"
    if args.out is None:
        check_unnamed_output(out, re.escape(OPENING), "--out")
    write_report(args.run, out)
    options.announce(f"wrote {out}", out)
