"""Finds nouns and names that translate each other in training pairs, by how often they occur together.

The measure is Dice's coefficient: twice the number of pairs that have both words, over the sum of the numbers that
have each. Few links are needed but they must be right, so every test here is strict.
"""

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from ..text.languages import is_chinese, is_mongolian
from ..text.normalising.keys import is_suffix_key
from ..text.pipeline import Language
from ..text.scripts import CYRILLIC, HAN, has_script
from ..text.terms import inflection
from ..text.terms.glossary import Span
from ..text.tokenising.segmenters import shared_jieba
from ..text.tokenising.word_list import tokens

LEAST_DICE = 0.5
LEAST_COUNT = 2  # of the pairs that have both words
LEAST_LEAD = 1.5  # a word must score more than this many times as high as any other in its sentence
LEAST_NAME_RATE = 0.8  # a word may be a name if this share of its pairs have a name on the other side
MOST_CANDIDATES = 80  # on one side; longer sentences are passed over
_SHORTEST_WORD = 3  # in letters
_TWO_WORD_BONUS = 1.2  # two words need only come near the score of the best single word
_NAME_WEIGHT = 8.0
# How jieba's parts of speech start.
_NAME_TAGS = ("nr", "ns", "nt")  # people, places and organisations
_NOUN_TAGS = ("n", "m", "j")  # nouns, numerals and abbreviations


class WordLink(NamedTuple):
    """A part of each side of a pair, which translate each other."""

    sides: tuple[Span, Span]
    weight: float  # how much is learned from it: most from names, and from words that have few examples


class _TermCandidate(NamedTuple):
    """One or two words of a sentence that might be linked."""

    span: Span  # its value is the key of the words, less any ending
    is_name: bool = False
    words: int = 1


class _SideTerms:
    """The candidates in one language's side of all the pairs.

    Attributes:
        rows: The candidates of each row.
        ids: For each row, an array with the id of each candidate. Those with equal values share an id.
        counts: For each id, the number of rows that have it.
    """

    def __init__(self, texts: Sequence[str], language: Language) -> None:
        self.rows: list[list[_TermCandidate]] = []
        self.ids: list[np.ndarray] = []
        ids_by_value: dict[str, int] = {}
        for text in texts:
            candidates = _chinese_candidates(text) if is_chinese(language.code) else _candidates(text, language)
            if len(candidates) > MOST_CANDIDATES:
                candidates = []
            ids = [ids_by_value.setdefault(candidate.span.value, len(ids_by_value)) for candidate in candidates]
            self.rows.append(candidates)
            self.ids.append(np.array(ids, np.int64))
        self.id_count = len(ids_by_value)
        self.counts = self.count_in([True] * len(texts))

    def count_in(self, chosen: Sequence[bool]) -> np.ndarray:
        """Return, for each id, the number of the chosen rows that have it."""
        rows = [np.unique(row) for row in itertools.compress(self.ids, chosen)]
        return np.bincount(np.concatenate([np.empty(0, np.int64), *rows]), minlength=self.id_count)


def find_word_links(pairs: Sequence[tuple[str, str]], languages: tuple[Language, Language]) -> list[list[WordLink]]:
    """Return the links in each normalised pair, whose sides are in the two `languages`."""
    first = _SideTerms([text for text, _ in pairs], languages[0])
    second = _SideTerms([text for _, text in pairs], languages[1])
    links = list(_dice_links(first, second))

    def add_name(row: int, name: Span, sides: tuple[Span, Span]) -> None:
        if not any(name in link.sides for link in links[row]):
            links[row].append(WordLink(sides, _NAME_WEIGHT / 2))  # it is less sure than a link by counts

    for row, name, partner in _name_links(named=second, other=first):
        add_name(row, name, (partner, name))
    for row, name, partner in _name_links(named=first, other=second):
        add_name(row, name, (name, partner))
    return links


def _dice_links(first: _SideTerms, second: _SideTerms) -> Iterator[list[WordLink]]:
    """Yield, for each row, the links between candidates that are each other's best match."""
    # A row's grid, [first candidates, second candidates], has one number for each combination of two ids.
    grids = [np.add.outer(a * second.id_count, b) for a, b in zip(first.ids, second.ids, strict=True)]
    combinations, counts = np.unique(np.concatenate([np.unique(grid) for grid in grids]), return_counts=True)
    for row, grid in enumerate(grids):
        together = counts[combinations.searchsorted(grid)]
        dice = 2 * together / np.add.outer(first.counts[first.ids[row]], second.counts[second.ids[row]])
        links = []
        for i, j in np.argwhere((dice >= LEAST_DICE) & (together >= LEAST_COUNT)):
            if _wins(dice[:, j], i, first.rows[row]) and _wins(dice[i], j, second.rows[row]):
                one, other = first.rows[row][i], second.rows[row][j]
                weight = _NAME_WEIGHT if one.is_name or other.is_name else 1.0
                links.append(WordLink((one.span, other.span), weight / float(together[i, j]) ** 0.5))
        yield links


def _wins(scores: np.ndarray, index: int, candidates: list[_TermCandidate]) -> bool:
    """Return whether a candidate has the best score, well ahead of other words, which might be part of its term."""
    span = candidates[index].span
    ranks = []
    best_elsewhere = 0
    for score, candidate in zip(scores, candidates, strict=True):
        bonus = _TWO_WORD_BONUS if candidate.words > 1 else 1
        ranks.append((score * bonus, bool(candidate.span.ending)))  # a tie goes to the reading with an ending
        if candidate.span.end <= span.start or candidate.span.start >= span.end:
            best_elsewhere = max(best_elsewhere, score)
    return index == ranks.index(max(ranks)) and scores[index] > LEAST_LEAD * best_elsewhere


def _name_links(named: _SideTerms, other: _SideTerms) -> Iterator[tuple[int, Span, Span]]:
    """Yield a row, its name and the word that translates that, for names that are too rare to link by counts.

    The row must have only one name, and on its other side only one word that seldom occurs without a name.
    """
    names = [[candidate.span for candidate in row if candidate.is_name] for row in named.rows]
    name_rates = other.count_in([len(spans) > 0 for spans in names]) / other.counts
    for row, spans in enumerate(names):
        if len(spans) != 1:
            continue
        words: dict[int, Span] = {}  # by their starts; the last reading of each has its shortest stem
        everyday_starts = set()
        for candidate, rate in zip(other.rows[row], name_rates[other.ids[row]], strict=True):
            if candidate.words == 1:
                words[candidate.span.start] = candidate.span
                if rate < LEAST_NAME_RATE:
                    everyday_starts.add(candidate.span.start)
        like_names = [span for start, span in words.items() if start not in everyday_starts]
        if len(like_names) == 1:
            yield row, spans[0], like_names[0]


def _chinese_candidates(text: str) -> list[_TermCandidate]:
    """Return the nouns and names of two or more characters."""
    found = []
    start = 0
    for word, tag in shared_jieba().tagged(text):
        if len(word) > 1 and tag.startswith(_NOUN_TAGS) and has_script(word, HAN):
            found.append(_TermCandidate(Span(start, start + len(word), word), is_name=tag.startswith(_NAME_TAGS)))
        start += len(word)
    return found


def _candidates(text: str, language: Language) -> list[_TermCandidate]:
    """Return each word, and each two words in a row, both whole and with any likely case ending taken off."""
    found = []
    previous = None
    for token in tokens(text):
        start, end, key = token
        if len(key) < _SHORTEST_WORD or not key[0].isalpha() or is_suffix_key(key):
            previous = None
            continue
        for stem, ending in [(key, ""), *_likely_cuts(key, language)]:
            if previous is not None:
                found.append(_TermCandidate(Span(previous.start, end, f"{previous.key} {stem}", ending), words=2))
            found.append(_TermCandidate(Span(start, end, stem, ending)))
        previous = token
    return found


def _likely_cuts(word: str, language: Language) -> list[tuple[str, str]]:
    """Return the likely (stem, case ending) readings of a word. An ending of one letter needs a known stem."""
    if not is_mongolian(language.code) or not has_script(word, CYRILLIC):
        return []
    cuts = []
    for stem, ending, is_plain in inflection.readings(word):
        if is_plain and (language.words.count(stem) > 0 or len(word) - len(stem) > 1):
            cuts.append((stem, ending))
    return cuts
