"""Shares one translator among all waiting requests, which take turns by sentence.

A turn is one batch. It is sized to last a fraction of a second, so a short request never waits long behind a large one.
"""

import asyncio
import time
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, NamedTuple

from ..conversion.converter import Converter
from ..inference.backend import DocumentMemory
from ..inference.pipeline import TranslationPipeline, buffers, translate_sentences
from ..inference.preprocessing import Sentence
from ..inference.results import TranslatedSentence, Translation, join_sentences, join_texts, split_texts
from ..inference.segmenting import Line
from ..inference.translator import Translator

_TURN_SECONDS = 0.3
_FIRST_SUBWORDS, _FEWEST_SUBWORDS, _MOST_SUBWORDS = 150, 40, 4000  # in a turn; its size follows the machine's speed
_STRETCH = 2  # A turn may grow so many times as large to give more requests a first sentence.
_MOST_LINES, _MOST_CHARACTERS = 50, 2000  # of a request, which are converted together
# Requests that come close together share a turn: it waits for a pause in them, but only so many times.
_PAUSE_SECONDS, _MOST_PAUSES = 0.004, 12


class RequestOptions(NamedTuple):
    """What a request chooses about its translation."""

    source: str | None
    target: str | None
    nbest: int = 1
    suffixes: str | None = None


class _Job:
    """The lines of one request. They are cut into sentences only as their turns come."""

    def __init__(self, texts: Sequence[str], choice: RequestOptions, pipeline: TranslationPipeline) -> None:
        self.choice = choice
        self.answer: asyncio.Future[list[Translation]] = asyncio.get_running_loop().create_future()
        self.pipeline = pipeline
        self.translations: list[Translation] = []
        self.is_started = False
        self.failure: Exception | None = None
        self._count = len(texts)
        groups = buffers(texts, _group_size(texts))
        self._uncut = (line for group in groups for line in pipeline.split_and_preprocess(group))
        self._lines: deque[Line] = deque()  # those that are cut and not yet answered
        self._waiting: deque[Sentence] = deque()
        self._results: list[TranslatedSentence] = []

    @contextmanager
    def failing_alone(self) -> Iterator[None]:
        """Keep an error for this request to report, so that the others go on."""
        try:
            yield
        except Exception as error:
            self.failure = error

    def has_sentence(self) -> bool:
        """Tell whether a sentence is waiting, after cutting as many lines as that needs."""
        if self.answer.done() or self.failure:
            return False
        with self.failing_alone():
            while not self._waiting and (line := next(self._uncut, None)) is not None:
                self._lines.append(line)
                self._waiting.extend(line.sentences)
        return bool(self._waiting)

    def peek(self) -> Sentence:
        return self._waiting[0]

    def take(self) -> Sentence:
        return self._waiting.popleft()

    def receive(self, results: Sequence[TranslatedSentence]) -> None:
        """Take the results of the sentences that were taken, and finish each line that has all of its own."""
        self._results += results
        while self._lines and len(self._results) >= len(self._lines[0].sentences):
            line = self._lines.popleft()
            own, self._results = self._results[: len(line.sentences)], self._results[len(line.sentences) :]
            self.translations.append(join_sentences(line, own, self.choice.nbest))

    @property
    def is_finished(self) -> bool:
        return len(self.translations) == self._count


class Batcher:
    """Translates the waiting requests on one `thread`. `search` holds the options that they all share."""

    def __init__(self, translator: Translator, thread: Executor, **search: Any) -> None:
        self._translator, self._thread = translator, thread
        self._search: Any = search
        self._jobs: deque[_Job] = deque()
        self._has_jobs = asyncio.Event()
        self._converting = asyncio.Lock()
        self._subwords = _FIRST_SUBWORDS

    async def translate(self, texts: list[str], choice: RequestOptions) -> list[Translation]:
        """Wait for the translation of each text, which is a document of any number of lines."""
        lines = await self.translate_lines(split_texts(texts), choice)
        return await asyncio.to_thread(join_texts, texts, lines, choice.nbest)

    async def convert(self, texts: list[str], converter: Converter, target: str) -> list[str]:
        """Wait for the conversion of each text. Cancelling this stops the work."""
        converted, size = [], _group_size(texts)
        for start in range(0, len(texts), size):
            async with self._converting:  # With one group on the thread at a time, turns of translating come between.
                group = texts[start : start + size]
                converted += await asyncio.wrap_future(
                    self._thread.submit(lambda own: converter.convert(own, target), group)
                )
        return converted

    async def translate_lines(self, lines: Sequence[str], choice: RequestOptions) -> list[Translation]:
        """Wait for the translation of each line. Cancelling this stops the work."""
        pipeline = self._translator.pipeline(choice.source, choice.target, **self._search)
        pipeline.choice = pipeline.choice._replace(suffixes=choice.suffixes)
        job = _Job(lines, choice, pipeline)
        self._jobs.append(job)
        self._has_jobs.set()
        return await job.answer

    async def run(self) -> None:
        """Take turns until this task is cancelled."""
        while True:
            await self._has_jobs.wait()
            await self._pause_in_arrivals()
            # New requests go first, and then those that have waited longest for a turn.
            unanswered = [job for job in self._jobs if not job.answer.done()]
            in_order = sorted(unanswered, key=lambda job: job.is_started)
            jobs = await asyncio.wrap_future(self._thread.submit(self._turn, in_order))
            for job in (job for job in jobs if not job.answer.done()):
                if job.failure:
                    job.answer.set_exception(job.failure)
                elif job.is_finished:
                    job.answer.set_result(job.translations)
            others = [job for job in self._jobs if job not in jobs]
            self._jobs = deque(job for job in (*others, *jobs) if not job.answer.done())
            if not self._jobs:
                self._has_jobs.clear()

    async def _pause_in_arrivals(self) -> None:
        for _ in range(_MOST_PAUSES):
            before = len(self._jobs)
            await asyncio.sleep(_PAUSE_SECONDS)
            if len(self._jobs) == before:
                return

    def _turn(self, jobs: list[_Job]) -> list[_Job]:
        """Translate a sentence of each job in rotation until the batch is full. Return the jobs that took part."""
        start = time.monotonic()
        taken: dict[_Job, list[Sentence]] = {}
        subwords, going = 0, deque(jobs)
        while going and time.monotonic() < start + _TURN_SECONDS:
            job = going.popleft()
            has_room = subwords < self._subwords * (1 if job in taken else _STRETCH)
            if not has_room and job not in taken:
                continue
            own = taken.setdefault(job, [])
            if job.has_sentence() and (has_room or not job.peek().needs_model):
                own.append(job.take())
                subwords += job.pipeline.backend.measure(own[-1].source).tokens
                going.append(job)
        # A job that goes on from an earlier turn, or into a later one, needs its own document memory.
        alone = [job for job in taken if job.pipeline.document and (job.is_started or job.has_sentence())]
        self._translate({job: own for job, own in taken.items() if job not in alone})
        for job in alone:
            self._translate({job: taken[job]}, job.pipeline.document)
        if subwords >= self._subwords:
            fitting = subwords * _TURN_SECONDS / max(time.monotonic() - start, 1e-3)
            self._subwords = round(min(max((self._subwords + fitting) / 2, _FEWEST_SUBWORDS), _MOST_SUBWORDS))
        return list(taken)

    def _translate(self, taken: dict[_Job, list[Sentence]], document: DocumentMemory | None = None) -> None:
        if not taken:
            return
        for job, own in taken.items():
            if own and not job.is_started:
                own[0] = replace(own[0], segment=own[0].segment._replace(opens_document=True))
        sentences = [sentence for own in taken.values() for sentence in own]
        shared = next(iter(taken)).pipeline  # The jobs' pipelines differ only in their directions and their documents.
        search = shared.search._replace(nbest=max(job.choice.nbest for job in taken))
        document = document or (shared.document and DocumentMemory())
        try:
            results = iter(translate_sentences(sentences, shared.backend, search, document, shared.estimator))
        except Exception as error:
            # Only by trying each request alone can we tell which is at fault.
            for job, own in taken.items():
                if len(taken) == 1:
                    job.failure = error
                else:
                    self._translate({job: own})
            return
        for job, own in taken.items():
            with job.failing_alone():
                job.receive([next(results) for _ in own])
            job.is_started = True


def _group_size(texts: Sequence[str]) -> int:
    """Return how many texts to convert at once. Many go faster, but the thread cannot be stopped within a group."""
    return min(max(_MOST_CHARACTERS // max([1, *map(len, texts)]), 1), _MOST_LINES)
