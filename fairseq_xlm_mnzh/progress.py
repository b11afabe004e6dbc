"""Shows the progress of long work on standard error."""

import sys
from collections.abc import Iterable
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")


def shown(items: Iterable[Item], label: str, total: int | None = None, unit: str = "rows") -> Iterable[Item]:
    """Return an iterable of the same `items` that shows a progress bar, once it has taken two seconds.

    `label` says what is being done, `unit` names the items, and `total` is their number if they have no length. A
    terminal gets a live bar, and a log file a few updates a minute.
    """
    return tqdm(items, label, total, unit=f" {unit}", **_timing())


def counter(label: str, total: int | None, done: int, unit: str) -> tqdm:
    """Return a bar like that of `shown`, for work that goes on from `done`. Its `update` counts more items."""
    return tqdm(desc=label, total=total, initial=done, unit=f" {unit}", **_timing())


class DownloadBar(tqdm):
    """A bar like that of `shown`, for the model hub's client, whose own shows nothing in a log file."""

    def __init__(self, *args: Any, name: str = "", **options: Any) -> None:
        super().__init__(*args, **{**options, "disable": False, **_timing()})


def _timing() -> dict[str, float]:
    interval = 0.2 if sys.stderr.isatty() else 15
    return {"delay": 2, "mininterval": interval, "maxinterval": interval}
