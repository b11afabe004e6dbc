"""A translation memory, which answers a segment that it holds with the stored translation and the segment's numbers."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import regex

from .form.codes import take_codes
from .form.numbering import MARKER
from .form.punctuation import STOP, Edges, in_punctuation_of, take_edges, without_closing_mark
from .languages import is_mongolian
from .normalising.keys import text_key
from .normalising.normalize import normalize, trim
from .protecting.finding import SHIELD, Shielded, find_protected
from .protecting.numbers import Number, has_derived_words, numbers_in, with_numbers
from .terms.inflection import attach

_MOST_TRIED = 20  # of the entries that differ only in their numbers, since each lookup must take a bounded time
_MILLI_OR_MEGA = regex.compile(r"(?<=[0-9] ?)[мМ](?=(?:Вт|Гц|Па|Дж|Ом|[ВА])\b)")


class _Read(NamedTuple):
    """A source as the memory compares it."""

    text: str
    key: str  # with no numbers, no capitals and no closing stop
    numbers: tuple[Number, ...]
    literals: tuple[str, ...]  # as they were typed, but with 0 for each number
    has_stop: bool

    @property
    def exact_key(self) -> tuple[object, ...]:
        """What it shares with the sources that need no change in their translation."""
        return self.key, self.literals, *(number.value for number in self.numbers)


class _Entry(NamedTuple):
    source: _Read
    translation: str


class TranslationMemory:
    """The pairs of one direction. Of those with the same source, the latest holds.

    Sources match by key, so look-alike letters, spacing, a closing full stop and the case of words make no difference.
    """

    def __init__(self, pairs: Iterable[tuple[str, str]], source: str, target: str) -> None:
        self._source, self._target = source, target
        self._exact: dict[tuple[object, ...], _Entry] = {}
        self._by_key: dict[str, list[_Entry]] = defaultdict(list)
        stored = [(text, " ".join(filter(None, map(trim, translation.splitlines())))) for text, translation in pairs]
        self._size = len(stored)
        for text, translation in (*filter(None, map(_without_markup, stored)), *stored):
            entry = _Entry(self._read(text), translation)
            self._exact[entry.source.exact_key] = entry
            self._by_key[entry.source.key].append(entry)

    def __len__(self) -> int:
        return self._size

    def translation(self, text: str) -> str | None:
        """Return the stored translation of a raw segment, or None.

        An entry with the very same numbers and literals comes first. Another serves only where it is safe to swap them.
        """
        read = self._read(text)
        if entry := self._exact.get(read.exact_key):
            return self._with_stop(entry.translation, entry.source.has_stop, read.has_stop)
        for entry in reversed(self._by_key.get(read.key, [])[-_MOST_TRIED:]):
            translation = self._with_literals(entry, read)
            if translation is not None and (translation := self._with_numbers(translation, entry, read)) is not None:
                return self._with_stop(translation, entry.source.has_stop, read.has_stop)
        return None

    def _read(self, text: str) -> _Read:
        shielded = Shielded.of(text, find_protected(text, self._source))
        words, edges = take_edges(normalize(shielded.text, self._source))
        numbers: list[Number] = []
        literals, endings = [], []
        for _, span in shielded.hidden:
            own = numbers_in(span.value, self._source)
            ends = [0, *(number.end for number in own)]
            between = [span.value[end : number.start] for end, number in zip(ends, own, strict=False)]
            literals.append("0".join([*between, span.value[ends[-1] :]]))
            endings.append(span.ending)
            numbers += own
        mark = "" if edges.mark == STOP else edges.mark
        first, *others = SHIELD.split(f"{edges.opening}{words}{mark}{edges.closing}")
        if is_mongolian(self._source):  # what follows a number agrees with it, so it is compared as it is after any one
            others = [attach("3", stretch)[1:] for stretch in others]
        key = text_key("\n".join([first, *others]), self._source)
        key = "\n".join([key, *map(str.lower, literals), *endings, *_MILLI_OR_MEGA.findall(text)])
        return _Read(text, key, tuple(numbers), tuple(literals), edges == Edges(mark=STOP))

    def _with_literals(self, entry: _Entry, read: _Read) -> str | None:
        """Return an entry's translation with the segment's literals, which may differ from its own in their case."""
        pairs = list(zip(entry.source.literals, read.literals, strict=True))
        changes = {old: new for old, new in pairs if old != new}
        translation = entry.translation
        spans = [span for span in find_protected(translation, self._target) if span.value in changes]
        if sorted((span.value, changes[span.value]) for span in spans) != sorted(p for p in pairs if p[0] in changes):
            return None
        for span in reversed(spans):
            translation = translation[: span.start] + changes[span.value] + translation[span.start + len(span.value) :]
        return translation

    def _with_numbers(self, translation: str, entry: _Entry, read: _Read) -> str | None:
        if [number.value for number in entry.source.numbers] == [number.value for number in read.numbers]:
            return translation
        if len(entry.source.numbers) != len(read.numbers) or has_derived_words(entry.source.text, translation):
            return None
        return with_numbers(translation, self._target, list(zip(entry.source.numbers, read.numbers, strict=True)))

    def _with_stop(self, translation: str, had_stop: bool, has_stop: bool) -> str:
        """Add or remove the translation's full stop, where the segment differs from the entry in having one."""
        words = without_closing_mark(translation)
        stop = in_punctuation_of(STOP, translation, self._target)
        if has_stop and not had_stop and words == translation:
            return translation + stop
        if had_stop and not has_stop and translation == words + stop:
            return words
        return translation


def _without_markup(pair: tuple[str, str]) -> tuple[str, str] | None:
    """Return a pair without its tags, so that it also answers the same words in other markup or in none."""
    if not regex.search(r"</|\*|\]\(", pair[0]) or MARKER.match(pair[0]):
        return None
    source, translation = (take_codes(side, has_markers=False).text.replace("\t", " ") for side in pair)
    return (source, translation) if source and translation and source != pair[0] else None
