"""Serve a translation page, and LibreTranslate's API."""

import argparse

from . import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_translator(parser)
    parser.add_argument("--host", default="127.0.0.1", help="the address to listen on (default: this computer alone)")
    parser.add_argument("--port", type=int, default=5000, metavar="N", help="0 takes a free one (default: 5000)")
    parser.add_argument("--max-characters", type=int, metavar="N", help="of text in one request (default: 5000)")
    parser.add_argument("--max-queue", type=int, metavar="N", help="requests that may wait at once (default: 128)")


def run(args: argparse.Namespace) -> None:
    from ..inference.server.app import ServerOptions, serve

    serve(lambda: options.load_translator(args), ServerOptions(**options.given_fields(ServerOptions, args)))
