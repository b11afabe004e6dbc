"""Ends a fairseq command that cannot finish with one message, or quietly.

The commands catch nothing themselves, so a user's mistake, Ctrl-C or a closed pipe would end in a traceback.
"""

import atexit
import functools
import logging
import os
import signal
import sys
import warnings
from collections.abc import Callable
from types import TracebackType

from hydra.errors import HydraException
from omegaconf.errors import OmegaConfBaseException
from torch.multiprocessing.spawn import ProcessRaisedException

from ..errors import UserError
from ..files import print_in_utf8
from .plugin import command_module

# The exit statuses that a shell reports for SIGINT and for SIGPIPE.
INTERRUPTED = 130
PIPE_CLOSED = 141


@functools.cache
def take_over_process() -> None:
    """Make standard output UTF-8, and install the handlers that end the process without a traceback.

    This changes the whole process, so it is for commands alone, and not for programs that import the plugin.
    """
    print_in_utf8()
    warnings.filterwarnings("ignore", message=r"`torch\.cuda\.amp\.autocast")  # fairseq's spelling is deprecated
    sys.excepthook = functools.partial(_end_plainly, sys.excepthook)
    atexit.register(_flush_output)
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
    if isinstance(error, BrokenPipeError):
        _discard_output()
        sys.exit(PIPE_CLOSED)
    if isinstance(error, KeyboardInterrupt):
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # a second one would break into the cleaning up
        if command_module("train") and os.environ.get("RANK", "0") == "0":
            print("Interrupted. Run the same command again to go on from the last checkpoint.", file=sys.stderr)
        sys.exit(INTERRUPTED)
    if message := message_of(error):
        print(f"error: {message}", file=sys.stderr)
        try:
            sys.stdout.flush()
        except OSError:  # one message is enough
            _discard_output()
    else:
        show_traceback(kind, error, traceback)


def message_of(error: BaseException) -> str:
    """Return the message that tells the user how to mend an `error`, or "" if it is not theirs to mend."""
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, OSError):
        place = f"{error.filename}: " if error.filename else ""
        return f"{place}{error.strerror or error}. Check the path, its permissions and the free space."
    if isinstance(error, MemoryError) or (isinstance(error, RuntimeError) and "can't allocate memory" in str(error)):
        return "There is not enough memory. Lower --max-tokens or --beam, or choose a smaller model."
    if "CUDA out of memory" in str(error):  # also from a process that fairseq spawned
        return (
            "The GPU ran out of memory. End what else is using it, lower --max-tokens or --batch-size, or give --cpu."
        )
    if isinstance(error, HydraException | OmegaConfBaseException):
        return _message_of_setting(error)
    if isinstance(error, ProcessRaisedException):
        return _message_from_spawned_process(str(error))
    return ""


def _message_of_setting(error: BaseException) -> str:
    """Join the distinct lines of an error of hydra or omegaconf, less those that only name Python types."""
    lines = f"{error}\n{error.__cause__ or ''}".splitlines()
    complaints = [line.strip().rstrip(".:") for line in lines if line.strip() and "_type=" not in line]
    return f"A setting is wrong or missing: {'; '.join(dict.fromkeys(complaints))}."


def _message_from_spawned_process(traceback: str) -> str:
    """Find the user's mistake in the traceback of a process that fairseq spawned for a GPU, which comes as text."""
    if message := traceback.partition(".UserError: ")[2]:
        return message.strip()
    last_line = traceback.strip().rpartition("\n")[2]
    if ": [Errno " in last_line:
        return f"{last_line.partition('] ')[2]}. Check the path, its permissions and the free space."
    return ""


def _discard_output() -> None:
    """Send the rest of standard output nowhere. Otherwise Python tries again to write it, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _flush_output() -> None:
    """Flush standard output at exit, and report a failure to write it.

    Short output is first written when Python exits, which is too late for `_end_plainly`.
    """
    try:
        if not sys.stdout.closed:
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(PIPE_CLOSED)
    except OSError as error:
        print(f"error: {message_of(error)}", file=sys.stderr, flush=True)
        os._exit(1)


def _stop_logging_to_closed_pipes() -> None:
    """Have logging raise the error of a closed pipe, which ends the command.

    By default it prints a traceback for each line that it cannot write, and goes on.
    """
    report = logging.Handler.handleError

    def stop_or_report(handler: logging.Handler, record: logging.LogRecord) -> None:
        error = sys.exc_info()[1]
        if isinstance(error, BrokenPipeError):
            raise error
        report(handler, record)

    logging.Handler.handleError = stop_or_report  # type: ignore[method-assign,assignment]
