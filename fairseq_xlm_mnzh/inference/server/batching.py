"""A bounded queue, from which one thread translates all waiting requests together."""

import asyncio
from collections import defaultdict
from concurrent.futures import Executor
from typing import Any, NamedTuple

from ..lines import Translation
from ..translator import Translator

# Requests that come close together share a batch: it waits for a pause in them, but only so many times.
_PAUSE_SECONDS, _MOST_PAUSES = 0.004, 12
_BATCH_CHARACTERS = 20_000  # so that short requests do not wait for very many long ones


class Choice(NamedTuple):
    """What a request chooses about its translation. Requests with the same choice are translated together."""

    source: str | None
    target: str | None
    nbest: int


class _Waiting(NamedTuple):
    texts: list[str]
    choice: Choice
    answer: "asyncio.Future[list[Translation]]"


class Batcher:
    """Gathers waiting requests into batches. `search` holds the options of `Translator` that they all share."""

    def __init__(self, translator: Translator, thread: Executor, most_waiting: int, **search: Any) -> None:
        self._translator, self._thread = translator, thread
        self._search = search
        self._queue: asyncio.Queue[_Waiting] = asyncio.Queue(most_waiting)

    async def translate(self, texts: list[str], choice: Choice) -> list[Translation]:
        """Wait for the translations of a request's texts. Raise asyncio.QueueFull if too many are waiting."""
        waiting = _Waiting(texts, choice, asyncio.get_running_loop().create_future())
        self._queue.put_nowait(waiting)
        return await waiting.answer

    async def run(self) -> None:
        """Answer batches of requests until this task is cancelled."""
        while True:
            for choice, batch in (await self._gathered()).items():
                await self._answer(choice, batch)

    async def _gathered(self) -> dict[Choice, list[_Waiting]]:
        batch = [await self._queue.get()]
        await self._pause_in_arrivals()
        characters = sum(map(len, batch[0].texts))
        while not self._queue.empty() and characters < _BATCH_CHARACTERS:
            batch.append(self._queue.get_nowait())
            characters += sum(map(len, batch[-1].texts))
        by_choice = defaultdict(list)
        for waiting in batch:
            by_choice[waiting.choice].append(waiting)
        return by_choice

    async def _pause_in_arrivals(self) -> None:
        for _ in range(_MOST_PAUSES):
            before = self._queue.qsize()
            await asyncio.sleep(_PAUSE_SECONDS)
            if self._queue.qsize() == before:
                return

    async def _answer(self, choice: Choice, batch: list[_Waiting]) -> None:
        texts = [text for waiting in batch for text in waiting.texts]
        work = self._thread.submit(self._translator.translate_in_detail, texts, *choice, **self._search)
        try:
            found = iter(await asyncio.wrap_future(work))
        except Exception as error:  # it is these requests' to report, and the queue must go on
            for waiting in batch:
                if not waiting.answer.done():
                    waiting.answer.set_exception(error)
            return
        for waiting in batch:
            own = [next(found) for _ in waiting.texts]
            if not waiting.answer.done():
                waiting.answer.set_result(own)
