"""A translation memory, which answers a segment that it holds with the stored translation and the segment's numbers."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from .form.edges import STOP, Edges, in_punctuation_of, take_edges, without_closing_mark
from .normalising.keys import text_key
from .normalising.normalize import normalize, trim
from .protecting.finding import AMOUNT_KIND, find_protected
from .protecting.masking import MASK, Masked

_NUMERAL = re.compile(r"[-−+]?[0-9]+(?:[.,: \u00a0\u202f][0-9]+)*")
_HAS_NAME = re.compile(r"[^\W\d_]{2}|^%|[{<]")  # the digits of IPv6, %1$s or {0} are no number to replace


class _Number(NamedTuple):
    typed: str
    value: str  # as the target language writes it


class _Read(NamedTuple):
    """A source as the memory compares it."""

    key: str  # with no numbers, and no closing stop
    numbers: tuple[_Number, ...]
    has_stop: bool


class _Entry(NamedTuple):
    source: _Read
    translation: str


class TranslationMemory:
    """The pairs of one direction. Of those with the same source, the latest holds.

    Sources match by key, so case, look-alike letters, spacing and a closing full stop make no difference.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]], source: str, target: str) -> None:
        self._source, self._target = source, target
        self._entries: dict[str, list[_Entry]] = defaultdict(list)
        for text, translation in pairs:
            read = self._read(text)
            self._entries[read.key].append(_Entry(read, " ".join(filter(None, map(trim, translation.splitlines())))))

    def __len__(self) -> int:
        return sum(map(len, self._entries.values()))

    def translation(self, text: str) -> str | None:
        """Return the stored translation of a raw segment, or None.

        An entry with the very same numbers comes first. Another serves only if its translation shows where they go.
        """
        read = self._read(text)
        latest_first = self._entries.get(read.key, [])[::-1]
        for entry in sorted(latest_first, key=lambda entry: entry.source.numbers != read.numbers):
            translation = self._with_numbers(entry, read.numbers)
            if translation is not None:
                return self._with_stop(translation, entry.source.has_stop, read.has_stop)
        return None

    def _read(self, text: str) -> _Read:
        masked = Masked.of(text, find_protected(text, self._source, self._target))
        words, edges = take_edges(normalize(masked.text, self._source))
        numbers, forms = [], []
        for typed, span in masked.hidden:
            is_number = span.kind == AMOUNT_KIND or not _HAS_NAME.search(span.value)
            if is_number and _NUMERAL.search(span.value):
                numbers.append(_Number(typed, span.value))
                forms.append(_NUMERAL.sub("0", span.value).rstrip("万亿萬億") + span.ending)
            else:
                forms.append(span.value + span.ending)
        mark = "" if edges.mark == STOP else edges.mark
        key = text_key(MASK.sub("\n", f"{edges.opening}{words}{mark}{edges.closing}"), self._source)
        return _Read("\n".join([key, *map(str.lower, forms)]), tuple(numbers), edges == Edges(mark=STOP))

    def _with_numbers(self, entry: _Entry, numbers: tuple[_Number, ...]) -> str | None:
        """Return an entry's translation with other numbers, or None if it is not clear where each of them goes."""
        translation = entry.translation
        changes = list(zip(entry.source.numbers, numbers, strict=True))
        if all(old.value == new.value for old, new in changes):
            return translation
        spans = find_protected(translation, self._target)
        replacements: dict[int, tuple[str, str]] = {}
        for value in {old.value for old, new in changes if old.value != new.value}:
            new_values = [new.value for old, new in changes if old.value == value]
            places = [span.start for span in spans if span.value == value]
            if len(set(new_values)) > 1 or len(places) != len(new_values):
                return None
            replacements |= dict.fromkeys(places, (value, new_values[0]))
        for start, (old_value, new_value) in sorted(replacements.items(), reverse=True):
            translation = translation[:start] + new_value + translation[start + len(old_value) :]
        return translation

    def _with_stop(self, translation: str, had_stop: bool, has_stop: bool) -> str:
        """Add or remove the translation's full stop, where the segment differs from the entry in having one."""
        words = without_closing_mark(translation)
        stop = in_punctuation_of(STOP, translation, self._target)
        if has_stop and not had_stop and words == translation:
            return translation + stop
        if had_stop and not has_stop and translation == words + stop:
            return words
        return translation
