"""Serve a translation page, and LibreTranslate's API."""

import argparse
from pathlib import Path

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_translator(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this computer alone)")
    parser.add_argument("--port", type=int, default=5000, metavar="N", help="0 takes a free one (default: 5000)")
    parser.add_argument("--max-characters", type=int, metavar="N", help="of text in one request (default: 5000)")
    parser.add_argument("--max-queue", type=int, metavar="N", help="requests that may wait at once (default: 128)")
    parser.add_argument("--max-file-megabytes", type=float, metavar="N", help="of one uploaded file (default: 20)")
    parser.add_argument(
        "--file-minutes", type=float, metavar="N", help="for which its translation is kept (default: 30)"
    )
    parser.add_argument("--api-keys", type=Path, metavar="FILE", help="a key a line; requests then need one of them")
    parser.add_argument("--allow-origin", action="append", metavar="URL", help="let pages of this site call the API")
    parser.add_argument("--log", type=Path, metavar="FILE", help="add a line of JSON for each request, with no text")


def run(args: argparse.Namespace) -> None:
    from ..inference.server.app import ServerOptions, serve

    serve(lambda: options.load_translator(args), ServerOptions(**options.given_fields(ServerOptions, args)))
