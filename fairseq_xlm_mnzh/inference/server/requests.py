"""Reading a request as LibreTranslate's clients send it: as JSON, as a form, or in the query."""

from collections.abc import Awaitable, Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from ...errors import UserError
from ...text.languages import subtags
from ...text.normalising.suffixes import CONVENTIONS

MOST_TEXTS = 100
AUTO = "auto"
_BYTES_A_CHARACTER, _OTHER_BYTES = 12, 16_384  # a character may come as four bytes, each as %XX


async def parameters(request: Request, most_characters: int) -> dict[str, Any]:
    """Return the fields of the query and of the body. A body too large for `most_characters` is refused."""
    limit = _BYTES_A_CHARACTER * most_characters + _OTHER_BYTES
    refusal = f"The request is over {limit:,} bytes. Send at most {most_characters:,} characters."
    return await _limited(request, _fields, limit, refusal)


async def upload(request: Request, most_bytes: int) -> dict[str, Any]:
    """Return the fields of a form with one file, which becomes a pair of its name and its bytes."""

    async def fields(limited: Request) -> Mapping[str, Any]:
        async with limited.form(max_files=1) as form:
            return {
                name: value if isinstance(value, str) else (value.filename or "", await value.read())
                for name, value in form.items()
            }

    refusal = f"The file is over {most_bytes:,} bytes. Split it, or translate it with mnzh translate."
    return await _limited(request, fields, most_bytes + _OTHER_BYTES, refusal)


async def _limited(
    request: Request, fields: Callable[[Request], Awaitable[Mapping[str, Any]]], limit: int, refusal: str
) -> dict[str, Any]:
    given: dict[str, Any] = dict(request.query_params)

    async def read(scope: Scope, receive: Receive, send: Send) -> None:
        given.update(await fields(Request(scope, receive)))

    async def refuse(message: Message) -> None:
        raise HTTPException(413, refusal)

    # Around a whole route, the limit would answer in plain text, where clients expect JSON.
    await RequestBodyLimitMiddleware(read, limit)(request.scope, request.receive, refuse)
    return given


async def _fields(request: Request) -> Mapping[str, Any]:
    """Parse the body. JSON is tried first, since curl and urllib send it as a form unless they are told otherwise."""
    try:
        content = await request.json()
    except (ValueError, RecursionError):
        content = None
    if isinstance(content, dict):
        return content
    kind, body = request.headers.get("content-type", "").lower(), await request.body()
    if content is not None or (body and "json" in kind):
        raise HTTPException(400, 'The body is not a JSON object in UTF-8. Send one such as {"q": "…", "target": "zh"}.')
    if "urlencoded" in kind:  # the form parser would read text that is not percent-encoded as Latin-1
        return QueryParams(body.decode(errors="replace"))
    return await request.form(max_files=0)


def texts_of(given: Mapping[str, Any], most_characters: int) -> list[str]:
    """Return the texts in the field `q`, after checking their type and their size."""
    texts: list[Any] = given["q"] if isinstance(given.get("q"), list) else [given.get("q")]
    if not all(isinstance(text, str) for text in texts):
        raise HTTPException(400, "Give the text as q: a string, or a list of strings.")
    if len(texts) > MOST_TEXTS or sum(map(len, texts)) > most_characters:
        raise HTTPException(413, f"Send at most {most_characters:,} characters in {MOST_TEXTS} texts at a time.")
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise HTTPException(400, "q holds half of a surrogate pair. Send whole characters.") from None
    return texts


def language_named(given: Mapping[str, Any], name: str, languages: Sequence[str]) -> str | None:
    """Return the code in the field `name`, or None for auto. It may add any script or region to a model's language."""
    code = given.get(name) or AUTO
    if code == AUTO:
        return None
    primary = subtags(code)[0] if isinstance(code, str) and len(code) < 40 else ""
    if not any(subtags(own)[0] == primary for own in languages):
        raise HTTPException(400, f"{name} must be {AUTO} or one of {', '.join(languages)}.")
    return code


def suffixes_of(given: Mapping[str, Any]) -> str | None:
    """Return the convention in the field `suffixes`, or None if it is missing."""
    if given.get("suffixes") not in (None, "", *CONVENTIONS):
        raise HTTPException(400, f"suffixes must be one of {', '.join(CONVENTIONS)}.")
    return given.get("suffixes") or None


def file_of(given: Mapping[str, Any]) -> tuple[str, bytes]:
    """Return the name, without any folders, and the content of the field `file`."""
    if not isinstance(given.get("file"), tuple):
        raise HTTPException(400, "Send the document as the field file of a multipart form.")
    name, content = given["file"]
    return name.replace("\\", "/").rpartition("/")[2][-200:].strip(". \0") or "document", content


@contextmanager
def naming(path: Path, name: str) -> Iterator[None]:
    """Make any message about a temporary file call it by the name that its sender knows."""
    try:
        yield
    except UserError as error:
        message = str(error).replace(str(path), name)
        raise UserError(message.partition(" To translate ")[0]) from None  # that advice is for the command


def flag_named(given: Mapping[str, Any], name: str) -> bool:
    """Return the truth of the field `name`. A missing field is false."""
    value = str(given.get(name) or "false").lower()
    if value not in ("true", "false", "1", "0"):
        raise HTTPException(400, f"{name} must be true or false.")
    return value in ("true", "1")


def count_named(given: Mapping[str, Any], name: str, most: int) -> int:
    """Return the whole number in the field `name`, cut down to `most`. A missing field is 0."""
    value = str(given.get(name) or 0)
    if not (value.isascii() and value.isdigit() and len(value) < 10):
        raise HTTPException(400, f"{name} must be a whole number from 0 up.")
    return min(int(value), most)
