"""Ends a command with one message and an exit status, and with no traceback unless the program is at fault.

mnzh, the scripts of the recipes and fairseq's commands all end through `report`.
"""

import io
import os
import sys
from collections.abc import Callable

from .errors import UserError
from .processes import kill_as_interrupt

FAILED, INTERRUPTED, PIPE_CLOSED = 1, 130, 141  # the last two are what a shell reports for SIGINT and SIGPIPE
CHECK_THE_PATH = "Check the path, its permissions and the free space."


def exit_status(work: Callable[[], object]) -> int:
    """Do a command's `work`, and return its exit status. `kill` stops the work as Ctrl-C does."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # the stream is closed, as a scheduler may leave it
            setattr(sys, name, open(os.devnull, mode, encoding="utf-8"))  # noqa: PTH123, SIM115
    print_in_utf8()
    try:
        try:
            with kill_as_interrupt():
                work()
        finally:
            flush_output()
    except (KeyboardInterrupt, Exception) as error:
        if (status := report(error)) is None:
            raise
        return status
    return 0


def report(error: BaseException, interrupted: str = "interrupted") -> int | None:
    """Tell the user of an `error` and return its exit status, or return None if it is a fault of the program.

    `interrupted` is the message for Ctrl-C.
    """
    if isinstance(error, BrokenPipeError):
        return PIPE_CLOSED
    if isinstance(error, UserError):
        message = str(error)
    elif isinstance(error, OSError):
        path = f"{error.filename}: " if error.filename else ""
        message = f"{path}{error.strerror or error}. {CHECK_THE_PATH}"
    elif _is_interruption(error):
        if interrupted:
            print(interrupted, file=sys.stderr)
        return INTERRUPTED
    elif is_out_of_memory(error):
        message = "There is not enough memory. Close other programs, or give less text or smaller sizes."
    else:
        return None
    print(f"error: {message}", file=sys.stderr, flush=True)
    return FAILED


def is_out_of_memory(error: BaseException) -> bool:
    """Return whether memory ran out. torch says so with a RuntimeError, in other words for a CPU than for a GPU."""
    if isinstance(error, RuntimeError):
        return "can't allocate memory" in str(error) or "out of memory" in str(error)
    return isinstance(error, MemoryError)


def print_in_utf8() -> None:
    """Make standard output UTF-8. Under the C locale, or in a Windows pipe, Python's choice cannot write Mongolian."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")


def flush_output() -> None:
    """Meet a closed pipe or a full disk now. Python would meet it on the way out, and print a traceback's end."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise


def _is_interruption(error: BaseException | None) -> bool:
    """Return whether Ctrl-C caused an error. A library that is being imported may wrap it in one of its own."""
    while error is not None:
        if isinstance(error, KeyboardInterrupt):
            return True
        error = error.__cause__ or error.__context__
    return False
