"""Who may use the server, and the log of what they asked. The log holds no text, no key and no file's name."""

import hmac
import json
import logging
import re
import time
from collections.abc import Collection, Mapping
from datetime import datetime, timezone
from pathlib import Path
from typing import IO, Any

from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from ..errors import UserError
from ..formats.plain_text import read_lines

logger = logging.getLogger(__name__)

LOGGED = "logged"  # the key, in a request's scope, of what its handler adds to the log
_PORT = re.compile(r":[0-9]{1,5}\Z")


class Keys:
    """The API keys in a file, a line each, with any name for the log after a space. With no file, none is asked for."""

    def __init__(self, path: Path | None) -> None:
        self._names: dict[bytes, str] = {}
        for number, line in enumerate(read_lines(path) if path else (), 1):
            if line.strip() and not line.lstrip().startswith("#"):
                key, *name = line.split(maxsplit=1)
                self._names[key.encode()] = name[0].strip() if name else f"line {number}"
        if path and not self._names:
            raise UserError(f"{path} has no key. Put one on each line.")

    @property
    def are_required(self) -> bool:
        """Whether a request needs a key."""
        return bool(self._names)

    def check(self, request: Request, given: Mapping[str, Any]) -> None:
        """Refuse a request that needs a key and has none of ours."""
        if not self._names:
            return
        key = given.get("api_key") or request.headers.get("authorization", "").removeprefix("Bearer ")
        typed = str(key).encode(errors="replace")
        for known, name in self._names.items():
            if hmac.compare_digest(known, typed):
                note(request, user=name)
                return
        fault = "This API key is not valid" if typed else "This server needs an API key"
        raise HTTPException(403, f"{fault}. Ask whoever runs it for one, and send it as api_key.")


class KnownHosts:
    """Middleware that answers only requests which are addressed to one of the `hosts`.

    A page elsewhere could otherwise point a name of its own at this computer, and use the server.
    """

    def __init__(self, app: ASGIApp, hosts: Collection[str]) -> None:
        self._app, self._hosts = app, hosts

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if (
            scope["type"] != "http"
            or _PORT.sub("", Headers(scope=scope).get("host", "")).lower().strip("[]") in self._hosts
        ):
            await self._app(scope, receive, send)
            return
        refusal = "The server does not know itself by this name. Behind a proxy, start it with --public-url."
        await JSONResponse({"error": refusal}, 400)(scope, receive, send)


def note(request: Request, **facts: str | int) -> None:
    """Add facts to a request's line in the log."""
    request.scope.setdefault(LOGGED, {}).update(facts)


class RequestLog:
    """Middleware that writes a line of JSON for each request. `routes` are the only paths that it names."""

    def __init__(self, app: ASGIApp, file: IO[str], routes: set[str]) -> None:
        self._app, self._file, self._routes = app, file, routes

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        start, path = time.monotonic(), scope["path"]
        route = path if path in self._routes else path.rpartition("/")[0]
        facts = scope[LOGGED] = {
            "time": datetime.now(timezone.utc).isoformat(timespec="seconds"),
            "client": (scope.get("client") or [""])[0],
            "method": scope["method"],
            "route": route if route in self._routes else "other",
            "status": 500,
        }

        async def send_and_note(message: Message) -> None:
            if message["type"] == "http.response.start":
                facts["status"] = message["status"]
            await send(message)

        try:
            await self._app(scope, receive, send_and_note)
        finally:
            facts["milliseconds"] = round(1000 * (time.monotonic() - start))
            try:
                print(json.dumps(facts, ensure_ascii=False), file=self._file, flush=True)
            except OSError as error:
                logger.warning(f"The request log cannot be written ({error.strerror}).")
