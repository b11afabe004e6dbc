"""Serve a translation page, and LibreTranslate's API."""

import argparse
from pathlib import Path

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_translator(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this computer alone)")
    parser.add_argument(
        "--port", type=int, default=5000, metavar="N", help="the port to listen on; 0 takes a free one (default: 5000)"
    )
    parser.add_argument(
        "--public-url", metavar="URL", help="the address at which users reach the server through a proxy"
    )
    parser.add_argument(
        "--max-characters", type=int, metavar="N", help="the most characters in one text (default: 5000)"
    )
    parser.add_argument(
        "--max-queue", type=int, metavar="N", help="the most requests that may wait at once (default: 128)"
    )
    parser.add_argument(
        "--max-file-megabytes", type=float, metavar="N", help="the size of the largest uploaded file (default: 20)"
    )
    parser.add_argument(
        "--max-passages",
        type=int,
        metavar="N",
        help="the most paragraphs or cells in an uploaded file (default: 20000)",
    )
    parser.add_argument(
        "--file-minutes", type=float, metavar="N", help="the minutes for which a translated file is kept (default: 30)"
    )
    access = parser.add_mutually_exclusive_group()
    access.add_argument(
        "--api-keys", type=Path, metavar="FILE", help="a file with a key on each line, of which every request needs one"
    )
    access.add_argument("--no-keys", action="store_true", help="serve everyone who can reach --host or --public-url")
    parser.add_argument("--allow-origin", action="append", metavar="URL", help="let pages of this site call the API")
    parser.add_argument(
        "--log", type=Path, metavar="FILE", help="a file to which each request adds a line of JSON, without its text"
    )


def run(args: argparse.Namespace) -> None:
    from ..server.app import serve
    from ..server.options import ServerOptions

    serve(lambda: options.load_translator(args), ServerOptions(**options.given_fields(ServerOptions, args)))
