"""Chinese has no spaces, so whether some characters are a glossary's term depends on the words around them."""

import functools
import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from ..scripts import HAN, has_script
from ..tokenising.segmenters import Jieba

SHORTEST_NEAR, LONGEST_NEAR = 4, 16
_SURE_LENGTH = 3  # so many characters do not meet by chance
# A change to one of these makes another name or a phrase, and is no slip.
_MEANINGFUL = re.compile("[的了和与及或在是到从去向往对把被给不东西南北中上下前后一二三四五六七八九十]")


class ChineseTerms:
    def __init__(self, terms: Iterable[str]) -> None:
        self._shelves: dict[str, dict[tuple[str, int], list[str]]] = defaultdict(lambda: defaultdict(list))
        self._short = []
        for term in terms:
            if len(term) >= SHORTEST_NEAR:
                self._shelves[term[0]][term[-1], len(term)].append(term)
            elif len(term) == 2:
                self._short.append(term)
        self._edges = functools.lru_cache(maxsize=1)(self._find_edges)

    def is_word(self, text: str, start: int, end: int) -> bool:
        """Whether a match is a word or starts one, as in 日本人, and is not the halves of two, as in 其中国家."""
        if end - start >= _SURE_LENGTH or not has_script(text[start:end], HAN):
            return True
        edges = self._edges(text)
        return start in edges and (end in edges or (end - start == 2 and start + 1 not in edges))

    def near(self, text: str, start: int) -> Iterator[str]:
        """Long terms that start here, with one inner character changed for one that forms no word with the next."""
        shelves = self._shelves.get(text[start], {})
        for end in range(start + SHORTEST_NEAR, min(len(text), start + LONGEST_NEAR) + 1) if shelves else ():
            for term in shelves.get((text[end - 1], end - start), ()):
                first, *others = [i for i in range(start, end) if text[i] != term[i - start]] or [start]
                is_slip = not others and has_script(text[first], HAN) and not _MEANINGFUL.match(text, first)
                if is_slip and {first, first + 1} <= self._edges(text):
                    yield term

    @functools.cached_property
    def _jieba(self) -> Jieba:
        return Jieba([(term, None) for term in self._short])

    def _find_edges(self, text: str) -> frozenset[int]:
        return frozenset(itertools.accumulate(map(len, self._jieba.cut(text)), initial=0))
