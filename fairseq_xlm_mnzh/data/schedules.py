"""Schedules for the weights of the terms of a loss."""

import itertools
import math

import numpy as np

from ..errors import UserError


class Schedule:
    """A weight that changes with the updates of training. Call it with an update's number to get the weight.

    `text` is one number, or UPDATE:WEIGHT points that are joined by straight lines. Before the first point and after
    the last, the weight stays level. `flag` names the option in the message about a mistake.
    """

    def __init__(self, text: str, flag: str) -> None:
        try:
            self._updates, self._weights = _parse_points(text)
        except ValueError:
            raise UserError(
                f"{flag} {text}: give a weight of 0 or more, or UPDATE:WEIGHT points in rising order, "
                "such as 0:1,100000:0.1,300000:0."
            ) from None

    def __call__(self, update: int) -> float:
        return float(np.interp(update, self._updates, self._weights))

    @property
    def is_used(self) -> bool:
        """Whether the weight is ever above zero."""
        return any(self._weights)


def _parse_points(text: str) -> tuple[list[int], list[float]]:
    """Return the updates and the weights of a schedule's points, or raise a ValueError."""
    if ":" not in text:
        text = f"0:{text}"
    updates, weights = [], []
    for point in text.split(","):
        update, weight = point.split(":")
        updates.append(int(update))
        weights.append(float(weight))
    is_rising = updates[0] >= 0 and all(earlier < later for earlier, later in itertools.pairwise(updates))
    if not is_rising or not all(0 <= weight < math.inf for weight in weights):
        raise ValueError(text)
    return updates, weights
