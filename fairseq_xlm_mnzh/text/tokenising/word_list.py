"""The words of a language's training text: how often each occurs, and how it is most often spelled."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ..normalising.keys import UNIT, gap_before, is_suffix_key, key_version, unit_key
from ..normalising.suffixes import NNBSP
from ..scripts import HAN_LETTERS, TRADITIONAL_LETTERS

_ALPHABETIC = rf"[^\W\d_{HAN_LETTERS}{TRADITIONAL_LETTERS}]+"
_WORDS = re.compile(f"{UNIT.pattern}|{_ALPHABETIC}")
_TOKENS = re.compile(rf"({UNIT.pattern})|{_ALPHABETIC}|\d+|\S")


class Token(NamedTuple):
    start: int  # for a suffix, that of its connector
    end: int
    key: str


def tokens(normalized: str) -> list[Token]:
    """Words, suffixes of traditional script, numbers, and single Chinese characters and marks."""
    return list(_tokens(normalized))


def _tokens(text: str) -> Iterator[Token]:
    for match in _TOKENS.finditer(text):
        if match[1] is None:
            yield Token(*match.span(), match[0].lower())
        else:
            key = unit_key(match[0])
            yield Token(match.start() + len(gap_before(match[0], key)), match.end(), key)


def spellings_in(normalized: str) -> list[str]:
    """What to count for `Words.from_spellings`."""
    return _WORDS.findall(normalized)


def _keyed(spelling: str) -> tuple[str, str]:
    """A key, and the spelling as it would be put in place of another."""
    if not UNIT.match(spelling.lstrip(" ")):
        return spelling.lower(), spelling.lower()
    key = unit_key(spelling)
    return key, spelling if is_suffix_key(key) else spelling.lstrip(" " + NNBSP)


class Words:
    def __init__(self, entries: Mapping[str, tuple[str, int]]) -> None:
        """`entries` gives each key's commonest spelling, and the count of all its spellings."""
        self._entries = entries

    @classmethod
    def from_spellings(cls, counts: Mapping[str, int]) -> "Words":
        merged: Counter[tuple[str, str]] = Counter()
        for spelling, count in counts.items():
            merged[_keyed(spelling)] += count
        entries: dict[str, tuple[str, int]] = {}
        for (key, spelling), count in sorted(merged.items(), key=lambda item: (-item[1], item[0])):
            commonest, total = entries.get(key, (spelling, 0))
            entries[key] = commonest, total + count
        return cls(entries)

    @classmethod
    def from_json(cls, content: bytes) -> "Words":
        saved = json.loads(content)
        if saved["key_version"] != key_version():
            return cls.from_spellings(dict(saved["words"].values()))
        return cls(saved["words"])

    def to_json(self) -> bytes:
        return json.dumps({"key_version": key_version(), "words": self._entries}, ensure_ascii=False).encode()

    def __len__(self) -> int:
        return len(self._entries)

    def count(self, key: str) -> int:
        return self._entries[key][1] if key in self._entries else 0

    def source_view(self, normalized: str) -> str:
        """Give each word of traditional script the commonest real spelling with its key. New words stay."""
        return UNIT.sub(self._commonest, normalized)

    def _commonest(self, match: re.Match[str]) -> str:
        unit = match[0]
        key = unit_key(unit)
        entry = self._entries.get(key)
        return unit if entry is None else gap_before(unit, key) + entry[0]
