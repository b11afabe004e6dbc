"""The handlers of the server's API, which is LibreTranslate's."""

import asyncio
import math
from collections.abc import Awaitable, Callable, Mapping
from concurrent.futures import Executor
from dataclasses import replace
from typing import Any, TypeVar
from urllib.parse import quote

from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from ..conversion.converter import Converter, check_target
from ..formats.documents import choosing
from ..formats.documents.html import Html
from ..formats.limits import Allowance
from ..inference.documents import DocumentJob
from ..inference.languages import other_ways, percent_in_language
from ..inference.results import Candidate, Translation, TranslationPart, converted_sides
from ..inference.translator import Translator
from ..text.languages import subtags
from . import requests
from .access import Keys, note
from .batching import Batcher, RequestOptions
from .capacity import Capacity
from .downloads import Downloads
from .options import ServerOptions
from .uploads import Upload
from .workers import Workers

_NAMES = {"mn": "Mongolian", "zh": "Chinese", "en": "English"}
_PAUSE_IN_TYPING = 500  # milliseconds, after which a client's page may translate
_BYTES_A_CHARACTER = 6  # as JSON escapes it
_LARGEST_BODIES = 10  # The bodies of all requests of a kind may be as large as so many of the largest.

Result = TypeVar("Result")
TextHandler = Callable[[dict[str, Any], list[str]], Awaitable[Any]]


class Api:
    """The handlers of the API's routes. All translating is done on `thread`."""

    def __init__(self, translator: Translator, thread: Executor, options: ServerOptions) -> None:
        self._translator, self.options = translator, options
        self._languages = translator.model.text.pipeline.languages
        self._keys = Keys(options.api_keys)
        self._downloads = Downloads(60 * options.file_minutes, options.memory_for_files)
        self._workers = Workers(options.memory_for_files)
        self.batcher = Batcher(translator, thread, beam=options.beam, memory=not options.no_memory)

        self._queue = Capacity(1 + options.max_queue)  # One request is at work, and the others wait.
        self._largest_texts = _BYTES_A_CHARACTER * options.max_characters * requests.MOST_TEXTS + requests.OTHER_BYTES
        self._largest_upload = options.file_bytes + requests.OTHER_BYTES
        self._text_bytes = Capacity(_LARGEST_BODIES * self._largest_texts)
        self._upload_bytes = Capacity(_LARGEST_BODIES * self._largest_upload)

    async def translate(self, request: Request) -> Response:
        """Answer /translate. If `q` is a list, each field of the answer is a list too."""
        return await self._answer_texts(request, self._translated)

    async def convert(self, request: Request) -> Response:
        """Answer /convert with each text in the script that `target` names."""
        return await self._answer_texts(request, self._converted)

    async def detect(self, request: Request) -> Response:
        """Answer /detect with the language of each text."""
        return await self._answer_texts(request, lambda given, texts: self._detected(texts))

    async def _answer_texts(self, request: Request, handle: TextHandler) -> Response:
        """Read a request of texts, give it its places in the queue, and handle it for as long as its client stays."""
        most = self.options.max_characters
        refusal = (
            f"The request is over {self._largest_texts:,} bytes. Send fewer texts, of at most {most:,} characters."
        )
        with self._text_bytes.lease() as take_bytes, self._queue.lease() as take_queue:
            given = await requests.parameters(requests.limited(request, self._largest_texts, refusal, take_bytes))
            self._keys.check(request, given)
            texts = requests.texts_of(given, most)
            characters = sum(map(len, texts))
            note(request, characters=characters)
            take_queue(min(max(math.ceil(characters / most), 1), self.options.max_queue))
            return JSONResponse(await _while_connected(request, handle(given, texts)))

    async def _translated(self, given: dict[str, Any], texts: list[str]) -> dict[str, Any]:
        if given.get("format") not in (None, "", "text", "html"):
            raise HTTPException(400, "format must be text or html.")
        alternatives = requests.count_named(given, "alternatives", self.options.beam - 1)
        choice, has_parts = self._choice(given, nbest=1 + alternatives), requests.flag_named(given, "parts")
        if given.get("format") == "html":
            found = [await self._of_html(text, choice) for text in texts]
        else:
            found = await self.batcher.translate(texts, choice)
        columns: dict[str, list[Any]] = {"translatedText": [one.text for one in found]}
        if choice.source is None:
            columns["detectedLanguage"] = await self._detected(texts)
        if alternatives:
            columns["alternatives"] = [[other.text for other in one.candidates[1:]] for one in found]
        columns["terms"] = [[term._asdict() for term in one.terms] for one in found]
        columns["warning"] = [one.warning for one in found]
        columns["confidence"] = [one.rounded_confidence for one in found]
        columns["converted"] = [list(one.converted) for one in found]
        if has_parts:
            columns["parts"] = [list(map(_fields_of, one.parts)) for one in found]
        return columns if isinstance(given["q"], list) else {name: value for name, (value,) in columns.items()}

    def _choice(self, given: Mapping[str, Any], nbest: int = 1) -> RequestOptions:
        source = requests.language_named(given, "source", list(self._languages))
        target = requests.language_named(given, "target", list(self._languages))
        self._translator.router.chosen(source, target)
        return RequestOptions(source, target, nbest, requests.suffixes_of(given))

    async def _converted(self, given: dict[str, Any], texts: list[str]) -> dict[str, Any]:
        choice = _conversion(given)
        converter = Converter(suffixes=choice.suffixes or "nnbsp")
        converted = await self.batcher.convert(texts, converter, str(choice.target))
        return {"convertedText": converted if isinstance(given["q"], list) else converted[0]}

    async def _detected(self, texts: list[str]) -> list[dict[str, Any]]:
        return [await asyncio.to_thread(self._language_of, text) for text in texts]

    def _language_of(self, text: str) -> dict[str, Any]:
        """Describe a text's language. With no sign of any it names the first, since clients expect a code."""
        if code := self._translator.detect(text):
            return {"language": code, "confidence": round(percent_in_language(text, code, self._languages), 1)}
        return {"language": self._translator.directions[0][0], "confidence": 0.0}

    async def _of_html(self, text: str, choice: RequestOptions) -> Translation:
        """Translate a text as HTML. It has no alternatives, since it may hold many passages."""
        router = self._translator.router
        job = await asyncio.to_thread(lambda: DocumentJob(Html(text), "q", router, choice.source, choice.target))
        lines = await self.batcher.translate_lines(job.lines, choice._replace(source=job.source, target=job.target))
        content, report = await asyncio.to_thread(job.finish, lines)
        least = min((line.confidence or 0.0 for line in lines), default=1.0)
        warning = min(report.doubts, key=lambda doubt: doubt.confidence or 0.0).warning if report.doubts else ""
        terms = [term for line in lines for term in line.terms]
        whole = Translation([Candidate(content.decode(), 0.0)], job.source, job.target, terms, warning, least)
        return replace(whole, converted=converted_sides(lines))

    async def translate_file(self, request: Request) -> Response:
        """Answer /translate_file with a report, and the address from which the translated file can be fetched."""
        return await self._answer_file(request, is_only_converted=False)

    async def convert_file(self, request: Request) -> Response:
        """Answer /convert_file as /translate_file does, with the same text in the script that `target` names."""
        return await self._answer_file(request, is_only_converted=True)

    async def _answer_file(self, request: Request, is_only_converted: bool) -> Response:
        async def translate(lines: list[str], choice: RequestOptions) -> list[Translation]:
            note(request, characters=sum(map(len, lines)))
            return await self.batcher.translate_lines(lines, choice)

        refusal = f"The file is over {self.options.file_bytes:,} bytes. Split it, or use the command mnzh translate."
        with self._upload_bytes.lease() as take_bytes, self._queue.lease() as take_queue:
            given = await requests.upload(requests.limited(request, self._largest_upload, refusal, take_bytes))
            self._keys.check(request, given)
            name, content = requests.file_of(given)
            upload = Upload(
                name=name,
                content=content,
                choice=_conversion(given) if is_only_converted else self._choice(given),
                is_vertical=requests.flag_named(given, "vertical"),
                is_only_converted=is_only_converted,
                allowance=Allowance(self.options.max_passages, self.options.memory_for_files // 5),
                scripts={code: language.scripts for code, language in self._languages.items()},
                directions=self._translator.directions,
            )
            take_queue(1)
            download, report = await _while_connected(request, self._workers.finish(upload, translate))
        base = self.options.public_url or str(request.base_url)
        address = f"{base.rstrip('/')}/download_file/{self._downloads.add(download)}"
        return JSONResponse({"translatedFileUrl": address, "name": download.name, **report})

    async def download(self, request: Request) -> Response:
        """Answer /download_file/TOKEN. The file is never shown as a page of ours, whatever it holds."""
        download = self._downloads.get(request.path_params["token"])
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name, safe='', errors='replace')}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(download.content, media_type="application/octet-stream", headers=headers)

    async def languages(self, request: Request) -> Response:
        """Answer /languages with the model's languages, the targets of each, and its other scripts."""
        return JSONResponse(
            [
                {
                    **_named(code),
                    "targets": [target for source, target in self._translator.directions if source == code],
                    "scripts": language.scripts,
                    "conversions": [{"code": own, "script": script} for own, script in other_ways(language)],
                }
                for code, language in self._languages.items()
            ]
        )

    async def settings(self, request: Request) -> Response:
        """Answer /frontend/settings with the server's limits and the model's summary."""
        source, target = self._translator.directions[0]
        return JSONResponse(
            {
                "apiKeys": self._keys.are_required,
                "keyRequired": self._keys.are_required,
                "charLimit": self.options.max_characters,
                "fileLimit": self.options.file_bytes,
                "frontendTimeout": _PAUSE_IN_TYPING,
                "suggestions": False,
                "filesTranslation": True,
                "supportedFilesFormat": [
                    extension for own in choosing.FORMATS.values() for extension in own.extensions
                ],
                "language": {"source": _named(source), "target": _named(target)},
                "summary": self._translator.model.summary,
                "packagedModel": self._translator.model.packaged_name,
            }
        )

    async def health(self, request: Request) -> Response:
        """Answer /health, for whatever watches the server."""
        return JSONResponse({"status": "ok"})


def _named(code: str) -> dict[str, str]:
    return {"code": code, "name": _NAMES.get(subtags(code)[0], code)}


def _conversion(given: Mapping[str, Any]) -> RequestOptions:
    target = requests.code_named(given, "target")
    check_target(target)
    return RequestOptions(None, target, suffixes=requests.suffixes_of(given))


def _fields_of(part: TranslationPart) -> dict[str, Any]:
    return {**part._asdict(), "causes": [cause._asdict() for cause in part.causes]}


async def _while_connected(request: Request, work: Awaitable[Result]) -> Result:
    """Wait for some work, and stop it if the client leaves first."""
    task, message = asyncio.ensure_future(work), asyncio.ensure_future(request.receive())
    try:
        await asyncio.wait([task, message], return_when=asyncio.FIRST_COMPLETED)
        if not task.done() and message.result()["type"] == "http.disconnect":
            raise ClientDisconnect
        return await task
    finally:
        task.cancel()
        message.cancel()
        await asyncio.wait([task])  # Its places are free only once it has let go of what it held.
