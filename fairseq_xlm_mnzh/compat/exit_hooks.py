"""Ends a fairseq command that cannot finish with one message, or quietly.

The commands catch nothing themselves, so a user's mistake, Ctrl-C or a closed pipe would end in a traceback.
"""

import atexit
import functools
import logging
import os
import signal
import sys
import threading
import warnings
from collections.abc import Callable
from contextlib import suppress
from types import TracebackType

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException
from torch.multiprocessing.spawn import ProcessRaisedException

from ..errors import UserError
from ..exits import CHECK_THE_PATH, FAILED, flush_output, is_out_of_memory, print_in_utf8, report
from .plugin import command_module


@functools.cache
def take_over_process() -> None:
    """Make standard output UTF-8, and install the handlers that end the process without a traceback.

    This changes the whole process, so it is for commands alone, and not for programs that import the plugin.
    """
    print_in_utf8()
    warnings.filterwarnings("ignore", message=r"`torch\.cuda\.amp\.autocast")  # fairseq's spelling is deprecated
    sys.excepthook = functools.partial(_end_plainly, sys.excepthook)
    atexit.register(_flush_at_exit)
    _stop_logging_to_closed_pipes()
    if hasattr(os, "register_at_fork"):
        # Ctrl-C reaches the loader's workers too. Their parent stops them.
        os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGINT, signal.SIG_IGN))


def _end_plainly(
    show_traceback: Callable[..., object],
    kind: type[BaseException],
    error: BaseException,
    traceback: TracebackType | None,
) -> None:
    """Report an exception that nothing caught. Only a fault of the program goes on to `show_traceback`."""
    if threading.current_thread() is not threading.main_thread():
        # A loader's worker hands over its batches from a thread, which loses its connection when the parent stops.
        if not isinstance(error, ConnectionError | EOFError):
            show_traceback(kind, error, traceback)
        return
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second Ctrl-C would break into the cleaning up
    can_resume = command_module("train") and os.environ.get("RANK", "0") == "0"
    advice = "Interrupted. Run the same command again to go on from the last checkpoint." if can_resume else ""
    status = report(_as_user_error(error) or error, interrupted=advice)
    if status is None:
        show_traceback(kind, error, traceback)
        return
    with suppress(OSError):  # one message is enough
        flush_output()
    sys.exit(status)


def _as_user_error(error: BaseException) -> UserError | None:
    """Explain an error whose remedy lies in fairseq's options, or that comes as text from a spawned process."""
    text = str(error).strip()
    if "CUDA out of memory" in text:
        return UserError(
            "The GPU ran out of memory. End what else is using it, lower --max-tokens or --batch-size, or give --cpu."
        )
    if is_out_of_memory(error):
        return UserError("There is not enough memory. Lower --max-tokens or --beam, or choose a smaller model.")
    if isinstance(error, HydraException | OmegaConfBaseException):
        return UserError(setting_message(error))
    if isinstance(error, ProcessRaisedException):
        if message := text.partition(".UserError: ")[2]:
            return UserError(message)
        if ": [Errno " in (last_line := text.rpartition("\n")[2]):
            return UserError(f"{last_line.partition('] ')[2]}. {CHECK_THE_PATH}")
    return None


def setting_message(error: BaseException) -> str:
    """Join the distinct lines of an error of hydra or omegaconf, less those that only name Python types."""
    lines = f"{error}\n{error.__cause__ or ''}".splitlines()
    complaints = [line.strip().rstrip(".:") for line in lines if line.strip() and "_type=" not in line]
    return f"A setting is wrong or missing: {'; '.join(dict.fromkeys(complaints))}."


def _flush_at_exit() -> None:
    """Report a failure to write short output, which is first written when Python exits, too late for `_end_plainly`."""
    try:
        if not sys.stdout.closed:
            flush_output()
    except OSError as error:
        os._exit(report(error) or FAILED)


def _stop_logging_to_closed_pipes() -> None:
    """Have logging raise the error of a closed pipe, which ends the command.

    By default it prints a traceback for each line that it cannot write, and goes on.
    """
    show = logging.Handler.handleError

    def stop_or_show(handler: logging.Handler, record: logging.LogRecord) -> None:
        error = sys.exc_info()[1]
        if isinstance(error, BrokenPipeError):
            raise error
        show(handler, record)

    logging.Handler.handleError = stop_or_show  # type: ignore[method-assign,assignment]
