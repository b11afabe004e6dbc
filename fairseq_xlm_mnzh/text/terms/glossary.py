"""Finds a glossary's terms in a sentence, in spite of endings, look-alike letters and slips of spelling."""

import functools
import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..languages import is_chinese, is_mongolian
from ..normalising.keys import is_suffix_key, unit_key
from ..normalising.suffixes import NNBSP, is_suffix, spelled
from ..pipeline import Language
from ..scripts import CYRILLIC, TRADITIONAL, has_script
from ..tokenising.word_list import Token, tokens
from . import inflection
from .chinese_terms import ChineseTerms
from .near_words import NearWords

SHORT_STEM = 4  # up to this length, a stem with an ending is often another word altogether
SHORT_NAME = 3  # in lower case, a name of up to this length may be an everyday word
EVERYDAY_COUNT = 3  # it is taken for one if the training text had it this often
_SHORTEST_INFLECTED = 3  # a shorter word is matched only exactly
_WHOLE_WORD_ODDS = 3  # a word must be this many times commoner than a short term to be read whole, not as its form
_JOINERS = frozenset("-‐–·・•‧")  # Нью-Йорк and нью йорк are one name
_BEFORE_LANGUAGE = re.compile(" (?:хэл(?:н|ээр|тэй|\\b)|бичи?г)")  # the next word is "language" or "script"
# Traditional script has no capitals to tell a name or an abbreviation from one of these pronouns and particles.
_GRAMMAR_WORDS = "ni mini čini mani tani bi či ta bide ene tere ba buyu bol ču la uu üü be mön ügei bui nige"
_PLAIN_WORDS = re.compile("[А-яЁёӨөҮү]+(?: [А-яЁёӨөҮү]+)*")  # normalising leaves these as they are

Keys = tuple[str, ...]  # the key of each word of a term


class Span(NamedTuple):
    """A part of a sentence, from `start` to `end`, that reaches the translation as `value`."""

    start: int
    end: int
    value: str
    ending: str = ""  # the case ending that the part includes, as it is spelled after a slot
    kind: str = "exact"  # or "inflected" or "near" for a term, or else one of `PROTECTED_KINDS`


class _Entry(NamedTuple):
    term: str
    translation: str


class _WordMatch(NamedTuple):
    """One way to read a word of a sentence as a word of the glossary."""

    key: str  # that of the glossary's word
    ending: str
    kind: str  # as in `Span`


class _Cut(NamedTuple):
    """One way to take an ending off a word."""

    stem: str
    ending: str
    lemmas: list[str]  # the keys that the stem's dictionary form may have


@functools.cache
def _grammar_word_keys(rules: int) -> frozenset[str]:
    return frozenset(unit_key(spelled(word), rules) for word in _GRAMMAR_WORDS.split())


class Glossary:
    """One direction of a glossary, indexed for finding its terms.

    Args:
        entries: The terms, each with its translation. Of those with the same term in the same case, the first holds.
        language: The language of the terms, whose word counts tell a term's forms from other words.

    Attributes:
        language: The code of that language.
        overruled: How many entries lost to an earlier one with another translation.
    """

    def __init__(self, entries: Iterable[tuple[str, str]], language: Language) -> None:
        self._language = language
        self.language = language.code
        self._terms: dict[Keys, dict[bool, _Entry]] = {}  # the second key says whether the term has a capital
        self._prefixes: set[Keys] = set()  # the first words of terms that have more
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

    def _tokens(self, normalized: str) -> list[Token]:
        return [token for token in tokens(normalized, self._language.rules) if token.key not in _JOINERS]

    def _add(self, term: str, translation: str) -> None:
        if _PLAIN_WORDS.fullmatch(term):  # most terms are, and a large glossary should not delay the first sentence
            spellings = term.split(" ")
            keys = tuple(map(str.lower, spellings))
        else:
            term = self._language.normalize(term)
            parts = self._tokens(term)
            spellings = [term[part.start : part.end] for part in parts]
            keys = tuple(part.key for part in parts)
        if not keys:
            return
        by_capital = self._terms.setdefault(keys, {})
        first_entry = by_capital.setdefault(term[0].isupper(), _Entry(term, translation))
        if first_entry.translation != translation:
            self.overruled += 1
        for length, key in enumerate(keys):
            self._prefixes.add(keys[:length])
            self._spellings.setdefault(key, spellings[length])

    def find(self, normalized: str) -> list[Span]:
        """Return the terms in a normalised sentence. Of those that overlap, the leftmost holds, then the longest."""
        words = self._tokens(normalized)
        spans: list[Span] = []
        for index, word in enumerate(words):
            if spans and word.start < spans[-1].end:
                continue
            found = list(self._matches(normalized, words, index, matched=(), kind="exact"))
            if self._chinese is not None:
                for term in self._chinese.near(normalized, word.start):
                    found.append(Span(word.start, word.start + len(term), self._translation_of(term), kind="near"))
            if found:
                spans.append(max(found, key=lambda span: span.end))
        return spans

    def _translation_of(self, term: str) -> str:
        keys = tuple(token.key for token in self._tokens(term))
        first_entry, *_ = self._terms[keys].values()
        return first_entry.translation

    def _matches(self, text: str, words: list[Token], first: int, matched: Keys, kind: str) -> Iterator[Span]:
        """Yield the terms that start at words[first], by reading one more word and then calling itself.

        `matched` has the keys of the words that are read so far, and `kind` says how closely those matched.
        """
        start = words[first].start
        word = words[first + len(matched)]
        for key, ending, word_kind in self._readings(text[word.start : word.end], word.key):
            keys = (*matched, key)
            term_kind = word_kind if kind == "exact" else kind
            if keys in self._terms:
                entry = self._entry_meant(keys, text, start, word.end, is_inflected=bool(ending))
                if entry is not None and ending:
                    yield Span(start, word.end, entry.translation, ending, term_kind)
                elif entry is not None:
                    hyphenated, end = inflection.hyphenated_ending(text, word.end)
                    yield Span(start, end, entry.translation, hyphenated, term_kind)
            # Only the last word of a term may have an ending.
            if not ending and keys in self._prefixes and first + len(keys) < len(words):
                yield from self._matches(text, words, first, keys, term_kind)

    def _entry_meant(self, keys: Keys, text: str, start: int, end: int, is_inflected: bool) -> _Entry | None:
        """Return the entry that text[start:end] means, or None if it only looks like the term with these keys."""
        if self._chinese is not None and not self._chinese.is_word(text, start, end):
            return None
        by_capital = self._terms[keys]
        is_lower_case = text[start].islower()

        if len(by_capital) > 1:  # Япон is the country, and япон the language
            case_tells = not text.islower() or len(text) == end - start  # some people type no capitals at all
            is_deliberate = is_lower_case and not is_inflected and case_tells
            means_lower_case = is_deliberate or _BEFORE_LANGUAGE.match(text, end)
            return by_capital[not means_lower_case]

        ((has_capital, entry),) = by_capital.items()
        is_alone = len(text) == end - start
        if len(keys) == 1 and not is_alone and self._is_everyday_traditional(entry.term, keys[0]):
            return None
        may_be_everyday = is_lower_case or (start == 0 and not is_alone)  # any first word may have a capital
        if may_be_everyday and len(entry.term) <= SHORT_NAME:
            if start > 0 and inflection.read_ending(keys[0]) is not None:  # it is an ending, typed after a space
                return None
            if has_capital and self._language.words.count(keys[0]) >= EVERYDAY_COUNT:  # Ном is a town, and ном a book
                return None
        return entry

    def _is_everyday_traditional(self, term: str, key: str) -> bool:
        """Return whether a term in traditional script is spelled like a word that most sentences may have."""
        if not has_script(term, TRADITIONAL):
            return False
        rules = self._language.rules
        if key in _grammar_word_keys(rules) or is_suffix(term, rules):
            return True
        return len(term) < SHORT_NAME and self._language.words.count(key) >= EVERYDAY_COUNT

    def _find_readings(self, word: str, key: str) -> list[_WordMatch]:
        """Return the ways to read a word as one of the glossary's, best first."""
        readings = []
        if key in self._spellings:
            readings.append(_WordMatch(key, "", "exact"))
        if len(word) < _SHORTEST_INFLECTED or not word[0].isalpha() or is_suffix_key(key):
            return readings

        count = self._language.words.count
        cuts = self._cuts(word, key)
        word_count = count(key)
        commonest_lemma_count = max((count(lemma) for cut in cuts for lemma in cut.lemmas), default=0)
        rival_count = max(word_count / _WHOLE_WORD_ODDS, commonest_lemma_count)
        for stem, ending, lemmas in cuts:
            for lemma in lemmas:
                if lemma not in self._spellings:
                    continue
                is_another_word = len(stem) <= SHORT_STEM and rival_count > count(lemma)
                is_new_name = word[0].isupper() and stem == lemma and word_count == 0
                if is_new_name or not is_another_word:
                    readings.append(_WordMatch(lemma, ending, "inflected"))

        if readings or word_count or commonest_lemma_count:  # a word that training saw, in any form, is no slip
            return readings
        return self._near_reading(word, cuts)

    def _near_reading(self, word: str, cuts: list[_Cut]) -> list[_WordMatch]:
        """Return the one best way to read a word as a slip, if there is any: fewest edits, then the longest ending."""
        ranked = []
        for stem, ending, _ in [_Cut(word, "", []), *cuts]:
            match = self._near.nearest(stem)
            if match is not None:
                distance, key = match
                ranked.append((distance, -len(ending), _WordMatch(key, ending, "near")))
        if not ranked:
            return []
        _, _, best = min(ranked)
        return [best]

    def _cuts(self, word: str, key: str) -> list[_Cut]:
        """Return each way to take an ending off a word."""
        if is_mongolian(self._language.code) and has_script(word, CYRILLIC):
            return [_Cut(stem, ending, inflection.lemmas(key, stem)) for stem, ending, _ in inflection.readings(key)]
        if has_script(word, TRADITIONAL):
            rules = self._language.rules
            cuts = inflection.glued_suffixes(word)
            return [_Cut(stem, NNBSP + suffix, [unit_key(stem, rules)]) for stem, suffix in cuts]
        return []

    @functools.cached_property
    def _near(self) -> NearWords:
        return NearWords((spelling, key) for key, spelling in self._spellings.items())
