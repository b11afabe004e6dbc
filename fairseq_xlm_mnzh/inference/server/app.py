"""The web application: its routes, its page and its middleware, and listening for requests."""

import asyncio
import ipaddress
import re
import socket
import sys
from collections.abc import AsyncIterator, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import IO

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...errors import UserError
from ..conversion.converter import Converter
from ..scripts import SCRIPT_CODES
from ..translator import Translator
from .access import RequestLog
from .api import Api, ServerOptions

__all__ = ["PAGE", "Api", "ServerOptions", "build_app", "serve"]

PAGE = Path(__file__).with_name("page")
_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}
_ORIGIN = re.compile(r"\*|[a-z][a-z0-9+.-]*://[^/\s]+")
_LOG_OPENING = b'{"time": "'
_WARMING = "a а 山 ᠠ"  # it has a word for a model of any script
_CLIENT_LEFT = 499  # the status by which logs usually say so


async def _page(request: Request) -> Response:
    return FileResponse(PAGE / "index.html", headers=_POLICY)


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, asyncio.QueueFull):
        return JSONResponse({"error": "Too many requests are waiting. Try again soon."}, 429, {"Retry-After": "1"})
    if isinstance(error, ClientDisconnect):
        return Response(status_code=_CLIENT_LEFT)
    if isinstance(error, UserError):
        return JSONResponse({"error": str(error)}, 400)
    return JSONResponse({"error": f"The server failed ({type(error).__name__}). Its output says more."}, 500)


def build_app(api: Api, hosts: list[str], log: IO[str] | None = None) -> Starlette:
    """Build the web application. It answers only requests that are addressed to one of the `hosts`."""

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
        Route("/download_file/{token}", api.download, name="download"),
        Route("/health", api.health),
        Route("/detect", api.detect, methods=["POST"]),
        Route("/languages", api.languages, methods=["GET", "POST"]),
        Route("/frontend/settings", api.settings),
        Mount("/page", StaticFiles(directory=PAGE)),
    ]
    middleware = [
        Middleware(TrustedHostMiddleware, allowed_hosts=hosts),
        Middleware(
            CORSMiddleware,
            allow_origins=api.options.allow_origin,
            allow_methods=["GET", "POST"],
            allow_headers=["Authorization", "Content-Type"],
        ),
    ]
    if log is not None:
        paths = {route.path.removesuffix("/{token}") for route in routes}
        middleware.insert(0, Middleware(RequestLog, file=log, routes=paths))
    failures = (HTTPException, UserError, asyncio.QueueFull, ClientDisconnect, Exception)
    handlers = dict.fromkeys(failures, _refusal)
    return Starlette(routes=routes, middleware=middleware, exception_handlers=handlers, lifespan=lifespan)


def serve(load: Callable[[], Translator], options: ServerOptions) -> None:
    """Open a translator by calling `load`, and serve it until the process is stopped."""
    if min(options.max_characters, options.max_queue) < 1 or not 0 <= options.port < 1 << 16:
        raise UserError("--max-characters and --max-queue must be at least 1, and --port from 0 to 65535.")
    if not all(0 < value < 1e6 for value in (options.max_file_megabytes, options.file_minutes)):
        raise UserError("--max-file-megabytes and --file-minutes must be above 0, and under a million.")
    for origin in options.allow_origin:
        if not _ORIGIN.fullmatch(origin):
            raise UserError(f"--allow-origin {origin} is no origin. Give one such as https://wiki.example.org, or '*'.")
    # One thread does all of torch's work. A second would get its own OpenMP pool, and pools that outnumber the cores
    # sleep between operations, which costs a third of the speed.
    with ThreadPoolExecutor(1) as thread, ExitStack() as files:
        log = files.enter_context(_opened_log(options.log)) if options.log else None
        translator = thread.submit(load).result()
        for direction in translator.directions:  # loads all that is lazy, and refuses a bad --beam
            thread.submit(translator.translate_in_detail, [_WARMING], *direction, beam=options.beam).result()
        for script in SCRIPT_CODES.values():
            thread.submit(Converter().convert, _WARMING, script).result()
        _listen(Api(translator, thread, options), options, log)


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


def _listen(api: Api, options: ServerOptions, log: IO[str] | None) -> None:
    is_ipv6 = ":" in options.host
    try:
        listener = socket.create_server(
            (options.host, options.port), family=socket.AF_INET6 if is_ipv6 else socket.AF_INET
        )
    except OSError as error:
        raise UserError(
            f"Cannot listen on {options.host}:{options.port} ({error.strerror}). Try another --port."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer's body waits for an acknowledgement
    address, port = listener.getsockname()[:2]
    name = f"[{options.host}]" if is_ipv6 else options.host
    # A page elsewhere could otherwise point a name of its own at this computer, and use the server.
    is_loopback = ipaddress.ip_address(address).is_loopback
    hosts = ["localhost", address, name] if is_loopback else ["*"]
    if not is_loopback and options.api_keys is None:
        print(
            f"warning: anyone who can reach {name}:{port} can use this server. Give --api-keys FILE.", file=sys.stderr
        )
    print(f"serving on http://{name}:{port}", flush=True)
    uvicorn.Server(uvicorn.Config(build_app(api, hosts, log), log_level="warning")).run([listener])
