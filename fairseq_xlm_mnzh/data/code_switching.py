"""Swapping words for their translations in a dictionary, which ties languages that share no subwords."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from ..text.languages import is_mongolian
from ..text.normalising.keys import text_key
from ..text.normalising.normalize import normalize
from ..text.normalising.suffixes import NNBSP
from ..text.pipeline import TextPipeline
from ..text.scripts import CYRILLIC, has_script
from ..text.terms import inflection
from ..text.tokenising.subwords import FIRST_TEXT_ID, join_pieces
from .words import Word, WordCutter

_MOST_WORDS = 6  # of a term
_SHORTEST_LEMMA = 3
_UNSEEN_COUNT = 0.01


class TermFinder:
    """Finds one language's terms among words, through case, look-alike letters and Mongolian endings."""

    def __init__(self, terms: Iterable[str], language: str, pieces: Sequence[str]) -> None:
        self._language = language
        self._pieces = pieces
        self._terms = {self.key(term) for term in terms}
        self._prefixes = {term[:length] for term in self._terms for length in range(1, len(term))}
        self._readings: dict[Word, list[str]] = {}

    def key(self, text: str) -> str:
        return text_key(normalize(text, self._language), self._language)

    def find(self, words: Sequence[Word], start: int) -> tuple[str, int]:
        """The key of the longest term that starts at a word, and where it stops. With none, the key is empty."""
        found, before = ("", start + 1), ""
        for stop in range(start + 1, min(len(words), start + _MOST_WORDS) + 1):
            keys = [(before + reading).lstrip(" ") for reading in self._read(words[stop - 1])]
            found = next(((key, stop) for key in keys if key in self._terms), found)
            if not keys or (before := keys[0]) not in self._prefixes:
                break
        return found

    def _read(self, word: Word) -> list[str]:
        """A word as it stands, and then its dictionary forms."""
        if word not in self._readings:
            text = join_pieces(self._pieces[index] for index in word)
            space, key = " " * text.startswith(" "), self.key(text)
            forms = [key] if key and word[0] >= FIRST_TEXT_ID else []
            if forms and is_mongolian(self._language):
                cuts = inflection.readings(key) if has_script(key, CYRILLIC) else []
                lemmas = [key.partition(NNBSP)[0], *(form for cut in cuts for form in inflection.lemmas(key, cut.stem))]
                forms += [lemma for lemma in lemmas if len(lemma) >= _SHORTEST_LEMMA]
            self._readings[word] = [space + form for form in forms]
        return self._readings[word]

    def count(self, words: Sequence[Word]) -> Counter[str]:
        counts: Counter[str] = Counter()
        start = 0
        while start < len(words):
            key, stop = self.find(words, start)
            counts[key] += words[start][0] >= FIRST_TEXT_ID
            start = stop
        return counts


class CodeSwitcher:
    """For one language. Of a term's translations, those that are common in their own text are chosen most."""

    def __init__(
        self, finder: TermFinder, translations: dict[str, tuple[list[Word], list[float]]], chance: float
    ) -> None:
        self.finder = finder
        self._translations = translations
        self._chance = chance

    def __call__(self, words: Sequence[Word], rng: random.Random) -> list[Word]:
        switched, start = [], 0
        while start < len(words):
            key, stop = self.finder.find(words, start)
            if key and rng.random() < self._chance:
                switched += rng.choices(*self._translations[key])
            else:
                switched += words[start:stop]
            start = stop
        return switched


def code_switchers(
    entries: dict[tuple[str, str], list[tuple[str, str]]],
    samples: dict[str, list[int]],
    pipeline: TextPipeline,
    chance: float,
) -> dict[str, tuple[CodeSwitcher, float]]:
    """Each language's switcher, with the share of the words of its sample at which it finds a term.

    `entries` holds each direction's terms and translations.
    """
    pieces, finders, counts, shares = pipeline.subwords.pieces, {}, {}, {}
    for language in dict.fromkeys(source for source, _ in entries):
        terms = (term for (source, _), rows in entries.items() if source == language for term, _ in rows)
        finders[language] = TermFinder(terms, language, pieces)
        counts[language] = finders[language].count(WordCutter(pieces)(samples[language]))
        shares[language] = 1 - counts[language][""] / max(1, counts[language].total())
    choices: dict[str, dict[str, tuple[list[Word], list[float]]]] = defaultdict(dict)
    for (source, target), rows in entries.items():
        for term, translation in rows:
            words, weights = choices[source].setdefault(finders[source].key(term), ([], []))
            words.append(tuple(pipeline.encode(translation, target, as_source=True)))
            weights.append(counts[target][finders[target].key(translation)] + _UNSEEN_COUNT)
    return {code: (CodeSwitcher(finder, choices[code], chance), shares[code]) for code, finder in finders.items()}
