"""Normalises, hashes and filters a chunk of rows. This needs no other rows, so it can run in a worker process."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..formats.entries import Entry
from ..text.normalising.keys import text_key
from . import cleaning
from .cleaning import Cleaner
from .survey import Survey


@dataclass
class ExaminedSide:
    """One language's side of a chunk of rows: its normalised texts, their identities, and what they were like."""

    survey: Survey
    texts: list[str] = field(default_factory=list)
    identities: list[int] = field(default_factory=list)
    lengths: list[int] = field(default_factory=list)
    inner: list[tuple[int, int]] = field(default_factory=list)  # (row, identity), for lines of several sentences

    def add(self, text: str, key: str) -> None:
        """Add the next row's normalised text, with its key."""
        self.inner += [(len(self.texts), found) for found in cleaning.inner_identities(key)]
        self.texts.append(text)
        self.lengths.append(len(text))
        self.identities.append(cleaning.identity(key))


def examine(
    languages: Sequence[str], cleaner: Cleaner, entries: Sequence[Entry]
) -> tuple[list[ExaminedSide], list[str]]:
    """Return each language's side of the entries, and for each entry the reason to drop it, or ""."""
    sides = [ExaminedSide(Survey(language, cleaner.rules)) for language in languages]
    reasons = []
    for entry in entries:
        if entry.fault:  # its cells are not sentences, but it must keep its place among the rows
            for side in sides:
                side.add("", "")
            reasons.append(entry.fault)
            continue
        texts, keys, scripts = [], [], []
        for language, side, raw in zip(languages, sides, entry.texts, strict=True):
            text, script = side.survey.normalized(raw, entry.line)
            key = text_key(text, language, cleaner.rules)
            side.add(text, key)
            texts.append(text)
            keys.append(key)
            scripts.append(script)
        reasons.append(cleaner.fault(languages, texts, keys, scripts))
    return sides, reasons
