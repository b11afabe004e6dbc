"""Reading a request as LibreTranslate's clients send it: as JSON, as a form, or in the query."""

from collections.abc import Mapping, Sequence
from typing import Any

from starlette.datastructures import QueryParams
from starlette.exceptions import HTTPException
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import Request
from starlette.types import Message, Receive, Scope, Send

from ...text.languages import subtags

MOST_TEXTS = 100
AUTO = "auto"
_BYTES_A_CHARACTER, _OTHER_BYTES = 12, 16_384  # a character may come as four bytes, each as %XX


async def parameters(request: Request, most_characters: int) -> dict[str, Any]:
    """Return the fields of the query and of the body. A body too large for `most_characters` is refused."""
    given: dict[str, Any] = dict(request.query_params)
    limit = _BYTES_A_CHARACTER * most_characters + _OTHER_BYTES

    async def read(scope: Scope, receive: Receive, send: Send) -> None:
        given.update(await _fields(Request(scope, receive)))

    async def refuse(message: Message) -> None:
        raise HTTPException(413, f"The request is over {limit:,} bytes. Send at most {most_characters:,} characters.")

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
    """Return the model's language that the field `name` asks for, or None for auto.

    Clients say zh, zh-Hans or zh-CN for the model's zh.
    """
    code = given.get(name) or AUTO
    if code == AUTO:
        return None
    tags = subtags(code) if isinstance(code, str) and len(code) < 40 else ("",)
    fitting = [own for own in languages if subtags(own) == tags]
    if not fitting:
        fitting = [own for own in languages if subtags(own)[0] == tags[0]]
    if len(fitting) != 1:
        raise HTTPException(400, f"{name} must be {AUTO} or one of {', '.join(languages)}.")
    return fitting[0]


def count_named(given: Mapping[str, Any], name: str, most: int) -> int:
    """Return the whole number in the field `name`, cut down to `most`. A missing field is 0."""
    value = str(given.get(name) or 0)
    if not (value.isascii() and value.isdigit() and len(value) < 10):
        raise HTTPException(400, f"{name} must be a whole number from 0 up.")
    return min(int(value), most)
