"""Subword sampling on ids: pieces are cut back into the two that were merged to make them."""

import itertools
import random
from collections.abc import Sequence

from ..text.pipeline import TextPipeline
from ..text.tokenising.subwords import BYTE_PIECES, FIRST_TEXT_ID
from .noise import Pair


def merge_table(pieces: Sequence[str]) -> dict[int, tuple[int, int]]:
    """The last merge of each piece. sentencepiece numbers merged pieces in the order in which it applies them."""
    first = FIRST_TEXT_ID + len(BYTE_PIECES)
    ids, table = {piece: index for index, piece in enumerate(pieces[first:], first)}, {}
    for piece, index in ids.items():
        parts = list(piece)
        while len(parts) > 2:
            known = [(ids[a + b], place) for place, (a, b) in enumerate(itertools.pairwise(parts)) if a + b in ids]
            if not known:
                break
            _, place = min(known)
            parts[place : place + 2] = [parts[place] + parts[place + 1]]
        if len(parts) == 2 and all(part in ids for part in parts):
            table[index] = ids[parts[0]], ids[parts[1]]
    return table


class SubwordSampling:
    """Each piece is cut with this `chance`, and so is each of its halves. A public model's input stays as it is."""

    def __init__(self, pipeline: TextPipeline, chance: float) -> None:
        self._halves = merge_table(pipeline.subwords.pieces[: pipeline.subwords.own_count])
        self._cuts_sources = not pipeline.has_public_subwords
        self._chance = chance

    def __call__(self, source: list[int], target: list[int], rng: random.Random) -> Pair:
        return self.cut(source, rng) if self._cuts_sources else source, self.cut(target, rng)

    def cut(self, ids: Sequence[int], rng: random.Random) -> list[int]:
        found = []
        for index in ids:
            is_cut = index in self._halves and rng.random() < self._chance
            found += self.cut(self._halves[index], rng) if is_cut else [index]
        return found
