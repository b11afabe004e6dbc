"""Reading a request as LibreTranslate's clients send it: as JSON, as a form, or in the query."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from starlette.exceptions import HTTPException
from starlette.requests import Request

from ..text.languages import subtags

MOST_TEXTS = 100
AUTO = "auto"
_BYTES_A_CHARACTER, _OTHER_BYTES = 12, 16_384  # a character may come as four bytes, each as %XX


async def parameters(request: Request, most_characters: int) -> dict[str, Any]:
    body, limit = b"", _BYTES_A_CHARACTER * most_characters + _OTHER_BYTES
    async for chunk in request.stream():
        if len(body := body + chunk) > limit:
            raise HTTPException(
                413, f"The request is over {limit:,} bytes. Send at most {most_characters:,} characters."
            )
    if body.lstrip().startswith((b"{", b"[")) or (body and "json" in request.headers.get("content-type", "")):
        return {**request.query_params, **_json_object(body)}

    async def again() -> dict[str, Any]:
        return {"type": "http.request", "body": body}

    return {**request.query_params, **await Request(request.scope, again).form(max_files=0)}


def _json_object(body: bytes) -> dict[str, Any]:
    try:
        content = json.loads(body)
    except (ValueError, RecursionError):
        content = None
    if not isinstance(content, dict):
        raise HTTPException(400, 'The body is not a JSON object in UTF-8. Send one such as {"q": "…", "target": "zh"}.')
    return content


def texts_of(given: Mapping[str, Any], most_characters: int) -> list[str]:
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
    """Clients say zh, zh-Hans or zh-CN for the model's zh."""
    code = given.get(name) or AUTO
    if code == AUTO:
        return None
    tags = subtags(code) if isinstance(code, str) and len(code) < 40 else ("",)
    fitting = [own for own in languages if subtags(own) == tags] or [
        own for own in languages if subtags(own)[0] == tags[0]
    ]
    if len(fitting) != 1:
        raise HTTPException(400, f"{name} must be {AUTO} or one of {', '.join(languages)}.")
    return fitting[0]


def count_named(given: Mapping[str, Any], name: str, most: int) -> int:
    """More than `most` is as many as there are."""
    value = str(given.get(name) or 0)
    if not (value.isascii() and value.isdigit() and len(value) < 10):
        raise HTTPException(400, f"{name} must be a whole number from 0 up.")
    return min(int(value), most)
