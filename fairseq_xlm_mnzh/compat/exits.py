"""How fairseq's commands end when they cannot finish. They catch nothing, so every such end would be a traceback."""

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

INTERRUPTED, PIPE_CLOSED = 130, 141  # what a shell reports for SIGINT and SIGPIPE


@functools.cache
def take_over_process() -> None:
    """This changes the whole process, so it is for commands alone, and not for programs that import the plugin."""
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
    """What to tell the user, or nothing if the error is not theirs to mend."""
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
        lines = f"{error}\n{error.__cause__ or ''}".splitlines()
        said = dict.fromkeys(line.strip().rstrip(".:") for line in lines if line.strip() and "_type=" not in line)
        return f"A setting is wrong or missing: {'; '.join(said)}."
    if isinstance(error, ProcessRaisedException):  # from a process that fairseq spawned for a GPU
        if message := str(error).partition(".UserError: ")[2]:
            return message.strip()
        last_line = str(error).strip().rpartition("\n")[2]
        if ": [Errno " in last_line:
            return f"{last_line.partition('] ')[2]}. Check the path, its permissions and the free space."
    return ""


def _discard_output() -> None:
    """Otherwise Python tries again to write what is left, and complains."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _flush_output() -> None:
    """Short output is first written when Python exits, too late for the hook above."""
    try:
        if not sys.stdout.closed:
            sys.stdout.flush()
    except BrokenPipeError:
        os._exit(PIPE_CLOSED)
    except OSError as error:
        print(f"error: {message_of(error)}", file=sys.stderr, flush=True)
        os._exit(1)


def _stop_logging_to_closed_pipes() -> None:
    """The log would print a traceback for each line that it cannot write, and go on."""
    report = logging.Handler.handleError

    def stop_or_report(handler: logging.Handler, record: logging.LogRecord) -> None:
        error = sys.exc_info()[1]
        if isinstance(error, BrokenPipeError):
            raise error
        report(handler, record)

    logging.Handler.handleError = stop_or_report  # type: ignore[method-assign,assignment]
