"""The handlers of the server's API, which is LibreTranslate's."""

import asyncio
import tempfile
from collections.abc import Awaitable, Mapping
from concurrent.futures import Executor
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, TypeVar
from urllib.parse import quote

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response

from ...formats.documents import choosing
from ...formats.documents.html import Html
from ...text.languages import subtags
from ..conversion.converter import Converter
from ..detection import confidence
from ..documents import DocumentJob
from ..lines import Candidate, Translation, converted_sides
from ..scripts import other_ways
from ..streaming import rounded
from ..translator import Translator
from . import requests
from .access import Keys, note
from .downloads import Download, Downloads
from .turns import Batcher, Choice

_NAMES = {"mn": "Mongolian", "zh": "Chinese", "en": "English"}
_PAUSE_IN_TYPING = 500  # milliseconds, after which a client's page may translate
_MOST_DOUBTS = 200  # listed for a file

Result = TypeVar("Result")


@dataclass(frozen=True)
class ServerOptions:
    """The options of mnzh serve."""

    host: str = "127.0.0.1"
    port: int = 5000
    beam: int = 5
    no_memory: bool = False
    max_characters: int = 5000
    max_queue: int = 128
    max_file_megabytes: float = 20
    file_minutes: float = 30
    api_keys: Path | None = None
    allow_origin: list[str] = field(default_factory=list)
    log: Path | None = None


class Api:
    """The handlers of the API's routes. All translating is done on `thread`."""

    def __init__(self, translator: Translator, thread: Executor, options: ServerOptions) -> None:
        self._translator, self._thread, self.options = translator, thread, options
        self._languages = translator.model.text.pipeline.languages
        self._keys, self._downloads = Keys(options.api_keys), Downloads(60 * options.file_minutes)
        self.batcher = Batcher(translator, thread, options.max_queue, beam=options.beam, memory=not options.no_memory)

    async def translate(self, request: Request) -> Response:
        """Answer /translate. If `q` is a list, each field of the answer is a list too."""
        given, texts = await self._texts(request)
        if given.get("format") not in (None, "", "text", "html"):
            raise HTTPException(400, "format must be text or html.")
        alternatives = requests.count_named(given, "alternatives", self.options.beam - 1)
        choice = self._choice(given, nbest=1 + alternatives)
        work = self._of_html(texts, choice) if given.get("format") == "html" else self.batcher.translate(texts, choice)
        found = await _while_connected(request, work)
        columns: dict[str, list[Any]] = {"translatedText": [one.text for one in found]}
        if choice.source is None:
            columns["detectedLanguage"] = [self._detected(text) for text in texts]
        if alternatives:
            columns["alternatives"] = [[other.text for other in one.candidates[1:]] for one in found]
        columns["terms"] = [[term._asdict() for term in one.terms] for one in found]
        columns["warning"] = [one.warning for one in found]
        columns["confidence"] = [rounded(one.confidence) for one in found]
        columns["converted"] = [list(one.converted) for one in found]
        if requests.flag_named(given, "parts"):
            columns["parts"] = [[part._asdict() for part in one.parts] for one in found]
        if isinstance(given["q"], list):
            return JSONResponse(columns)
        return JSONResponse({name: value for name, (value,) in columns.items()})

    async def _texts(self, request: Request) -> tuple[dict[str, Any], list[str]]:
        given = await requests.parameters(request, self.options.max_characters)
        self._keys.sender(request, given)
        texts = requests.texts_of(given, self.options.max_characters)
        note(request, characters=sum(map(len, texts)))
        return given, texts

    def _choice(self, given: Mapping[str, Any], nbest: int = 1) -> Choice:
        source = requests.language_named(given, "source", list(self._languages))
        target = requests.language_named(given, "target", list(self._languages))
        self._translator.routes.chosen(source, target)
        return Choice(source, target, nbest, requests.suffixes_of(given))

    async def convert(self, request: Request) -> Response:
        """Answer /convert with each text in the script that `target` names."""
        given, texts = await self._texts(request)
        converter = Converter(suffixes=requests.suffixes_of(given) or "nnbsp")
        target = str(given.get("target"))[:40]
        converted = await asyncio.wrap_future(self._thread.submit(lambda: converter.convert(texts, target)))
        return JSONResponse({"convertedText": converted if isinstance(given["q"], list) else converted[0]})

    async def _of_html(self, texts: list[str], choice: Choice) -> list[Translation]:
        """Translate texts as HTML. They have no alternatives, since each may hold many passages."""
        jobs = [DocumentJob(Html(text), "q", self._translator, choice.source, choice.target) for text in texts]
        found = []
        for job in jobs:
            lines = await self.batcher.translate_lines(job.lines, choice._replace(source=job.source, target=job.target))
            content, report = job.finish(lines)
            least = min((line.confidence or 0.0 for line in lines), default=1.0)
            warning = min(report.doubts, key=lambda doubt: doubt.confidence or 0.0).warning if report.doubts else ""
            terms = [term for line in lines for term in line.terms]
            whole = Translation([Candidate(content.decode(), 0.0)], job.source, job.target, terms, warning, least)
            found.append(replace(whole, converted=converted_sides(lines)))
        return found

    async def translate_file(self, request: Request) -> Response:
        """Answer /translate_file with the address from which the sender can fetch the translated file."""
        given = await requests.upload(request, round(1e6 * self.options.max_file_megabytes))
        sender, (name, content) = self._keys.sender(request, given), requests.file_of(given)
        choice, vertical = self._choice(given), requests.flag_named(given, "vertical")
        job = await run_in_threadpool(self._opened, name, content, choice, vertical)
        note(request, characters=sum(map(len, job.lines)))
        work = self.batcher.translate_lines(job.lines, choice._replace(source=job.source, target=job.target))
        translated, report = await run_in_threadpool(job.finish, await _while_connected(request, work))
        path = Path(name.removesuffix(".gz"))
        download = Download(f"{path.stem}.{job.target}{path.suffix}", translated, sender)
        return JSONResponse(
            {
                "translatedFileUrl": str(request.url_for("download", token=self._downloads.add(download))),
                "name": download.name,
                "passages": report.passages,
                "doubtful": len(report.doubts),
                "doubts": [doubt._asdict() for doubt in report.doubts[:_MOST_DOUBTS]],
                "notes": report.notes,
            }
        )

    def _opened(self, name: str, content: bytes, choice: Choice, vertical: bool) -> DocumentJob:
        with tempfile.TemporaryDirectory() as folder:
            extension = choosing.extension_of(Path(name))
            path = Path(folder, "upload" + (extension if extension[1:].isalnum() and len(extension) < 12 else ""))
            path.write_bytes(content)
            with requests.naming(path, name):
                document = choosing.open_document(path, choosing.format_of(path))
        return DocumentJob(document, name, self._translator, choice.source, choice.target, vertical)

    async def download(self, request: Request) -> Response:
        """Answer /download_file/TOKEN. The file is never shown as a page of ours, whatever it holds."""
        download = self._downloads.get(request.path_params["token"], self._keys.sender(request, request.query_params))
        headers = {
            "Content-Disposition": f"attachment; filename*=UTF-8''{quote(download.name, safe='', errors='replace')}",
            "X-Content-Type-Options": "nosniff",
            "Cache-Control": "no-store",
        }
        return Response(download.content, media_type="application/octet-stream", headers=headers)

    async def detect(self, request: Request) -> Response:
        """Answer /detect with the language of each text."""
        _, texts = await self._texts(request)
        return JSONResponse([self._detected(text) for text in texts])

    def _detected(self, text: str) -> dict[str, Any]:
        """Describe a text's language. With no sign of any it names the first, since clients expect a code."""
        code = self._translator.detect(text) or self._translator.directions[0][0]
        return {"language": code, "confidence": round(confidence(text, code, self._languages), 1)}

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
                "frontendTimeout": _PAUSE_IN_TYPING,
                "suggestions": False,
                "filesTranslation": True,
                "supportedFilesFormat": [
                    extension for own in choosing.FORMATS.values() for extension in own.extensions
                ],
                "language": {"source": _named(source), "target": _named(target)},
                "summary": self._translator.model.summary,
            }
        )

    async def health(self, request: Request) -> Response:
        """Answer /health, for whatever watches the server."""
        return JSONResponse({"status": "ok"})


def _named(code: str) -> dict[str, str]:
    return {"code": code, "name": _NAMES.get(subtags(code)[0], code)}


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
