"""Spreads work on many rows over several processes, and gives the results in the order of the rows."""

import gc
import itertools
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from ..errors import UserError

Row = TypeVar("Row")
Result = TypeVar("Result")

CHUNK_ROWS = 1000
CHUNKS_ALONE = 20  # so many are done before any worker starts, since workers would not pay for a small corpus
MOST_WORKERS = 4  # more gain little, as each must fill its own caches of words
_PENDING_PER_WORKER = 3  # chunks

_work: Callable[[Any], Any]  # in a worker, what it does with each chunk


def usable_cores() -> int:
    """Return the number of CPU cores on which this process may run."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1


def in_chunks(work: Callable[[list[Row]], Result], rows: Iterable[Row]) -> Iterator[tuple[list[Row], Result]]:
    """Yield each chunk of the rows with what `work` makes of it. `work` must change nothing but caches.

    Workers are forked, so they share whatever `work` has loaded. Only Linux forks safely, so elsewhere there are none.
    """
    chunks = _chunks(iter(rows))
    workers = min(MOST_WORKERS, usable_cores()) if sys.platform == "linux" else 1
    done_here = itertools.islice(chunks, CHUNKS_ALONE) if workers > 1 else chunks
    for chunk in done_here:
        yield chunk, work(chunk)
    if workers > 1:
        yield from _in_workers(work, chunks, workers)


def _chunks(rows: Iterator[Row]) -> Iterator[list[Row]]:
    while chunk := list(itertools.islice(rows, CHUNK_ROWS)):
        yield chunk


def _in_workers(
    work: Callable[[list[Row]], Result], chunks: Iterator[list[Row]], workers: int
) -> Iterator[tuple[list[Row], Result]]:
    pending: deque[tuple[list[Row], Future[Result]]] = deque()
    context = multiprocessing.get_context("fork")
    try:
        with ProcessPoolExecutor(workers, mp_context=context, initializer=_start_worker, initargs=(work,)) as pool:
            while True:  # the pool's own map would read the whole corpus ahead
                for chunk in itertools.islice(chunks, _PENDING_PER_WORKER * workers - len(pending)):
                    pending.append((chunk, pool.submit(_run, chunk)))
                if not pending:
                    return
                chunk, future = pending.popleft()
                yield chunk, future.result()
    except BrokenProcessPool:
        raise UserError("A worker process was killed, most likely for lack of memory. Free some, and rerun.") from None


def _start_worker(work: Callable[[Any], Any]) -> None:
    global _work
    _work = work
    gc.disable()  # collecting would copy the parent's pages, and walk the caches again and again
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent answers Ctrl-C
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """End this worker as soon as its parent is gone, which would otherwise leave it waiting for ever."""
    parent = multiprocessing.parent_process()
    if parent is not None:
        parent.join()
        os._exit(1)


def _run(chunk: list[Any]) -> Any:
    return _work(chunk)
