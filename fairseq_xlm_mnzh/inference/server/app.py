"""The server's routes: the page, and LibreTranslate's /translate, /detect and /languages."""

import asyncio
import ipaddress
import socket
from collections.abc import AsyncIterator, Callable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles

from ...errors import UserError
from ...text.languages import subtags
from ..detection import confidence, directions_by_source
from ..streaming import rounded
from ..translator import Translator
from . import requests
from .batching import Batcher, Choice

PAGE = Path(__file__).with_name("page")
_NAMES = {"mn": "Mongolian", "zh": "Chinese", "en": "English"}
_POLICY = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}


@dataclass(frozen=True)
class ServerOptions:
    """The options of mnzh serve."""

    host: str = "127.0.0.1"
    port: int = 5000
    beam: int = 5
    no_memory: bool = False
    max_characters: int = 5000
    max_queue: int = 128


class Api:
    """The handlers of the API's routes. All translating is done on `thread`."""

    def __init__(self, translator: Translator, thread: Executor, options: ServerOptions) -> None:
        self._translator, self._options = translator, options
        self._languages = translator.model.text.pipeline.languages
        self.batcher = Batcher(translator, thread, options.max_queue, beam=options.beam, memory=not options.no_memory)

    async def translate(self, request: Request) -> Response:
        """Answer /translate. If `q` is a list, each field of the answer is a list too."""
        given = await requests.parameters(request, self._options.max_characters)
        texts = requests.texts_of(given, self._options.max_characters)
        source, target = (requests.language_named(given, name, list(self._languages)) for name in ("source", "target"))
        if given.get("format") not in (None, "", "text", "html"):
            raise HTTPException(400, "format must be text or html.")
        directions_by_source(self._translator.directions, source, target)
        alternatives = requests.count_named(given, "alternatives", self._options.beam - 1)
        found = await self.batcher.translate(texts, Choice(source, target, 1 + alternatives))
        columns: dict[str, list[Any]] = {"translatedText": [one.text for one in found]}
        if source is None:
            columns["detectedLanguage"] = [self._detected(text) for text in texts]
        if alternatives:
            columns["alternatives"] = [[other.text for other in one.candidates[1:]] for one in found]
        columns["terms"] = [[term._asdict() for term in one.terms] for one in found]
        columns["warning"] = [one.warning for one in found]
        columns["confidence"] = [rounded(one.confidence) for one in found]
        if isinstance(given["q"], list):
            return JSONResponse(columns)
        return JSONResponse({name: value for name, (value,) in columns.items()})

    async def detect(self, request: Request) -> Response:
        """Answer /detect with the language of each text."""
        given = await requests.parameters(request, self._options.max_characters)
        return JSONResponse([self._detected(text) for text in requests.texts_of(given, self._options.max_characters)])

    def _detected(self, text: str) -> dict[str, Any]:
        """Describe a text's language. With no sign of any it names the first, since clients expect a code."""
        code = self._translator.detect(text) or self._translator.directions[0][0]
        return {"language": code, "confidence": round(confidence(text, code, self._languages), 1)}

    async def languages(self, request: Request) -> Response:
        """Answer /languages with the model's languages, and the targets of each."""
        return JSONResponse(
            [
                {
                    "code": code,
                    "name": _NAMES.get(subtags(code)[0], code),
                    "targets": [target for source, target in self._translator.directions if source == code],
                    "scripts": language.scripts,
                }
                for code, language in self._languages.items()
            ]
        )

    async def settings(self, request: Request) -> Response:
        """Answer /frontend/settings with the server's limits and the model's summary."""
        limit, summary = self._options.max_characters, self._translator.model.summary
        return JSONResponse({"charLimit": limit, "keyRequired": False, "filesTranslation": False, "summary": summary})


async def _page(request: Request) -> Response:
    return FileResponse(PAGE / "index.html", headers=_POLICY)


async def _refusal(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return JSONResponse({"error": error.detail}, error.status_code, error.headers)
    if isinstance(error, asyncio.QueueFull):
        return JSONResponse({"error": "Too many requests are waiting. Try again soon."}, 429, {"Retry-After": "1"})
    return JSONResponse({"error": str(error)}, 400)


def build_app(api: Api, hosts: list[str]) -> Starlette:
    """Build the web application. It answers only requests that are addressed to one of the `hosts`."""

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        worker = asyncio.create_task(api.batcher.run())
        yield
        worker.cancel()

    routes = [
        Route("/", _page),
        Route("/translate", api.translate, methods=["POST"]),
        Route("/detect", api.detect, methods=["POST"]),
        Route("/languages", api.languages, methods=["GET", "POST"]),
        Route("/frontend/settings", api.settings),
        Mount("/page", StaticFiles(directory=PAGE)),
    ]
    return Starlette(
        routes=routes,
        middleware=[Middleware(TrustedHostMiddleware, allowed_hosts=hosts)],
        exception_handlers=dict.fromkeys((HTTPException, UserError, asyncio.QueueFull, ClientDisconnect), _refusal),
        lifespan=lifespan,
    )


def serve(load: Callable[[], Translator], options: ServerOptions) -> None:
    """Open a translator by calling `load`, and serve it until the process is stopped."""
    if min(options.max_characters, options.max_queue) < 1 or not 0 <= options.port < 1 << 16:
        raise UserError("--max-characters and --max-queue must be at least 1, and --port from 0 to 65535.")
    # One thread does all of torch's work. A second would get its own OpenMP pool, and pools that outnumber the cores
    # sleep between operations, which costs a third of the speed.
    with ThreadPoolExecutor(1) as thread:
        translator = thread.submit(load).result()
        for direction in translator.directions:  # loads all that is lazy, and refuses a bad --beam
            thread.submit(translator.translate_in_detail, ["a"], *direction, beam=options.beam).result()
        _listen(Api(translator, thread, options), options)


def _listen(api: Api, options: ServerOptions) -> None:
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
    hosts = ["localhost", address, name] if ipaddress.ip_address(address).is_loopback else ["*"]
    print(f"serving on http://{name}:{port}", flush=True)
    uvicorn.Server(uvicorn.Config(build_app(api, hosts), log_level="warning")).run([listener])
