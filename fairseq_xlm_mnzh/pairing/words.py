"""Compares sentences with no download: by their numbers and Latin words, a dictionary, and a model's translations."""

import re
import zlib
from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from scipy import sparse

from ..inference.translator import Translator
from ..progress import shown
from ..text.languages import is_chinese
from ..text.scripts import CYRILLIC_LETTERS, HAN_LETTERS
from ..text.terms.inflection import readings
from .scorers import Sides, in_cyrillic, in_simplified

WIDTH = 2048  # features are hashed to so many numbers, which blurs a cosine by about 0.02
_HASHES = 1 << 22  # for counting features
_STEM = 4  # letters that stand for a Mongolian word, whatever its endings
_LONGEST_TERM = 4  # words
_LITERAL_WEIGHT = 2.0
_BLOCK_SENTENCES = 4096

_LITERAL = re.compile(r"[0-9]+|[a-z]{2,}|[?!%]")
_THOUSANDS = re.compile(r"(?<=[0-9])[, .](?=[0-9]{3}(?![0-9]))")
_NARROW = str.maketrans("？！％", "?!%")
_HAN_RUN, _WORD = re.compile(f"[{HAN_LETTERS}]+"), re.compile(f"[{CYRILLIC_LETTERS}]+")


def _literals(text: str) -> set[str]:
    return set(_LITERAL.findall(_THOUSANDS.sub("", text.lower().translate(_NARROW))))


def _chinese_features(text: str) -> set[str]:
    runs = _HAN_RUN.findall(text)
    return {run[start : start + size] for run in runs for size in (1, 2) for start in range(len(run) + 1 - size)}


def _stems(text: str) -> set[str]:
    return {word[:_STEM] for word in _WORD.findall(text.lower())}


class BilingualLexicon:
    """Finds every Chinese translation of a Mongolian sentence's words. Unlike a glossary, it need not choose."""

    def __init__(self, entries: Sequence[tuple[str, str]]) -> None:
        self._features: dict[tuple[str, ...], set[str]] = defaultdict(set)
        terms, translations = in_cyrillic([term for term, _ in entries]), in_simplified([own for _, own in entries])
        for term, translation in zip(terms, translations, strict=True):
            self._features[tuple(_WORD.findall(term.lower()))] |= _chinese_features(translation)
        # A verb is listed with -х, where a sentence has any other ending.
        self._verbs: dict[str, set[str]] = defaultdict(set)
        for words, features in self._features.items():
            if len(words) == 1 and words[0].endswith("х"):
                self._verbs[words[0][:-2]] |= features

    def __call__(self, text: str) -> set[str]:
        words, found = _WORD.findall(text.lower()), set[str]()
        for index, word in enumerate(words):
            forms = [word, *(stem for stem, _, _ in readings(word))]
            starts = range(max(0, index + 1 - _LONGEST_TERM), index + 1)
            terms = [(*words[start:index], form) for start in starts for form in forms]
            known = [self._features[term] for term in terms if term in self._features]
            stems = (word[:end] for end in range(len(word), 2, -1))
            found.update(*known or [next((self._verbs[stem] for stem in stems if stem in self._verbs), set())])
        return found


class WordEmbedder:
    """Gives a sentence the words that it has or would have in either language, and rare ones weigh most."""

    steadiness = 0.2

    def __init__(self, translator: Translator | None = None, dictionary: BilingualLexicon | None = None) -> None:
        self._translator, self._dictionary = translator, dictionary

    def __call__(self, sides: Sides) -> tuple[np.ndarray, np.ndarray]:
        mongolian, chinese = sides
        into_chinese, into_mongolian = self._translations(mongolian, True), self._translations(chinese, False)

        def mongolian_features(index: int, text: str) -> set[str]:
            found = _stems(text) if into_mongolian else set()
            found |= _chinese_features(into_chinese[index]) if into_chinese else set()
            return found | self._dictionary(text) if self._dictionary else found

        def chinese_features(index: int, text: str) -> set[str]:
            found = _stems(into_mongolian[index]) if into_mongolian else set()
            return found | _chinese_features(text) if into_chinese or self._dictionary else found

        tables = [
            _hashed(
                (features(index, text), _literals(text)) for index, text in enumerate(shown(texts, "reading words"))
            )
            for features, texts in ((mongolian_features, mongolian), (chinese_features, chinese))
        ]
        counts = [np.bincount(table.indices, minlength=_HASHES) for table in tables]
        # What only one language has can match nothing.
        weights = np.log((len(mongolian) + len(chinese)) / np.maximum(1, sum(counts))) * (np.minimum(*counts) > 0)
        first, second = (_dense(table, weights) for table in tables)
        return first, second

    def _translations(self, texts: Sequence[str], into_chinese: bool) -> list[str]:
        """Return the model's translations, or none if it lacks that direction."""
        directions = self._translator.directions if self._translator else []
        direction = next((own for own in directions if is_chinese(own[1]) == into_chinese != is_chinese(own[0])), None)
        if self._translator is None or direction is None:
            return []
        found = self._translator.translate_lines(texts, *direction, beam=1, memory=False, confidence=False)
        translations = [translation.text for translation in shown(found, "translating", len(texts), "sentences")]
        return (in_simplified if into_chinese else in_cyrillic)(translations)


def _hashed(sentences: Iterable[tuple[set[str], set[str]]]) -> sparse.csr_array:
    """Return the table [sentences, hashes] of each sentence's words and literals."""
    columns, values, ends = array("i"), array("f"), [0]
    for words, literals in sentences:
        columns.extend(zlib.crc32(feature.encode()) % _HASHES for feature in (*sorted(words), *sorted(literals)))
        values.extend([1.0] * len(words) + [_LITERAL_WEIGHT] * len(literals))
        ends.append(len(columns))
    return sparse.csr_array((np.array(values), np.array(columns), ends), shape=(len(ends) - 1, _HASHES))


def _dense(table: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """Fold the weighted hashes into `WIDTH` numbers. Their signs vary, so that those which collide cancel out."""
    vectors = np.zeros((table.shape[0], WIDTH), np.float16)
    for start in range(0, len(vectors), _BLOCK_SENTENCES):
        block = table[start : start + _BLOCK_SENTENCES]
        values = block.data * weights[block.indices] * (1 - 2 * (block.indices // WIDTH % 2))
        folded = sparse.csr_array((values, block.indices % WIDTH, block.indptr), (block.shape[0], WIDTH)).toarray()
        vectors[start : start + len(folded)] = folded / (np.linalg.norm(folded, axis=1, keepdims=True) + 1e-6)
    return vectors
