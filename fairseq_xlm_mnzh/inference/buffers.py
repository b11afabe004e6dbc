"""Groups lines into buffers, whose sentences are translated together."""

import itertools
from collections.abc import Iterable, Iterator

from .lines import Line

_MOST_CHARACTERS = 200_000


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
    waiting, characters = [], 0
    for line in lines:
        waiting.append(line)
        characters += len(line.text)
        if len(waiting) == most or characters >= _MOST_CHARACTERS:
            yield Buffer(waiting)
            waiting, characters = [], 0
    if waiting:
        yield Buffer(waiting)
