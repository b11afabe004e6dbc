"""Groups lines into buffers, whose sentences are translated together."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from .lines import Line

_MOST_CHARACTERS = 200_000

Item = TypeVar("Item")


class Buffer:
    """Some consecutive lines, with all their `sentences` in one list."""

    def __init__(self, lines: list[Line]) -> None:
        self._lines = lines
        self.sentences = [sentence for line in lines for sentence in line.sentences]

    def places_by_line(self) -> Iterator[tuple[Line, slice]]:
        """Yield each line with the places of its sentences among those of all."""
        ends = itertools.accumulate((len(line.sentences) for line in self._lines), initial=0)
        return zip(self._lines, itertools.starmap(slice, itertools.pairwise(ends)), strict=True)


def buffers(lines: Iterable[Line], most: int) -> Iterator[Buffer]:
    """Group the lines into buffers of at most `most`, or fewer if they are long."""
    return map(Buffer, groups(lines, most, lambda line: len(line.text)))


def groups(items: Iterable[Item], most: int, length: Callable[[Item], int]) -> Iterator[list[Item]]:
    """Group any items that have a `length` in characters as `buffers` groups lines."""
    waiting, characters = [], 0
    for item in items:
        waiting.append(item)
        characters += length(item)
        if len(waiting) == most or characters >= _MOST_CHARACTERS:
            yield waiting
            waiting, characters = [], 0
    if waiting:
        yield waiting
