"""Finds the glossary word of which an unknown word is a misspelling."""

import re
from collections import defaultdict
from collections.abc import Iterable

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..normalising.suffixes import MVS, spelled, without_selectors

SHORTEST = 6  # shorter words lie one letter from too many others
TWO_EDITS_FROM = 11  # a word of this length may be two edits away, and a shorter word only one

# This merges the letters that people confuse, in both scripts, and deletes those that they leave out.
_FOLDED = str.maketrans(spelled("euöüēdgy") + "ёэйөү", spelled("aoooathi") + "ееиоу", MVS + "ьъ")


def _skeleton(word: str) -> str:
    """Return a word without the differences that people are least sure of."""
    return re.sub("ь$", "и", without_selectors(word.lower())).translate(_FOLDED)


class NearWords:
    """An index of `words`, each a (spelling, key), in which to look up a misspelled word."""

    def __init__(self, words: Iterable[tuple[str, str]]) -> None:
        self._keys = {_skeleton(spelling): key for spelling, key in words if len(spelling) >= SHORTEST - 1}
        # One edit leaves the first two letters or the last two as they were, so only those words need comparing.
        self._by_start: dict[str, list[str]] = defaultdict(list)
        self._by_end: dict[str, list[str]] = defaultdict(list)
        for skeleton in self._keys:
            self._by_start[skeleton[:2]].append(skeleton)
            self._by_end[skeleton[-2:]].append(skeleton)

    def nearest(self, word: str) -> tuple[int, str] | None:
        """Return the edit distance and the key of the nearest word, or None if it is too far or two are as near."""
        skeleton = _skeleton(word)
        if skeleton in self._keys:
            return 0, self._keys[skeleton]
        if len(word) < SHORTEST:
            return None
        candidates = self._by_start.get(skeleton[:2], []) + self._by_end.get(skeleton[-2:], [])
        most_edits = 2 if len(skeleton) >= TWO_EDITS_FROM else 1
        # A word may be among the candidates twice, so it takes three results to show a tie.
        found = process.extract(skeleton, candidates, scorer=OSA.distance, score_cutoff=most_edits, limit=3)
        if not found:
            return None
        best, least_distance, _ = found[0]
        if any(other != best and distance == least_distance for other, distance, _ in found):
            return None
        return int(least_distance), self._keys[best]
