"""Finding the glossary word that an unknown word is a slip for."""

import re
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..normalising.suffixes import MVS, spelled, without_selectors

SHORTEST = 6  # shorter words lie one letter from too many others
TWO_EDITS_FROM = 11

_FOLDED = str.maketrans(spelled("euöüēdgy") + "ёэйөү", spelled("aoooathi") + "ееиоу", MVS + "ьъ")


def _skeleton(word: str) -> str:
    """A word without the differences that people are least sure of."""
    return re.sub("ь$", "и", without_selectors(word.lower())).translate(_FOLDED)


class NearWords:
    def __init__(self, words: Iterable[tuple[str, str]]) -> None:
        """`words` holds spellings with their keys."""
        self._keys = {_skeleton(spelling): key for spelling, key in words if len(spelling) >= SHORTEST - 1}
        # One edit leaves the first two letters or the last two as they were.
        self._shelves: dict[tuple[str, str], list[str]] = defaultdict(list)
        for skeleton in self._keys:
            self._shelves[skeleton[:2], ""].append(skeleton)
            self._shelves["", skeleton[-2:]].append(skeleton)

    def nearest(self, word: str) -> tuple[int, str] | None:
        """The distance and key of the one nearest word, if it is near enough."""
        skeleton = _skeleton(word)
        if skeleton in self._keys:
            return 0, self._keys[skeleton]
        if len(word) < SHORTEST:
            return None
        shelved = self._shelves.get((skeleton[:2], ""), []) + self._shelves.get(("", skeleton[-2:]), [])
        most = 2 if len(skeleton) >= TWO_EDITS_FROM else 1
        found = process.extract(skeleton, shelved, scorer=OSA.distance, score_cutoff=most, limit=3)
        best = {match for match, distance, _ in found if distance == found[0][1]}
        return (int(found[0][1]), self._keys[best.pop()]) if len(best) == 1 else None
