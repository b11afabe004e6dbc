"""The spellings that come with the converter: those of common and irregular words, and those of given names."""

import functools
import re
from collections.abc import Sequence
from pathlib import Path

from .cyrillic_endings import VOWELS, with_unstable_n
from .letters import as_read, folded, in_script
from .look_alikes import is_common
from .own_words import Entry, OwnWords, inflected
from .paradigms import is_verb
from .pieces import COMMON, WordToSpell

_MOST_PARTS = 3  # of a name
_ONLY_LAST = ("маа", "хүү", "хүүхэн", "бал", "жав")
_MOST_REMEMBERED = 1 << 16
_JOINED = ("agulan", "aman", "naiman", "helen", "egülen", "jiran", "nayan")  # without n, their last vowel stays joined


def _entries(name: str, sign: str = "=") -> list[Entry]:
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    entries = (entry.partition(sign) for line in lines if not line.startswith("#") for entry in line.split("; "))
    return [(cyrillic, traditional) for cyrillic, found, traditional in entries if found]


class CommonWords(OwnWords):
    """Our own list of `headwords` and single `forms`.

    Its words must match letter for letter, since a word that only looks like one may be another.
    """

    counted_as = COMMON

    def __init__(self, headwords: Sequence[Entry], forms: Sequence[Entry] = ()) -> None:
        super().__init__(())
        self._stems_in_n: dict[Entry, Entry] = {}
        self._single_forms = set(forms)
        for cyrillic, traditional in (*headwords, *forms):
            entry = cyrillic, traditional
            if traditional.endswith("n") and not cyrillic.endswith("н"):  # it has the n only before some endings
                entry = cyrillic, _without_n(traditional)
                self._stems_in_n[entry] = cyrillic, traditional
                with_n = with_unstable_n(cyrillic), traditional
                self._by_traditional.setdefault(self._key(traditional), with_n)
                self._single_forms.add(with_n)
            self._add(entry)
        self._look_up = functools.lru_cache(_MOST_REMEMBERED)(self._look_up)  # type: ignore[method-assign]

    def spellings(self) -> list[str]:
        """Return each word of traditional script that the entries have, without its suffixes."""
        return [word.partition("-")[0] for _, spelling in self._by_traditional.values() for word in spelling.split()]

    def _key(self, spelling: str) -> str:
        return as_read(spelling)

    def _form_spelled(self, entry: Entry, spelling: str) -> str | None:
        """Leave a form whose stem changes to the model, which knows better than our rules which vowel goes."""
        form = super()._form_spelled(entry, spelling)
        return form if form and form.startswith(entry[0][: -2 if is_verb(*entry) else -1]) else None

    def _forms(self, entry: Entry) -> list[Entry]:
        if entry in self._single_forms:
            return []
        if entry not in self._stems_in_n:
            return inflected(entry, True)
        # The paradigm joins a last vowel that the entry has apart.
        joined = entry[1].replace("_", "")
        forms = inflected(self._stems_in_n[entry], True)
        return [(own, re.sub(f"^{joined}(?=[- ])", entry[1], other)) for own, other in forms]


def _without_n(stem: str) -> str:
    """Return a stem without its unstable n. A final a or e then stands apart after some consonants."""
    is_detached = stem[-2] in "ae" and (stem[-3] in "mlyrn" or stem[-3:-1] in ("ga", "ha")) and stem not in _JOINED
    return f"{stem[:-2]}_{stem[-2]}" if is_detached else stem[:-1]


class Names(CommonWords):
    """Mongolian given names, which are made of two or three of the listed parts."""

    def __init__(self, parts: Sequence[Entry]) -> None:
        super().__init__(parts)
        self._firsts = [(cyrillic.lower(), traditional.replace("_", "")) for cyrillic, traditional in parts]
        self._firsts = [first for first in self._firsts if first[0] not in _ONLY_LAST]

    def _key(self, spelling: str) -> str:
        return OwnWords._key(self, spelling)  # no other word looks like a whole name

    def _traditional(self, words: Sequence[WordToSpell]) -> str | None:
        return self._spelled(words[0].spelling, _MOST_PARTS) if words[0].has_capital else None

    def _spelled(self, name: str, most: int) -> str | None:
        for cyrillic, traditional in self._firsts if most > 1 else ():
            rest = name.removeprefix(cyrillic)
            if rest in ("", name) or rest.startswith(cyrillic):
                continue
            if last := super()._traditional([WordToSpell(rest)]) or self._spelled(rest, most - 1):
                return in_script(traditional) + last
        return None

    def _cyrillic(self, words: Sequence[WordToSpell]) -> str | None:
        return None if is_common(words[0].stem) else self._read(words[0], _MOST_PARTS)

    def _read(self, name: WordToSpell, most: int) -> str | None:
        look = folded(name.stem)
        for cyrillic, traditional in self._firsts if most > 1 else ():
            first = _look_of(traditional)
            if look == first or not look.startswith(first):
                continue
            rest = WordToSpell(name.spelling[len(first) :], name.stem[len(first) :], name.suffixes)
            is_alike = self._key(as_read(traditional) + rest.stem) == self._key(name.stem)
            if is_alike and (last := super()._cyrillic([rest]) or self._read(rest, most - 1)):
                return cyrillic.capitalize() + (f"-{last}" if last[0].lower() in VOWELS else last.lower())
        return None


@functools.cache
def _look_of(spelling: str) -> str:
    return folded(as_read(spelling))


@functools.cache
def shipped_lists() -> tuple[CommonWords, Names]:
    """Return our lists, in the order in which they apply."""
    common = CommonWords(_entries("common_words.txt"), _entries("common_words.txt", ":"))
    return common, Names(_entries("name_parts.txt"))
