"""Finding, in training pairs, nouns and names that translate each other, by how often they occur together."""

import functools
import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..text.languages import is_chinese, is_mongolian
from ..text.normalising.keys import is_suffix_key
from ..text.pipeline import Language
from ..text.scripts import CYRILLIC, HAN, has_script
from ..text.terms import inflection
from ..text.terms.glossary import Span
from ..text.tokenising.segmenters import Jieba
from ..text.tokenising.word_list import tokens

LEAST_DICE, LEAST_COUNT, LEAST_LEAD = 0.5, 2, 1.5
LEAST_NAME_RATE = 0.8
MOST_CANDIDATES = 80  # on one side; longer sentences are passed over
_NAME_WEIGHT = 8.0
_NAME_TAGS, _NOUN_TAGS = ("nr", "ns", "nt"), ("n", "m", "j")


class Link(NamedTuple):
    sides: tuple[Span, Span]
    weight: float  # how much is learned from it: most from names, and from words that have few examples


class _Candidate(NamedTuple):
    span: Span  # its value is the key of the words, less any ending
    is_name: bool = False
    words: int = 1


class _Side:
    """The candidates of each row, with an id for each distinct value and the number of rows that hold it."""

    def __init__(self, texts: Sequence[str], language: Language) -> None:
        find = _chinese_candidates if is_chinese(language.code) else functools.partial(_candidates, language=language)
        self.rows = [found if len(found) <= MOST_CANDIDATES else [] for found in map(find, texts)]
        ids: dict[str, int] = {}
        self.ids = [np.array([ids.setdefault(c.span.value, len(ids)) for c in row], np.int64) for row in self.rows]
        self.counts = self.count_in([True] * len(texts), len(ids))

    def count_in(self, chosen: Sequence[bool], size: int) -> np.ndarray:
        rows = [np.unique(row) for row in itertools.compress(self.ids, chosen)]
        return np.bincount(np.concatenate([np.empty(0, np.int64), *rows]), minlength=size)


def find_word_links(pairs: Sequence[tuple[str, str]], languages: tuple[Language, Language]) -> list[list[Link]]:
    """For each normalised pair, the words that are each other's best match by Dice's coefficient, and its name."""
    first, second = (_Side([pair[side] for pair in pairs], languages[side]) for side in (0, 1))
    grids = [np.add.outer(a * len(second.counts), b) for a, b in zip(first.ids, second.ids, strict=True)]
    keys, counts = np.unique(np.concatenate([np.unique(grid) for grid in grids]), return_counts=True)
    links: list[list[Link]] = []
    for row, grid in enumerate(grids):
        shared = counts[keys.searchsorted(grid)]
        dice = 2 * shared / np.add.outer(first.counts[first.ids[row]], second.counts[second.ids[row]])
        links.append([])
        for i, j in np.argwhere((dice >= LEAST_DICE) & (shared >= LEAST_COUNT)):
            a, b = first.rows[row][i], second.rows[row][j]
            if _wins(dice[:, j], i, first.rows[row]) and _wins(dice[i], j, second.rows[row]):
                weight = (_NAME_WEIGHT if a.is_name or b.is_name else 1.0) / float(shared[i, j]) ** 0.5
                links[-1].append(Link((a.span, b.span), weight))
    for named, other, order in ((second, first, -1), (first, second, 1)):
        for row, name, partner in _name_links(named, other):
            if not any(name in link.sides for link in links[row]):
                links[row].append(Link((name, partner) if order == 1 else (partner, name), _NAME_WEIGHT / 2))
    return links


def _name_links(named: _Side, other: _Side) -> list[tuple[int, Span, Span]]:
    """Most names are too rare to count. But a row's one name goes with its one word that only occurs beside names."""
    names = [[candidate.span for candidate in row if candidate.is_name] for row in named.rows]
    rates = other.count_in(list(map(bool, names)), len(other.counts)) / other.counts
    links = []
    for row, (spans, candidates, ids) in enumerate(zip(names, other.rows, other.ids, strict=True)):
        words = [
            (candidate.span, rates[i]) for candidate, i in zip(candidates, ids, strict=True) if candidate.words == 1
        ]
        everyday = {span.start for span, rate in words if rate < LEAST_NAME_RATE}
        like_names = {span.start: span for span, _ in words if span.start not in everyday}  # the shortest stem
        if len(spans) == len(like_names) == 1:
            links.append((row, spans[0], *like_names.values()))
    return links  # type: ignore[return-value]


@functools.cache
def _jieba() -> Jieba:
    return Jieba()


def _chinese_candidates(text: str) -> list[_Candidate]:
    found, start = [], 0
    for word, tag in _jieba().tagged(text):
        if len(word) > 1 and tag.startswith(_NOUN_TAGS) and has_script(word, HAN):
            found.append(_Candidate(Span(start, start + len(word), word), tag.startswith(_NAME_TAGS)))
        start += len(word)
    return found


def _candidates(text: str, language: Language) -> list[_Candidate]:
    """Each word, and each two words, with and without a case ending."""
    found, previous = [], None
    for token in tokens(text):
        start, end, key = token
        if len(key) < 3 or not key[0].isalpha() or is_suffix_key(key):
            previous = None
            continue
        cuts = inflection.readings(key) if is_mongolian(language.code) and has_script(key, CYRILLIC) else []
        likely = [
            cut for cut in cuts if cut.is_plain and (language.words.count(cut.stem) or len(key) - len(cut.stem) > 1)
        ]
        for stem, ending in [(key, ""), *((cut.stem, cut.ending) for cut in likely)]:
            if previous is not None:
                found.append(_Candidate(Span(previous.start, end, f"{previous.key} {stem}", ending), words=2))
            found.append(_Candidate(Span(start, end, stem, ending)))
        previous = token
    return found


def _wins(scores: np.ndarray, index: int, candidates: list[_Candidate]) -> bool:
    """Whether a candidate is the best, and well ahead of other words, which might be part of the same term."""
    span = candidates[index].span
    # Two words need only come near the best one, and a word with an ending equal the word without.
    ranks = [
        (score * (1.2 if c.words > 1 else 1), bool(c.span.ending)) for score, c in zip(scores, candidates, strict=True)
    ]
    apart = [s for s, c in zip(scores, candidates, strict=True) if c.span.end <= span.start or c.span.start >= span.end]
    return index == ranks.index(max(ranks)) and scores[index] > LEAST_LEAD * max(apart, default=0)
