"""Keeps each open document in a process of its own.

A small file can cost a parser minutes and gigabytes. A thread could be neither stopped nor measured, and a process can.
"""

import asyncio
import multiprocessing
import os
import signal
import tempfile
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import psutil
import torch
from tqdm import tqdm

from ..inference.results import Translation
from .batching import RequestOptions
from .refusals import Refusal
from .uploads import Finished, Passages, Upload, finish

_MOST_OPEN = 2  # so that one long document does not hold up all the others
_WATCH_SECONDS = 0.02
_MOST_KEPT_BYTES = 50_000_000  # A worker that has grown by more is not used again.


class Workers:
    """The worker processes, each of which may grow by `most_bytes`. They start when first needed, and are reused."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._turns = asyncio.Semaphore(_MOST_OPEN)
        self._idle: list[_Worker] = []

    async def finish(
        self, upload: Upload, translate: Callable[[list[str], RequestOptions], Awaitable[list[Translation]]]
    ) -> Finished:
        """Wait for a worker, and for what it makes of a document. Cancelling this kills the worker."""
        async with self._turns:
            self._idle = [worker for worker in self._idle if worker.process.is_alive()]
            worker = self._idle.pop() if self._idle else _Worker(self._most_bytes)
            with tempfile.TemporaryDirectory() as folder:
                try:
                    answer = await worker.ask((upload, Path(folder)))
                    if isinstance(answer, Passages):
                        answer = await worker.ask(await translate(*answer))
                except BaseException:
                    await worker.kill()
                    raise
            if worker.growth() > _MOST_KEPT_BYTES:
                await worker.kill()
            else:
                self._idle.append(worker)
        if isinstance(answer, Refusal):
            raise answer
        return answer


class _Worker:
    def __init__(self, most_bytes: int) -> None:
        context = multiprocessing.get_context("spawn")  # A fork would copy the model, and locks that threads hold.
        self._connection, its_end = context.Pipe()
        self.process = context.Process(target=_work, args=(its_end,), daemon=True)
        self.process.start()
        its_end.close()
        self._most_bytes = most_bytes
        self._size_at_start: int | None = None

    async def ask(self, message: object) -> Any:
        """Send a message and wait for the answer, watching the worker's memory meanwhile."""
        if self._size_at_start is None:
            self._size_at_start = await asyncio.to_thread(self._connection.recv)
        answer = asyncio.ensure_future(asyncio.to_thread(_exchange, self._connection, message))
        try:
            while not answer.done():
                if self.growth() > self._most_bytes:
                    remedy = "Split it, or use the command mnzh translate."
                    raise Refusal(
                        413, "too_large", f"The file needs over {self._most_bytes:,} bytes of memory. {remedy}"
                    )
                await asyncio.wait([answer], timeout=_WATCH_SECONDS)
            return answer.result()
        finally:
            answer.cancel()

    def growth(self) -> int:
        return psutil.Process(self.process.pid).memory_info().rss - (self._size_at_start or 0)

    async def kill(self) -> None:
        self.process.kill()
        await asyncio.to_thread(self.process.join)  # The system takes a while to free its memory.


def _exchange(connection: Connection, message: object) -> Any:
    connection.send(message)
    return connection.recv()


def _work(connection: Connection) -> None:
    """Finish documents until the server goes away."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and the server acts on it.
    threading.Thread(target=_end_with_server, daemon=True).start()
    torch.set_num_threads(1)
    tqdm.set_lock(threading.RLock())  # Its own is a semaphore of the system's, which a killed process would leak.
    answer: object = psutil.Process().memory_info().rss
    with suppress(EOFError, ConnectionError):
        while True:
            upload, folder = _exchange(connection, answer)
            try:
                answer = finish(upload, folder, lambda passages: _exchange(connection, passages))
            except Refusal as refusal:
                answer = refusal.with_traceback(None)


def _end_with_server() -> None:
    """A server that is killed could neither watch this process nor stop it."""
    server = multiprocessing.parent_process()
    assert server is not None
    server.join()
    os._exit(0)
