"""Normalising, keying and judging a chunk of rows, which needs nothing of the rest of the corpus."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from ..formats.entries import Entry
from ..text.normalising.keys import text_key
from . import cleaning
from .cleaning import Cleaner
from .survey import Survey


@dataclass
class ExaminedSide:
    survey: Survey
    texts: list[str] = field(default_factory=list)
    identities: list[int] = field(default_factory=list)
    inner: list[tuple[int, int]] = field(default_factory=list)  # (row, identity), for lines of several sentences

    def add(self, text: str, key: str) -> None:
        self.inner += [(len(self.texts), found) for found in cleaning.inner_identities(key)]
        self.texts.append(text)
        self.identities.append(cleaning.identity(key))


def examine(
    languages: Sequence[str], cleaner: Cleaner, entries: Sequence[Entry]
) -> tuple[list[ExaminedSide], list[str]]:
    """Each language's side of the rows, and each row's reason to be dropped, or ""."""
    sides = [ExaminedSide(Survey(language)) for language in languages]
    reasons = []
    for entry in entries:
        texts = keys = [""] * len(languages)
        if not entry.fault:
            found = [side.survey.normalized(raw, entry.line) for side, raw in zip(sides, entry.texts, strict=True)]
            texts, scripts = [text for text, _ in found], [script for _, script in found]
            keys = list(map(text_key, texts, languages))
        reasons.append(entry.fault or cleaner.fault(languages, texts, keys, scripts))
        for side, text, key in zip(sides, texts, keys, strict=True):
            side.add(text, key)
    return sides, reasons
