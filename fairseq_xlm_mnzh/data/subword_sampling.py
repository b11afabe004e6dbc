"""Subword sampling on text that is already encoded: a piece is cut back into the two that were merged to make it."""

import itertools
import random
from collections.abc import Sequence

from ..text.pipeline import TextPipeline
from ..text.tokenising.subwords import BYTE_PIECES, FIRST_TEXT_ID
from .noise import Pair


def merge_table(pieces: Sequence[str]) -> dict[int, tuple[int, int]]:
    """Map the id of each merged piece in a BPE vocabulary to the ids of the two halves of its last merge."""
    first = FIRST_TEXT_ID + len(BYTE_PIECES)
    ids = {piece: index for index, piece in enumerate(pieces[first:], first)}
    table = {}
    for piece, index in ids.items():
        parts = list(piece)
        while len(parts) > 2:
            neighbours = [left + right for left, right in itertools.pairwise(parts)]
            merges = [(ids[merged], position) for position, merged in enumerate(neighbours) if merged in ids]
            if not merges:
                break
            _, position = min(merges)  # sentencepiece numbers merged pieces in the order in which it applies them
            parts[position : position + 2] = [neighbours[position]]
        if len(parts) == 2 and all(part in ids for part in parts):
            table[index] = ids[parts[0]], ids[parts[1]]
    return table


class SubwordSampling:
    """A transform of training pairs that cuts each piece in two with the given `chance`, and likewise each half.

    A source that is in a public model's subwords stays as it is.
    """

    def __init__(self, pipeline: TextPipeline, chance: float) -> None:
        self._halves = merge_table(pipeline.subwords.pieces[: pipeline.subwords.own_count])
        self._cuts_sources = not pipeline.has_public_subwords
        self._chance = chance

    def __call__(self, source: list[int], target: list[int], rng: random.Random) -> Pair:
        if self._cuts_sources:
            source = self.cut(source, rng)
        return source, self.cut(target, rng)

    def cut(self, ids: Sequence[int], rng: random.Random) -> list[int]:
        """Return ids that spell the same text as `ids`, with some of the pieces cut."""
        sampled = []
        for index in ids:
            if index in self._halves and rng.random() < self._chance:
                sampled += self.cut(self._halves[index], rng)
            else:
                sampled.append(index)
        return sampled
