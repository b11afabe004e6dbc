"""Finding a glossary's terms in a sentence, through endings, look-alike letters and slips of spelling."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..languages import is_chinese, is_mongolian
from ..normalising.keys import is_suffix_key, unit_key
from ..normalising.normalize import normalize
from ..normalising.suffixes import NNBSP
from ..pipeline import Language
from ..scripts import CYRILLIC, TRADITIONAL, has_script
from ..tokenising.word_list import Token, tokens
from . import inflection
from .chinese_terms import ChineseTerms
from .near_words import NearWords

SHORT_STEM = 4  # up to this length, a stem with an ending is often another word altogether
SHORT_NAME, EVERYDAY_COUNT = 3, 3  # in lower case, so short a name is taken for a word that training saw so often
_JOINERS = frozenset("-‐–·・•‧")  # Нью-Йорк and нью йорк are one name
_BEFORE_LANGUAGE = re.compile(" (?:хэл(?:н|ээр|тэй|\\b)|бичи?г)")
_PLAIN_WORDS = re.compile("[А-яЁёӨөҮү]+(?: [А-яЁёӨөҮү]+)*")  # normalising leaves these as they are

Keys = tuple[str, ...]


class Span(NamedTuple):
    """A part of a sentence that reaches the translation as `value`."""

    start: int
    end: int
    value: str
    ending: str = ""  # the case ending that the part includes, as it is spelled after a slot
    kind: str = "exact"  # or "inflected", "near" or "literal"


class _Entry(NamedTuple):
    term: str
    translation: str


def _term_tokens(normalized: str) -> list[Token]:
    return [token for token in tokens(normalized) if token.key not in _JOINERS]


class Glossary:
    """One direction of a glossary. Of entries with the same term in the same case, the first holds."""

    def __init__(self, entries: Iterable[tuple[str, str]], language: Language) -> None:
        self._language = language
        self._terms: dict[Keys, dict[bool, _Entry]] = {}  # the second key says whether the term has a capital
        self._prefixes: set[Keys] = set()
        self._spellings: dict[str, str] = {}  # of each word of each term, by key
        self.overruled = 0
        for term, translation in entries:
            self._add(term, translation)
        self._size = sum(map(len, self._terms.values()))  # every test of `if glossary` asks for it
        self._readings = functools.lru_cache(maxsize=1 << 16)(self._find_readings)
        self._chinese = ChineseTerms(entry.term for entry in self._entries()) if is_chinese(language.code) else None

    def __len__(self) -> int:
        return self._size

    def _entries(self) -> Iterator[_Entry]:
        return (entry for entries in self._terms.values() for entry in entries.values())

    def _add(self, term: str, translation: str) -> None:
        if _PLAIN_WORDS.fullmatch(term):  # most terms are, and a large glossary should not delay the first sentence
            spellings = term.split(" ")
            keys = tuple(map(str.lower, spellings))
        else:
            term = normalize(term, self._language.code)
            parts = _term_tokens(term)
            spellings, keys = [term[part.start : part.end] for part in parts], tuple(part.key for part in parts)
        if not keys:
            return
        holding = self._terms.setdefault(keys, {}).setdefault(term[0].isupper(), _Entry(term, translation))
        self.overruled += holding.translation != translation
        for length, key in enumerate(keys):
            self._prefixes.add(keys[:length])
            self._spellings.setdefault(key, spellings[length])

    def find(self, normalized: str) -> list[Span]:
        """The terms in a sentence: the leftmost first, and of those the longest."""
        parts = _term_tokens(normalized)
        spans: list[Span] = []
        for index, part in enumerate(parts):
            if spans and part.start < spans[-1].end:
                continue
            found = list(self._matches(normalized, parts, index, (), "exact"))
            for term in self._chinese.near(normalized, part.start) if self._chinese else ():
                entry, *_ = self._terms[tuple(token.key for token in _term_tokens(term))].values()
                found.append(Span(part.start, part.start + len(term), entry.translation, kind="near"))
            if found:
                spans.append(max(found, key=lambda span: span.end))
        return spans

    def _matches(self, text: str, parts: list[Token], first: int, keys: Keys, kind: str) -> Iterator[Span]:
        """The terms that start with `keys` at parts[first]."""
        start, part = parts[first].start, parts[first + len(keys)]
        for key, ending, its_kind in self._readings(text[part.start : part.end], part.key):
            longer, worst = (*keys, key), its_kind if kind == "exact" else kind
            if longer in self._terms and (entry := self._entry_meant(longer, text, start, part.end, bool(ending))):
                hyphenated, end = ("", part.end) if ending else inflection.hyphenated_ending(text, part.end)
                yield Span(start, end, entry.translation, ending or hyphenated, worst)
            if not ending and longer in self._prefixes and first + len(longer) < len(parts):
                yield from self._matches(text, parts, first, longer, worst)

    def _entry_meant(self, keys: Keys, text: str, start: int, end: int, is_inflected: bool) -> _Entry | None:
        """Япон is the country and япон the language. Ном is a town, and ном a book."""
        entries, is_lower_case = self._terms[keys], text[start].islower()
        if self._chinese is not None and not self._chinese.is_word(text, start, end):
            return None
        if len(entries) > 1:
            is_deliberate = is_lower_case and not is_inflected and (not text.islower() or len(text) == end - start)
            return entries[not (is_deliberate or _BEFORE_LANGUAGE.match(text, end))]
        ((has_capital, entry),) = entries.items()
        if is_lower_case and len(entry.term) <= SHORT_NAME:
            is_loose_ending = start > 0 and inflection.read_ending(keys[0]) is not None
            if is_loose_ending or (has_capital and self._language.words.count(keys[0]) >= EVERYDAY_COUNT):
                return None
        return entry

    def _find_readings(self, word: str, key: str) -> list[tuple[str, str, str]]:
        """The glossary's words that a word may be, best first: their keys, endings and kinds of match."""
        found = [(key, "", "exact")] if key in self._spellings else []
        if len(word) < 3 or not word[0].isalpha() or is_suffix_key(key):
            return found
        count, cuts = self._language.words.count, self._cuts(word, key)
        commonest = max((count(lemma) for _, _, lemmas in cuts for lemma in lemmas), default=0)
        for stem, ending, lemmas in cuts:
            for lemma in filter(self._spellings.__contains__, lemmas):
                is_another_word = len(stem) <= SHORT_STEM and max(count(key) / 3, commonest) > count(lemma)
                if not is_another_word or (word[0].isupper() and stem == lemma and not count(key)):
                    found.append((lemma, ending, "inflected"))
        if found or count(key) or commonest:
            return found
        near = [(self._near.nearest(stem), ending) for stem, ending, _ in [(word, "", []), *cuts]]
        ranked = sorted((match[0], -len(ending), match[1], ending) for match, ending in near if match)
        return [(lemma, ending, "near") for _, _, lemma, ending in ranked[:1]]

    def _cuts(self, word: str, key: str) -> list[tuple[str, str, list[str]]]:
        """Each way to take an ending off: the stem, the ending, and the keys that its dictionary form may have."""
        if is_mongolian(self._language.code) and has_script(word, CYRILLIC):
            return [(cut.stem, cut.ending, inflection.lemmas(key, cut.stem)) for cut in inflection.readings(key)]
        if has_script(word, TRADITIONAL):
            return [(stem, NNBSP + suffix, [unit_key(stem)]) for stem, suffix in inflection.glued_suffixes(word)]
        return []

    @functools.cached_property
    def _near(self) -> NearWords:
        return NearWords((spelling, key) for key, spelling in self._spellings.items())
