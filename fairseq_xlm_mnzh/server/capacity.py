"""Bounds what the requests may hold at once, such as places in the queue or bytes of their bodies."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from starlette.exceptions import HTTPException


class Capacity:
    """An amount that all requests share. One that would overdraw it is refused, and does not wait."""

    def __init__(self, amount: int) -> None:
        self._free = amount

    @contextmanager
    def lease(self) -> Iterator[Callable[[int], None]]:
        """Yield a function that takes some of the amount. All that it took is given back at the end."""
        held = 0

        def take(amount: int) -> None:
            nonlocal held
            if amount > self._free:
                raise HTTPException(429, "Too many requests are waiting. Try again soon.", {"Retry-After": "1"})
            self._free -= amount
            held += amount

        try:
            yield take
        finally:
            self._free += held
