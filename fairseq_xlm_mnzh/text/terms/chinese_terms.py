"""Applies the rules for finding glossary terms that are particular to Chinese.

Chinese has no spaces, so whether some characters are a term depends on the words around them, which jieba finds.
"""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..scripts import HAN, has_script
from ..tokenising.segmenters import Jieba

SHORTEST_NEAR, LONGEST_NEAR = 4, 16  # the lengths of the terms that are found in spite of a slip
_SURE_LENGTH = 3  # so many characters do not meet by chance
# A change to one of these makes another name or a phrase, and is no slip.
_MEANINGFUL = re.compile("[的了和与及或在是到从去向往对把被给不东西南北中上下前后一二三四五六七八九十]")


class ChineseTerms:
    """The normalised Chinese terms of a glossary, indexed for checking matches and for finding misspelled ones."""

    def __init__(self, terms: Iterable[str]) -> None:
        # Long terms, by their first character, and then by their last character and their length.
        self._long_terms: dict[str, dict[tuple[str, int], list[str]]] = defaultdict(lambda: defaultdict(list))
        self._two_character_terms = []
        for term in terms:
            if len(term) >= SHORTEST_NEAR:
                self._long_terms[term[0]][term[-1], len(term)].append(term)
            elif len(term) == 2:
                self._two_character_terms.append(term)
        self._boundaries = functools.lru_cache(maxsize=1)(self._find_boundaries)

    def is_word(self, text: str, start: int, end: int) -> bool:
        """Return whether text[start:end] is a word or starts one, as 日本 does in 日本人.

        It is not if it is the halves of two words, as 中国 is in 其中国家.
        """
        if end - start >= _SURE_LENGTH or not has_script(text[start:end], HAN):
            return True
        boundaries = self._boundaries(text)
        if start not in boundaries:
            return False
        starts_longer_word = end - start == 2 and start + 1 not in boundaries
        return end in boundaries or starts_longer_word

    def near(self, text: str, start: int) -> Iterator[str]:
        """Yield the long terms that the text has at `start` with a slip in one inner character."""
        by_last_and_length = self._long_terms.get(text[start])
        if not by_last_and_length:
            return
        for end in range(start + SHORTEST_NEAR, min(len(text), start + LONGEST_NEAR) + 1):
            for term in by_last_and_length.get((text[end - 1], end - start), ()):
                changed = [position for position in range(start, end) if text[position] != term[position - start]]
                # A term with no change at all is judged by its first character.
                if len(changed) <= 1 and self._is_slip(text, changed[0] if changed else start):
                    yield term

    def _is_slip(self, text: str, position: int) -> bool:
        """Return whether a character may be a slip: it changes no meaning, and forms no word with a neighbour."""
        if not has_script(text[position], HAN) or _MEANINGFUL.match(text, position):
            return False
        return {position, position + 1} <= self._boundaries(text)

    @functools.cached_property
    def _jieba(self) -> Jieba:
        return Jieba([(term, None) for term in self._two_character_terms])

    def _find_boundaries(self, text: str) -> frozenset[int]:
        """Return the positions at which the words of a text start or end."""
        return frozenset(itertools.accumulate(map(len, self._jieba.cut(text)), initial=0))
