"""Makes `kill PID` stop a command as Ctrl-C does: it tidies up, and the processes that it started end too."""

import os
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import psutil

_PATIENCE = 5  # the seconds that processes get to tidy up


class _Killed(KeyboardInterrupt):
    """Libraries let a KeyboardInterrupt pass, and clean up after it."""


@contextmanager
def kill_as_interrupt() -> Iterator[None]:
    """Have SIGTERM and SIGHUP interrupt the block, and end the process only once the block has unwound.

    A signal that is ignored, as under nohup, stays so. A second one ends the process at once.
    """
    owner, was_killed = os.getpid(), False

    def restore() -> None:
        for number in caught:
            signal.signal(number, signal.SIG_DFL)

    def interrupt(number: int, frame: object) -> None:
        nonlocal was_killed
        restore()
        if os.getpid() != owner:  # a forked worker has nothing of its own to tidy
            signal.raise_signal(number)
        was_killed = True
        raise _Killed

    handlers = {signal.SIGTERM: interrupt}
    if hasattr(signal, "SIGHUP"):  # the server has a handler of its own, for SIGTERM alone
        handlers[signal.SIGHUP] = lambda number, frame: signal.raise_signal(signal.SIGTERM)
    caught = [number for number in handlers if signal.getsignal(number) == signal.SIG_DFL]
    for number in caught:
        signal.signal(number, handlers[number])
    try:
        yield
    finally:
        restore()
        if was_killed:
            signal.raise_signal(signal.SIGTERM)


@contextmanager
def running(command: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[Any]]:
    """Start a process with the options of Popen. If the block fails, stop the process and all that it has started."""
    with subprocess.Popen(command, **options) as process:
        try:
            yield process
        except BaseException as error:
            # Ctrl-C has reached the others too, and a second signal would break into their tidying up.
            with suppress(subprocess.TimeoutExpired, KeyboardInterrupt):
                process.wait(_PATIENCE if type(error) is KeyboardInterrupt else 0)
            if process.returncode is None:
                _stop_tree(process.pid)
            raise


def _stop_tree(pid: int) -> None:
    """End a process and its descendants, and wait for them.

    A process group of their own would be simpler, but the terminal's Ctrl-C and Ctrl-Z would then miss them.
    """
    import psutil

    tree = [psutil.Process(pid)]
    for process in tree:  # each is paused before it is asked, so that it starts no child that we would miss
        with suppress(psutil.Error):
            process.suspend()
            tree += process.children()
    for action in (psutil.Process.terminate, psutil.Process.resume):
        for process in tree:
            with suppress(psutil.Error):
                action(process)
    deadline = time.monotonic() + _PATIENCE
    while any(map(_is_alive, tree)) and time.monotonic() < deadline:
        time.sleep(0.02)
    for process in tree:
        with suppress(psutil.Error):
            process.kill()


def _is_alive(process: "psutil.Process") -> bool:
    """An orphan that has ended stays a zombie where nothing collects it, as in many containers."""
    import psutil

    with suppress(psutil.Error):
        return process.status() != psutil.STATUS_ZOMBIE
    return False
