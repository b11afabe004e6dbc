"""Progress of long work, on standard error."""

import sys
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def shown(items: Iterable[Item], label: str, total: int | None = None, unit: str = "rows") -> Iterable[Item]:
    """Short work shows nothing. A log file gets a few updates a minute, where a terminal gets a live bar."""
    interval = 0.2 if sys.stderr.isatty() else 15
    return tqdm(items, label, total, unit=f" {unit}", delay=2, mininterval=interval, maxinterval=interval)
