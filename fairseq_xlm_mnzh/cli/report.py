"""Write one HTML page about a recipe's run, finished or not."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run", type=Path, metavar="DIR", help="the --out of a recipe")
    parser.add_argument("--out", type=Path, metavar="FILE", help="(default: DIR/report.html)")


def run(args: argparse.Namespace) -> None:
    from ..reporting.page import write_report

    out = args.out or args.run / "report.html"
    write_report(args.run, out)
    print(f"wrote {out}")
