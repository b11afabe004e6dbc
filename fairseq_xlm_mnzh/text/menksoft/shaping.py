"""Asks mongol-norm which shape each letter of a word takes."""

from typing import NamedTuple

from ..normalising.keys import shaper


class Shaped(NamedTuple):
    """A letter, or a connector or a nirugu, as it is drawn in its word."""

    letter: str
    position: str
    units: str


def shaped(word: str) -> list[Shaped]:
    """Return the shapes of a word of traditional script. A selector is a part of the letter before it."""
    details = shaper().shape_detailed(word)
    return [Shaped(chr(int(one["cp"][2:], 16)), one["position"], "".join(one["written"])) for one in details]
