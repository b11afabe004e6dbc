"""Reads a request as LibreTranslate's clients send it: as JSON, as a form, or in the query."""

import asyncio
import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import parse_qsl

from python_multipart.multipart import parse_options_header
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Message

from ..formats.plain_text import misread_word
from ..text.languages import subtags
from ..text.normalising.suffixes import CONVENTIONS

MOST_TEXTS = 100
AUTO = "auto"
OTHER_BYTES = 16_384  # of a request, beside its text or its file
_MOST_FIELDS = 2 * MOST_TEXTS
_MOST_SILENT_SECONDS = 60
_CODE = re.compile("[A-Za-z0-9_-]{1,40}")
_LIBRETRANSLATE_CODES = {"zt": "zh-Hant"}
# Java's clients call a form Latin-1 by default, whatever its escapes hold.
_READ_AS_UTF_8 = (b"utf-8", b"utf8", b"us-ascii", b"iso-8859-1")
_LONGEST_MISREAD = 100  # characters; a longer text in GBK is hardly ever valid UTF-8
_MONGOLIAN_LETTERS = re.compile("[а-яёөү]+", re.IGNORECASE)
_NOT_UTF_8 = "The request is not in UTF-8. Encode its text as UTF-8."
_NOT_JSON = 'The body is not a JSON object. Send one such as {"q": "…", "target": "zh"}.'

Fields = list[tuple[str, Any]]


def limited(request: Request, most_bytes: int, refusal: str, take: Callable[[int], None]) -> Request:
    """Return a request whose body is refused once it is over `most_bytes`, or stalls.

    `take` is told of the bytes as they come, so that a client holds no more of the server than it has sent.
    """
    size = 0

    async def receive() -> Message:
        nonlocal size
        if int(request.headers.get("content-length", 0)) > most_bytes:
            raise HTTPException(413, refusal)
        try:
            message = await asyncio.wait_for(request.receive(), _MOST_SILENT_SECONDS)
        except asyncio.TimeoutError:
            raise HTTPException(408, "The rest of the request did not come. Send it again.") from None
        size += len(message.get("body", b""))
        if size > most_bytes:
            raise HTTPException(413, refusal)
        take(len(message.get("body", b"")))
        return message

    return Request(request.scope, receive)


async def parameters(request: Request) -> dict[str, Any]:
    """Return the fields of the query and of a body that holds no file."""
    kind, options = parse_options_header(request.headers.get("content-type", "").lower())
    if options.get(b"charset", b"utf-8") not in _READ_AS_UTF_8:
        raise HTTPException(400, _NOT_UTF_8)
    body = _decoded(await request.body())
    if kind == b"multipart/form-data":
        fields: Fields = list((await request.form(max_files=0, max_fields=_MOST_FIELDS)).multi_items())
    elif body and b"json" in kind:
        fields = await asyncio.to_thread(_json_fields, body)
    else:
        fields = await asyncio.to_thread(_form_fields, body)
    given = _by_name([*_query_fields(request), *fields])
    if b"json" not in kind and b"charset" not in options:
        _refuse_misread(given.get("q"))
    return given


async def upload(request: Request) -> dict[str, Any]:
    """Return the fields of the query and of a form with one file, which becomes a pair of its name and its bytes."""
    if not request.headers.get("content-type", "").lower().startswith("multipart/form-data"):
        raise HTTPException(400, "Send the document as the field file of a multipart form.")
    async with request.form(max_files=1, max_fields=_MOST_FIELDS) as form:
        fields = [
            (name, value if isinstance(value, str) else (value.filename or "", await value.read()))
            for name, value in form.multi_items()
        ]
    return _by_name([*_query_fields(request), *fields])


def _decoded(content: bytes) -> str:
    try:
        return content.decode("utf-8-sig")
    except UnicodeDecodeError:
        raise HTTPException(400, _NOT_UTF_8) from None


def _refuse_misread(text: Any) -> None:
    """Refuse a few characters of GBK that are valid UTF-8 too. One such as кг may be real, though."""
    if isinstance(text, str) and len(text) < _LONGEST_MISREAD:
        word = misread_word(text.encode(errors="replace"))
        if word and not _MONGOLIAN_LETTERS.fullmatch(word):
            raise HTTPException(400, f"{_NOT_UTF_8} If it is, add ;charset=utf-8 to its Content-Type.")


def _query_fields(request: Request) -> Fields:
    return _form_fields(_decoded(request.scope["query_string"]))


def _form_fields(form: str) -> Fields:
    """Parse a form. Starlette's parser would read unescaped text as Latin-1, and replace bytes that are not UTF-8."""
    try:
        return parse_qsl(form, keep_blank_values=True, errors="strict", max_num_fields=_MOST_FIELDS)
    except UnicodeDecodeError:
        raise HTTPException(400, _NOT_UTF_8) from None
    except ValueError:
        raise HTTPException(413, f"Send at most {MOST_TEXTS} texts at a time.") from None


def _json_fields(body: str) -> Fields:
    try:
        content = json.loads(body, object_pairs_hook=_by_name)
    except (ValueError, RecursionError):
        raise HTTPException(400, _NOT_JSON) from None
    if not isinstance(content, dict):
        raise HTTPException(400, _NOT_JSON)
    return list(content.items())


def _by_name(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """Gather some fields. A repeated `q` becomes a list, and any other field must keep to one value."""
    given: dict[str, Any] = {}
    for name, value in fields:
        if name == "q" and name in given:
            given[name] = _listed(given[name])
            given[name] += _listed(value)
        elif given.setdefault(name, value) != value:
            raise HTTPException(400, f"The field {name[:40]!r} has two values. Give one.")
    return given


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [value]


def texts_of(given: Mapping[str, Any], most_characters: int) -> list[str]:
    """Return the texts in the field `q`, after checking their type and their size."""
    texts = _listed(given.get("q"))
    if not all(isinstance(text, str) for text in texts):
        raise HTTPException(400, "Give the text as q: a string, or a list of strings. JSON needs its Content-Type.")
    if len(texts) > MOST_TEXTS or any(len(text) > most_characters for text in texts):
        raise HTTPException(
            413, f"Send at most {most_characters:,} characters in a text, and {MOST_TEXTS} texts at a time."
        )
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise HTTPException(400, "q holds half of a surrogate pair. Send whole characters.") from None
    return texts


def code_named(given: Mapping[str, Any], name: str) -> str:
    """Return the language code in the field `name`, as BCP 47 has it. A missing field is auto."""
    code = given.get(name) or AUTO
    if not isinstance(code, str) or not _CODE.fullmatch(code):
        raise HTTPException(400, f"{name} must be a language code, such as zh or mn-Mong.")
    return _LIBRETRANSLATE_CODES.get(code.lower(), code)


def language_named(given: Mapping[str, Any], name: str, languages: Sequence[str]) -> str | None:
    """Return the code in the field `name`, or None for auto. It may add any script or region to a model's language."""
    code = code_named(given, name)
    if code == AUTO:
        return None
    if not any(subtags(own)[0] == subtags(code)[0] for own in languages):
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
