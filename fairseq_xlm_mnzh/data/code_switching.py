"""Code-switching: swapping words for their dictionary translations, to tie languages that share no subwords."""

import random
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ..text.languages import is_mongolian
from ..text.normalising.keys import text_key
from ..text.normalising.normalize import normalize
from ..text.normalising.suffixes import NNBSP
from ..text.pipeline import TextPipeline
from ..text.scripts import CYRILLIC, has_script
from ..text.terms import inflection
from ..text.tokenising.subwords import FIRST_TEXT_ID, join_pieces
from .words import WordGrouper, WordIds, joined

_MOST_WORDS = 6  # of a term
_SHORTEST_LEMMA = 3  # in letters
_UNSEEN_COUNT = 0.01  # added to each translation's count, so that one which the text lacks can still be chosen

# The translations of one term, and the weight with which each is chosen.
Translations = tuple[list[WordIds], list[float]]


class TermFinder:
    """Finds a dictionary's `terms` in text of one `language`, despite case, look-alike letters and Mongolian endings.

    `pieces` is the vocabulary, by which the subword ids of a word are read as text.
    """

    def __init__(self, terms: Iterable[str], language: str, pieces: Sequence[str]) -> None:
        self._language = language
        self._pieces = pieces
        self._terms = {self.key(term) for term in terms}
        self._prefixes = {term[:length] for term in self._terms for length in range(1, len(term))}
        self._forms_by_word: dict[WordIds, list[str]] = {}

    def key(self, text: str) -> str:
        """Return the form in which texts are compared, which all spellings of a term share."""
        return text_key(normalize(text, self._language), self._language)

    def find(self, words: Sequence[WordIds], start: int) -> tuple[str, int]:
        """Return the key of the longest term that begins at `words[start]`, and the index of the word after it.

        If no term begins there, the key is empty and the index is `start + 1`. Only a term's last word may be
        inflected.
        """
        longest = ("", start + 1)
        prefix = ""
        for stop in range(start + 1, min(len(words), start + _MOST_WORDS) + 1):
            keys = [(prefix + form).lstrip(" ") for form in self._forms(words[stop - 1])]
            for key in keys:
                if key in self._terms:
                    longest = (key, stop)
                    break
            if not keys or keys[0] not in self._prefixes:
                break
            prefix = keys[0]
        return longest

    def _forms(self, word: WordIds) -> list[str]:
        """Return the key of a word as it stands and then those of its lemmas, each with the word's leading space."""
        if word not in self._forms_by_word:
            text = join_pieces(self._pieces[index] for index in word)
            key = self.key(text)
            forms = []
            if key and word[0] >= FIRST_TEXT_ID:
                forms = [key, *self._lemmas(key)]
            space = " " if text.startswith(" ") else ""
            self._forms_by_word[word] = [space + form for form in forms]
        return self._forms_by_word[word]

    def _lemmas(self, key: str) -> list[str]:
        if not is_mongolian(self._language):
            return []
        lemmas = [key.partition(NNBSP)[0]]  # in traditional script, the suffixes follow this connector
        if has_script(key, CYRILLIC):
            for reading in inflection.readings(key):
                lemmas.extend(inflection.lemmas(key, reading.stem))
        return [lemma for lemma in lemmas if len(lemma) >= _SHORTEST_LEMMA]

    def count(self, words: Sequence[WordIds]) -> Counter[str]:
        """Count each term in `words` by its key. Other words count under the empty key, and symbols not at all."""
        counts: Counter[str] = Counter()
        start = 0
        while start < len(words):
            key, stop = self.find(words, start)
            if words[start][0] >= FIRST_TEXT_ID:
                counts[key] += 1
            start = stop
        return counts


class CodeSwitcher:
    """Replaces the terms in a sentence of one language by their translations, each with the given `chance`.

    `finder` finds the terms, and `translations` holds the choices for each term's key.
    """

    def __init__(
        self, grouper: WordGrouper, finder: TermFinder, translations: dict[str, Translations], chance: float
    ) -> None:
        self._grouper, self._finder = grouper, finder
        self._translations = translations
        self._chance = chance

    def __call__(self, words: Sequence[WordIds], rng: random.Random) -> list[WordIds]:
        switched, start = [], 0
        while start < len(words):
            key, stop = self._finder.find(words, start)
            if key and rng.random() < self._chance:
                choices, weights = self._translations[key]
                switched += rng.choices(choices, weights)
            else:
                switched += words[start:stop]
            start = stop
        return switched

    def switch_ids(self, ids: np.ndarray, rng: random.Random) -> np.ndarray:
        """Switch a sentence that is given as subword ids, and not yet grouped into words."""
        return np.array(joined(self(self._grouper(ids.tolist()), rng)))


def code_switchers(
    entries: dict[tuple[str, str], list[tuple[str, str]]],
    samples: dict[str, list[int]],
    pipeline: TextPipeline,
    chance: float,
) -> dict[str, tuple[CodeSwitcher, float]]:
    """Return each language's switcher, with the share of that language's words that the dictionary knows.

    `entries` maps each direction to its terms and their translations. `samples` holds some text of each language, as
    subword ids: a translation is chosen the more often, the commoner it is there. `chance` is that of swapping a term.
    """
    pieces = pipeline.subwords.pieces
    terms: dict[str, list[str]] = defaultdict(list)
    for (source, _), rows in entries.items():
        terms[source].extend(term for term, _ in rows)
    finders = {language: TermFinder(its_terms, language, pieces) for language, its_terms in terms.items()}
    grouper = WordGrouper(pieces)
    counts = {language: finder.count(grouper(samples[language])) for language, finder in finders.items()}

    translations: dict[str, dict[str, Translations]] = defaultdict(dict)
    for (source, target), rows in entries.items():
        for term, translation in rows:
            choices, weights = translations[source].setdefault(finders[source].key(term), ([], []))
            choices.append(tuple(pipeline.encode(translation, target, as_source=True)))
            weights.append(counts[target][finders[target].key(translation)] + _UNSEEN_COUNT)

    switchers = {}
    for language, finder in finders.items():
        unknown_share = counts[language][""] / max(1, counts[language].total())
        switchers[language] = CodeSwitcher(grouper, finder, translations[language], chance), 1 - unknown_share
    return switchers
