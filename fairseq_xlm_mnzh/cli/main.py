"""The entry point of mnzh."""

import argparse
import sys

from .. import __version__
from ..errors import UserError
from ..files import print_in_utf8
from . import (
    align,
    average,
    classify,
    decode,
    encode,
    export,
    normalize,
    prepare,
    report,
    score,
    serve,
    train_segmenter,
    translate,
    tune,
)

SUBCOMMANDS = {
    "translate": translate,
    "serve": serve,
    "prepare": prepare,
    "normalize": normalize,
    "encode": encode,
    "decode": decode,
    "train-segmenter": train_segmenter,
    "align": align,
    "score": score,
    "average": average,
    "tune": tune,
    "export": export,
    "classify": classify,
    "report": report,
}


def main(arguments: list[str] | None = None) -> int:
    print_in_utf8()
    parser = argparse.ArgumentParser(prog="mnzh", description="Mongolian-Chinese machine translation.")
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, module in SUBCOMMANDS.items():
        module.add_arguments(
            subparsers.add_parser(name, help=module.__doc__, description=module.__doc__, allow_abbrev=False)
        )
    args = parser.parse_args(arguments)
    try:
        SUBCOMMANDS[args.command].run(args)
    except UserError as error:
        return _fail(str(error))
    except BrokenPipeError:
        return 141
    except OSError as error:
        place = f"{error.filename}: " if error.filename else ""
        return _fail(f"{place}{error.strerror or error}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        return 130
    return 0


def _fail(message: str) -> int:
    print(f"error: {message}", file=sys.stderr)
    return 1
