"""The web application: its routes, its page and its middleware, and listening for requests."""

import asyncio
import ipaddress
import mimetypes
import socket
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import IO
from urllib.parse import urlsplit

import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ..conversion.converter import Converter
from ..conversion.for_models import SCRIPT_CODES
from ..errors import UserError
from ..inference.translator import Translator
from .access import KnownHosts, RequestLog
from .api import Api
from .options import ServerOptions
from .refusals import FAILURES, answer_failure
from .requests import OTHER_BYTES

PAGE = Path(__file__).with_name("page")
_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".txt": "text/plain"}
_BYTES_IN_A_QUERY = 12  # A character may come as four bytes, each as %XX.
_LOG_OPENING = b'{"time": "'
_WARMING = "a а 山 ᠠ"  # it has a word for a model of any script


async def _page(request: Request) -> Response:
    return FileResponse(PAGE / "index.html", headers=_POLICY)


def build_app(api: Api, hosts: list[str] | None, log: IO[str] | None = None) -> Starlette:
    """Build the web application. Given `hosts`, it answers only requests that are addressed to one of them."""
    for extension, media_type in _MEDIA_TYPES.items():  # Windows' registry may name types that browsers refuse.
        mimetypes.add_type(media_type, extension)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        worker = asyncio.create_task(api.batcher.run())
        yield
        worker.cancel()

    routes: list[Route | Mount] = [
        Route("/", _page),
        Route("/translate", api.translate, methods=["POST"]),
        Route("/convert", api.convert, methods=["POST"]),
        Route("/translate_file", api.translate_file, methods=["POST"]),
        Route("/convert_file", api.convert_file, methods=["POST"]),
        Route("/download_file/{token}", api.download),
        Route("/health", api.health),
        Route("/detect", api.detect, methods=["POST"]),
        Route("/languages", api.languages, methods=["GET", "POST"]),
        Route("/frontend/settings", api.settings),
        Mount("/page", StaticFiles(directory=PAGE)),
    ]
    middleware = [
        Middleware(
            CORSMiddleware,
            allow_origins=api.options.allow_origin,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type"],
        ),
    ]
    if hosts is not None:
        middleware.insert(0, Middleware(KnownHosts, hosts=hosts))
    if log is not None:
        paths = {route.path.removesuffix("/{token}") for route in routes}
        middleware.insert(0, Middleware(RequestLog, file=log, routes=paths))
    handlers = dict.fromkeys(FAILURES, answer_failure)
    return Starlette(routes=routes, middleware=middleware, exception_handlers=handlers, lifespan=lifespan)


def serve(load: Callable[[], Translator], options: ServerOptions) -> None:
    """Open a translator by calling `load`, and serve it until the process is stopped."""
    # One thread does all of torch's work. A second would get its own OpenMP pool, and pools that outnumber the cores
    # sleep between operations, which costs a third of the speed.
    with ThreadPoolExecutor(1) as thread, ExitStack() as files:
        listener = files.enter_context(_bound(options))
        log = files.enter_context(_opened_log(options.log)) if options.log else None
        translator = thread.submit(load).result()
        for direction in translator.directions:  # loads all that is lazy, and refuses a bad --beam
            thread.submit(translator.translate_in_detail, [_WARMING], *direction, beam=options.beam).result()
        for script in SCRIPT_CODES.values():
            thread.submit(Converter().convert, _WARMING, script).result()
        _listen(Api(translator, thread, options), listener, log)


def _opened_log(path: Path) -> IO[str]:
    """Open the log to add to it. A file that is not an earlier log is left alone."""
    try:
        if path.is_file() and path.stat().st_size:
            with path.open("rb") as earlier:
                if earlier.read(len(_LOG_OPENING)) != _LOG_OPENING:
                    raise UserError(f"{path} is not a request log of ours. Give --log another file.")
        return path.open("a", encoding="utf-8")
    except OSError as error:
        raise UserError(f"{path} cannot be written ({error.strerror}). Give --log another file.") from None


def _bound(options: ServerOptions) -> socket.socket:
    """Take the address to listen on. One that others can reach is refused without keys, unless that was asked for."""
    family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
    try:
        address = socket.getaddrinfo(options.host or None, options.port, family, flags=socket.AI_PASSIVE)[0][4]
        is_shared = options.public_url or not ipaddress.ip_address(address[0]).is_loopback
        if is_shared and not (options.api_keys or options.no_keys):
            raise UserError(
                f"Anyone who can reach {options.public_url or address[0]} could use this server. "
                "Give --api-keys FILE, or --no-keys to serve everyone."
            )
        listener = socket.create_server(address, family=family)
    except (OSError, UnicodeError) as error:
        raise UserError(
            f"Cannot listen on {options.host}:{options.port} ({error}). Try another --port, or check --host."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits for an acknowledgement
    return listener


def _listen(api: Api, listener: socket.socket, log: IO[str] | None) -> None:
    options, (address, port) = api.options, listener.getsockname()[:2]
    hosts = ["localhost", address, options.host.lower()]
    if options.public_url:
        hosts.append(str(urlsplit(options.public_url).hostname))
    app = build_app(api, hosts if ipaddress.ip_address(address).is_loopback else None, log)
    # Of uvicorn's two parsers, only h11 limits a request's head. That may hold a whole text, in the query.
    largest_head = _BYTES_IN_A_QUERY * options.max_characters + OTHER_BYTES
    config = uvicorn.Config(app, http="h11", h11_max_incomplete_event_size=largest_head, log_level="warning")
    name = f"[{options.host}]" if ":" in options.host else options.host
    print(f"serving on http://{name}:{port}", flush=True)
    uvicorn.Server(config).run([listener])
