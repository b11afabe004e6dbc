"""The server's parts, in cases that a client cannot bring about at will."""

import asyncio
import mimetypes
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.testclient import TestClient

from fairseq_xlm_mnzh import Translator
from fairseq_xlm_mnzh.formats.limits import Allowance
from fairseq_xlm_mnzh.server import batching, requests
from fairseq_xlm_mnzh.server.api import Api
from fairseq_xlm_mnzh.server.app import build_app
from fairseq_xlm_mnzh.server.batching import Batcher, RequestOptions
from fairseq_xlm_mnzh.server.options import ServerOptions
from fairseq_xlm_mnzh.server.refusals import Refusal
from fairseq_xlm_mnzh.server.uploads import Upload
from fairseq_xlm_mnzh.server.workers import Workers


@pytest.fixture(scope="module")
def shipped():
    return Translator.load()


@pytest.mark.parametrize("stage", ["cutting", "searching"])
def test_a_request_that_fails_fails_alone(shipped, monkeypatch, stage):
    texts, search = ["关灯", "坏", "播放音乐"], batching.translate_sentences
    expected = shipped.translate(texts[::2])

    def failing_search(sentences, *others):
        if any(sentence.segment.text == "坏" for sentence in sentences):
            raise RuntimeError
        return search(sentences, *others)

    def failing_detection(text):
        return {"关灯": "zh", "播放音乐": "zh"}[text]

    if stage == "cutting":
        monkeypatch.setattr(shipped.router, "detect", failing_detection)
    else:
        monkeypatch.setattr(batching, "translate_sentences", failing_search)

    async def together(thread):
        batcher = Batcher(shipped, thread)
        running = asyncio.create_task(batcher.run())
        work = (batcher.translate([text], RequestOptions(None, None)) for text in texts)
        answers = await asyncio.gather(*work, return_exceptions=True)
        running.cancel()
        return answers

    with ThreadPoolExecutor(1) as thread:
        (first,), failure, (last,) = asyncio.run(together(thread))
    assert [first.text, last.text] == expected and isinstance(failure, KeyError | RuntimeError)


def test_a_turn_stays_small_however_many_requests_wait(shipped, monkeypatch):
    sizes, search = [], batching.translate_sentences

    def measured_search(sentences, backend, *others):
        sizes.append(sum(backend.measure(sentence.source).tokens for sentence in sentences))
        return search(sentences, backend, *others)

    async def first_answer(thread):
        batcher = Batcher(shipped, thread)
        work = [
            asyncio.create_task(batcher.translate(["明天天气怎么样" * 3], RequestOptions("zh", "mn")))
            for _ in range(100)
        ]
        done, _ = await asyncio.wait([*work, asyncio.create_task(batcher.run())], return_when=asyncio.FIRST_COMPLETED)
        return done

    monkeypatch.setattr(batching, "translate_sentences", measured_search)
    with ThreadPoolExecutor(1) as thread:
        assert len(asyncio.run(first_answer(thread))) < 64
    assert 0 < sizes[0] < 500


def test_a_document_that_takes_too_much_memory_is_refused_and_its_process_ends():
    content = "<p>山</p>".encode() * 2_000_000
    upload = Upload("a.html", content, RequestOptions(None, None), False, False, Allowance(), {}, [])
    before = set(psutil.Process().children())
    with pytest.raises(Refusal, match="bytes of memory"):
        asyncio.run(Workers(most_bytes=50_000_000).finish(upload, translate=None))
    assert not [child for child in set(psutil.Process().children()) - before if "spawn_main" in str(child.cmdline())]


def test_a_body_that_stalls_is_given_up(monkeypatch):
    monkeypatch.setattr(requests, "_MOST_SILENT_SECONDS", 0.01)
    silent = Request({"type": "http", "headers": []}, lambda: asyncio.sleep(60))
    with pytest.raises(HTTPException, match="408"):
        asyncio.run(requests.limited(silent, 100, "", print).body())


def test_the_pages_types_are_its_own_whatever_the_system_says(shipped):
    wanted = {"/": "text/html", "/page/app.js": "text/javascript", "/page/style.css": "text/css"}
    for extension in (".html", ".js", ".css"):
        mimetypes.add_type("text/plain", extension)
    with ThreadPoolExecutor(1) as thread:
        client = TestClient(build_app(Api(shipped, thread, ServerOptions()), None))
        assert {path: client.get(path).headers["content-type"].partition(";")[0] for path in wanted} == wanted
