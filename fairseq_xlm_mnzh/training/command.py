"""Ends a step of a recipe as `mnzh` would end: with one message if the user's input is at fault."""

import sys
from collections.abc import Callable

from ..errors import UserError

_INTERRUPTED = 130


def run_as_command(function: Callable[[], None]) -> None:
    """Call a step's main function, and exit without a traceback after bad input, a failed write or Ctrl-C."""
    try:
        function()
    except UserError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(f"error: {error}. Check the path, its permissions and the free space.")
    except KeyboardInterrupt:
        sys.exit(_INTERRUPTED)
