"""Runs the commands of mnzh and fairseq, and other heavy work, in child processes."""

import functools
import multiprocessing
import os
import shlex
import signal
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from ..errors import UserError
from ..exits import INTERRUPTED
from ..processes import running

PLUGIN = ("--user-dir", "fairseq_xlm_mnzh")

LineHandler = Callable[[str], object]
Result = TypeVar("Result")


class CommandFailed(SystemExit):
    """A command has failed and has said why, so this process exits with the same status and says nothing."""


def environment() -> dict[str, str]:
    """Return the environment for a child, with this installation's commands first on the PATH.

    pipx and uv tool put only mnzh on the PATH, and another installation's commands may come before it.
    """
    folders = [str(Path(sys.executable).parent), sysconfig.get_path("scripts")]
    if site.ENABLE_USER_SITE:
        folders.append(sysconfig.get_path("scripts", sysconfig.get_preferred_scheme("user")))
    path = os.pathsep.join([*dict.fromkeys(folders), *os.get_exec_path()])
    # Without a safe path, python -m prefers a file of the user's, such as tokenize.py, to a library.
    return {**os.environ, "PATH": path, "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1", "PYTHONSAFEPATH": "1"}


def run_command(*command: object, output: LineHandler | None = None, errors: LineHandler | None = None) -> None:
    """Print a command and run it, and raise CommandFailed unless it succeeds.

    `output` and `errors` get each line of its standard output and standard error, in place of the terminal.
    """
    words = list(map(str, command))
    sys.stdout.flush()
    print(f"+ {shlex.join(words)}", file=sys.stderr, flush=True)
    with _piped_to(output) as stdout, _piped_to(errors) as stderr:
        status = exit_status_of(words, stdout=stdout, stderr=stderr)
    if status < 0:
        print(f"error: {words[0]} was ended by signal {-status}. Run the same command again to go on.", file=sys.stderr)
    if status:
        raise CommandFailed(status if status > 0 else 128 - status)


def run_quietly(*command: object) -> str:
    """Run a command without the routine part of fairseq's log, and return its standard output."""
    lines: list[str] = []
    run_command(*command, output=lines.append, errors=lambda line: "| INFO |" in line or sys.stderr.write(line))
    return "".join(lines)


def exit_status_of(command: Sequence[str], **popen_options: Any) -> int:
    """Run a command to its end. If this process is stopped, so is the command, with all that it has started."""
    try:
        # Open descriptors are passed on, since the user may have given a corpus as <(...).
        with running(command, env=environment(), close_fds=False, **popen_options) as process:
            return process.wait()
    except KeyboardInterrupt:  # the command has reported it
        sys.exit(INTERRUPTED)


@contextmanager
def _piped_to(handler: LineHandler | None) -> Iterator[int | None]:
    """Yield a descriptor whose lines a thread gives to the handler, so that even a stopping command is heard."""
    if handler is None:
        yield None
        return
    reading, writing = os.pipe()

    def forward() -> None:
        with os.fdopen(reading, encoding="utf-8", errors="replace", newline="\n") as lines:
            for line in lines:
                handler(line)

    with ThreadPoolExecutor(1) as thread:
        forwarding = thread.submit(forward)
        try:
            yield writing
        finally:
            os.close(writing)
    forwarding.result()


def in_child_process(function: Callable[..., Result], *arguments: object) -> Result:
    """Call a function in a process of its own, and return its result or raise its error.

    Any work that needs torch goes this way, since its memory, and a GPU's, would otherwise be held throughout training.
    """
    receiver, sender = multiprocessing.Pipe(duplex=False)
    child = multiprocessing.Process(target=_send_outcome, args=(sender, function, arguments))
    child.start()
    sender.close()
    try:
        outcome, failure = receiver.recv()
    except EOFError:
        raise UserError("A process was killed, perhaps for lack of memory. Run the same command again.") from None
    except BaseException:
        child.terminate()
        raise
    finally:
        child.join()
    if failure:
        raise outcome from RuntimeError(failure)
    return outcome


def _send_outcome(sender: Connection, function: Callable[..., object], arguments: Sequence[object]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent gets Ctrl-C too, and ends this process
    try:
        sender.send((function(*arguments), ""))
    except Exception as error:
        sender.send((error, traceback.format_exc()))


@functools.cache
def best_device() -> str:
    """Return "cuda" if this machine has a GPU, and otherwise "cpu"."""
    return "cuda" if in_child_process(_has_gpu) else "cpu"


def _has_gpu() -> bool:
    import torch

    return torch.cuda.is_available()
