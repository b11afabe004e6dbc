"""Shows the progress of long work on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def shown(items: Iterable[Item], label: str, total: int | None = None, unit: str = "rows") -> Iterable[Item]:
    """Return an iterable of the same `items` that shows a progress bar, once it has taken two seconds.

    `label` says what is being done, `unit` names the items, and `total` is their number if they have no length. A
    terminal gets a live bar, and a log file a few updates a minute.
    """
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, label, total, unit=f" {unit}", delay=2, mininterval=interval, maxinterval=interval)
