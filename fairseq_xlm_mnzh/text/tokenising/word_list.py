"""Finds the words of a text, and keeps how often each occurs in training and how it is most often spelled."""

import functools
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..normalising.keys import UNIT, gap_before, is_suffix_key, key_version, unit_key, unit_pattern
from ..normalising.rules import LATEST_RULES
from ..normalising.suffixes import NNBSP
from ..scripts import HAN_LETTERS, TRADITIONAL_LETTERS

_ALPHABETIC = rf"[^\W\d_{HAN_LETTERS}{TRADITIONAL_LETTERS}]+"  # a word in any other script, such as Cyrillic


@functools.cache
def _word_pattern(rules: int) -> re.Pattern[str]:
    return re.compile(f"{unit_pattern(rules).pattern}|{_ALPHABETIC}")


@functools.cache
def _token_pattern(rules: int) -> re.Pattern[str]:
    """Return the pattern of a token. Its group is a unit of traditional script."""
    return re.compile(rf"({unit_pattern(rules).pattern})|{_ALPHABETIC}|\d+|\S")


class Token(NamedTuple):
    """The span of a word or a mark in a sentence, with the key by which it is compared."""

    start: int  # a suffix starts at its connector
    end: int
    key: str


def tokens(normalized: str, rules: int = LATEST_RULES) -> list[Token]:
    """Return the words, suffixes of traditional script, numbers, Chinese characters and marks of a normalised text."""
    return list(_tokens(normalized, rules))


def _tokens(text: str, rules: int) -> Iterator[Token]:
    for match in _token_pattern(rules).finditer(text):
        if match[1] is None:
            yield Token(*match.span(), match[0].lower())
        else:
            key = unit_key(match[0], rules)
            yield Token(match.start() + len(gap_before(match[0], key)), match.end(), key)


def spellings_in(normalized: str, rules: int = LATEST_RULES) -> list[str]:
    """Return the words and suffixes of a normalised text as they are spelled, to count for `Words.from_spellings`."""
    return _word_pattern(rules).findall(normalized)


def _keyed(spelling: str, rules: int) -> tuple[str, str]:
    """Return the key of a spelling, and the spelling in the form in which it would replace another with that key."""
    if not UNIT.match(spelling.lstrip(" ")):
        return spelling.lower(), spelling.lower()
    key = unit_key(spelling, rules)
    if is_suffix_key(key):
        return key, spelling
    return key, spelling.lstrip(" " + NNBSP)


class Words:
    """The words of one language's training text.

    Args:
        entries: For each key, its commonest spelling and the count of all its spellings together.
        rules: The version of the text rules by which the keys are made.
    """

    def __init__(self, entries: Mapping[str, tuple[str, int]], rules: int = LATEST_RULES) -> None:
        self.entries = entries
        self.rules = rules

    @classmethod
    def from_spellings(cls, counts: Mapping[str, int], rules: int = LATEST_RULES) -> "Words":
        """Make the list from the counts of what `spellings_in` found."""
        merged: Counter[tuple[str, str]] = Counter()
        for spelling, count in counts.items():
            merged[_keyed(spelling, rules)] += count
        entries: dict[str, tuple[str, int]] = {}
        # The commonest come first, so the first spelling of each key is the one to keep.
        for (key, spelling), count in sorted(merged.items(), key=lambda item: (-item[1], item[0])):
            commonest, total = entries.get(key, (spelling, 0))
            entries[key] = commonest, total + count
        return cls(entries, rules)

    @classmethod
    def from_json(cls, content: bytes, rules: int = LATEST_RULES) -> "Words":
        """Read what `to_json` wrote. If the rules for keys have changed since, the keys are made again."""
        saved = json.loads(content)
        if saved["key_version"] != key_version(rules):
            return cls.from_spellings(dict(saved["words"].values()), rules)
        return cls(saved["words"], rules)

    def to_json(self) -> bytes:
        """Return the list as it is stored, with the version of its keys."""
        content = {"key_version": key_version(self.rules), "words": self.entries}
        return json.dumps(content, ensure_ascii=False).encode()

    def __len__(self) -> int:
        return len(self.entries)

    def count(self, key: str) -> int:
        """Return how often the training text had a word with this key."""
        return self.entries[key][1] if key in self.entries else 0

    def source_view(self, normalized: str) -> str:
        """Respell each word of traditional script in the commonest way for its key. A word with a new key stays."""
        return unit_pattern(self.rules).sub(self._commonest, normalized)

    def _commonest(self, match: re.Match[str]) -> str:
        unit = match[0]
        key = unit_key(unit, self.rules)
        entry = self.entries.get(key)
        return unit if entry is None else gap_before(unit, key) + entry[0]
