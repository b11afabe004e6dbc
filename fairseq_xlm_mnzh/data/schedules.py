"""The weight of a term of the loss, as it changes with the updates."""

import itertools
import math

import numpy as np

from ..errors import UserError


class Schedule:
    """One number, or UPDATE:WEIGHT points joined by straight lines. Beyond the ends it stays level."""

    def __init__(self, text: str, flag: str) -> None:
        try:
            points = [point.split(":") for point in (text if ":" in text else f"0:{text}").split(",")]
            self._updates, self._weights = zip(*((int(at), float(weight)) for at, weight in points), strict=True)
            rises = all(earlier < later for earlier, later in itertools.pairwise([-1, *self._updates]))
            if not rises or not all(0 <= weight < math.inf for weight in self._weights):
                raise ValueError(text)
        except ValueError:
            raise UserError(
                f"{flag} {text}: give a weight of 0 or more, or UPDATE:WEIGHT points in rising order, "
                "such as 0:1,100000:0.1,300000:0."
            ) from None

    def __call__(self, update: int) -> float:
        return float(np.interp(update, self._updates, self._weights))

    @property
    def is_used(self) -> bool:
        return any(self._weights)
