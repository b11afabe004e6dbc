"""Sends each text of a translator into its direction, and opens each direction when it is first needed."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import UserError
from ..formats.memories import MemoryFiles, WatchedFiles
from ..text.direction import Direction
from ..text.normalising.suffixes import CONVENTIONS
from .detection import directions_by_source, language_of
from .directions import open_direction, open_memory
from .lines import Line
from .loading import Model, shared_directions
from .sentence import Segment, Sentence, prepare


class Routes:
    """The directions of a model or an ensemble, with the user's glossary, suffix convention and translation memory.

    A sentence of over `most_subwords` is cut. `Translator.load` describes the other arguments.
    """

    def __init__(
        self,
        models: Sequence[Model],
        most_subwords: int,
        glossary: str | Path | bool,
        suffixes: str | None,
        tm: MemoryFiles,
    ) -> None:
        if suffixes not in (None, *CONVENTIONS):
            raise UserError(f"There is no suffix convention '{suffixes}'. Use {', '.join(CONVENTIONS)}.")
        self.directions = shared_directions(models)
        self._text, self._most_subwords = models[0].text, most_subwords
        self._glossary, self._suffixes = glossary, suffixes
        self._saved_glossaries = list(models[0].glossaries)
        for member in models[1:]:
            self._saved_glossaries += [own for own in member.glossaries if own not in self._saved_glossaries]
        self._opened: dict[tuple[str, str, str | None], Direction] = {}
        self.memory_files = WatchedFiles(tm, self._text.languages)
        if tm or not isinstance(glossary, bool):  # a bad file is refused before any text
            self._direction(*self.directions[0])

    def detect(self, text: str) -> str | None:
        """Return the model's language that the text's script points to, or None if there is none."""
        return language_of(text, self._text.pipeline.languages)

    def cut_lines(
        self, texts: Iterable[str], source: str | None, target: str | None, suffixes: str | None = None
    ) -> Iterator[Line]:
        """Return an iterator that cuts each text into the sentences of its direction, once it is asked for."""
        target_of = directions_by_source(self.directions, source, target)

        def cut(number: int, text: str) -> Line:
            text, name = text.removesuffix("\n"), f"line {number}"
            if source is None and target is not None and self.detect(text) == target:
                return Line(text, None, self._most_subwords, name, is_finished=True)
            self._follow_memory_files()
            direction = self._direction_of(text, target_of)
            if direction is not None and suffixes is not None:
                direction = self._direction(direction.source, direction.target, suffixes)
            return Line(text, direction, self._most_subwords, name)

        return itertools.starmap(cut, enumerate(texts, 1))

    def whole_sentences(self, texts: Iterable[str], source: str | None, target: str | None) -> Iterator[Sentence]:
        """Return an iterator that prepares each text as one sentence, for scoring."""
        target_of = directions_by_source(self.directions, source, target)

        def prepared(number: int, text: str) -> Sentence:
            direction = self._direction_of(text, target_of) or self._first_direction(target_of)
            return prepare(Segment(f"pair {number}", text), direction)

        return itertools.starmap(prepared, enumerate(texts, 1))

    def _follow_memory_files(self) -> None:
        """Read the translation memory again if a file of it has changed, so that a correction holds at once."""
        if self.memory_files.have_changed():
            for direction in self._opened.values():
                languages = self._text.languages, direction.source, direction.target
                direction.translation_memory = open_memory(self.memory_files.arguments, *languages)
            self.memory_files.mark_as_read()

    def _direction_of(self, text: str, target_of: dict[str, str]) -> Direction | None:
        """Return the text's direction, or None if its script is that of no source language in `target_of`."""
        if len(target_of) == 1 or not text.strip():
            return self._first_direction(target_of)
        source = self.detect(text)
        return self._direction(source, target_of[source]) if source in target_of else None

    def _first_direction(self, target_of: dict[str, str]) -> Direction:
        source, target = next(iter(target_of.items()))
        return self._direction(source, target)

    def _direction(self, source: str, target: str, suffixes: str | None = None) -> Direction:
        key = source, target, suffixes or self._suffixes
        if key not in self._opened:
            self._opened[key] = open_direction(
                self._text,
                source,
                target,
                saved=self._saved_glossaries,
                glossary=self._glossary,
                suffixes=suffixes or self._suffixes,
                memories=self.memory_files.arguments,
            )
        return self._opened[key]
