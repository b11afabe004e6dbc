"""Finds the words of a text, and keeps how often each occurs in training and how it is most often spelled."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..normalising.keys import UNIT, gap_before, is_suffix_key, key_version, unit_key
from ..normalising.suffixes import NNBSP
from ..scripts import HAN_LETTERS, TRADITIONAL_LETTERS

_ALPHABETIC = rf"[^\W\d_{HAN_LETTERS}{TRADITIONAL_LETTERS}]+"  # a word in any other script, such as Cyrillic
_WORDS = re.compile(f"{UNIT.pattern}|{_ALPHABETIC}")
_TOKENS = re.compile(rf"({UNIT.pattern})|{_ALPHABETIC}|\d+|\S")  # the group is a unit of traditional script


class Token(NamedTuple):
    """The place of a word or a mark in a sentence, with the key by which it is compared."""

    start: int  # a suffix starts at its connector
    end: int
    key: str


def tokens(normalized: str) -> list[Token]:
    """Return the words, suffixes of traditional script, numbers, Chinese characters and marks of a normalised text."""
    return list(_tokens(normalized))


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKENS.finditer(text):
        if match[1] is None:
            yield Token(*match.span(), match[0].lower())
        else:
            key = unit_key(match[0])
            yield Token(match.start() + len(gap_before(match[0], key)), match.end(), key)


def spellings_in(normalized: str) -> list[str]:
    """Return the words and suffixes of a normalised text as they are spelled, to count for `Words.from_spellings`."""
    return _WORDS.findall(normalized)


def _keyed(spelling: str) -> tuple[str, str]:
    """Return the key of a spelling, and the spelling in the form in which it would replace another with that key."""
    if not UNIT.match(spelling.lstrip(" ")):
        return spelling.lower(), spelling.lower()
    key = unit_key(spelling)
    if is_suffix_key(key):
        return key, spelling
    return key, spelling.lstrip(" " + NNBSP)


class Words:
    """The words of one language's training text.

    Args:
        entries: For each key, its commonest spelling and the count of all its spellings together.
    """

    def __init__(self, entries: Mapping[str, tuple[str, int]]) -> None:
        self._entries = entries

    @classmethod
    def from_spellings(cls, counts: Mapping[str, int]) -> "Words":
        """Make the list from the counts of what `spellings_in` found."""
        merged: Counter[tuple[str, str]] = Counter()
        for spelling, count in counts.items():
            merged[_keyed(spelling)] += count
        entries: dict[str, tuple[str, int]] = {}
        # The commonest come first, so the first spelling of each key is the one to keep.
        for (key, spelling), count in sorted(merged.items(), key=lambda item: (-item[1], item[0])):
            commonest, total = entries.get(key, (spelling, 0))
            entries[key] = commonest, total + count
        return cls(entries)

    @classmethod
    def from_json(cls, content: bytes) -> "Words":
        """Read what `to_json` wrote. If the rules for keys have changed since, the keys are made again."""
        saved = json.loads(content)
        if saved["key_version"] != key_version():
            return cls.from_spellings(dict(saved["words"].values()))
        return cls(saved["words"])

    def to_json(self) -> bytes:
        """Return the list as it is stored, with the version of its keys."""
        return json.dumps({"key_version": key_version(), "words": self._entries}, ensure_ascii=False).encode()

    def __len__(self) -> int:
        return len(self._entries)

    def count(self, key: str) -> int:
        """Return how often the training text had a word with this key."""
        return self._entries[key][1] if key in self._entries else 0

    def source_view(self, normalized: str) -> str:
        """Respell each word of traditional script in the commonest way for its key. A word with a new key stays."""
        return UNIT.sub(self._commonest, normalized)

    def _commonest(self, match: re.Match[str]) -> str:
        unit = match[0]
        key = unit_key(unit)
        entry = self._entries.get(key)
        return unit if entry is None else gap_before(unit, key) + entry[0]
