"""Sends each text of a translator into its direction, and opens each direction when it is first needed."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ..errors import UserError
from ..formats.memories import MemoryFiles, MemoryTables
from ..text.conversion.own_words import OwnWords
from ..text.direction import Direction
from ..text.normalising.suffixes import CONVENTIONS
from .buffers import groups
from .directions import open_direction, open_memory
from .languages import Choice, ModelLanguages
from .lines import Line
from .loading import Model, shared_directions
from .scripts import as_model_reads, converted
from .sentence import Segment, Sentence, prepare


class Routes(ModelLanguages):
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
        super().__init__(models[0].text.pipeline.languages, shared_directions(models))
        self._text, self._most_subwords = models[0].text, most_subwords
        self._glossary, self._suffixes = glossary, suffixes
        self._is_aligned = models[0].record.aligned_encoder is not None
        self._saved_glossaries = list(models[0].glossaries)
        for member in models[1:]:
            self._saved_glossaries += [own for own in member.glossaries if own not in self._saved_glossaries]
        self._opened: dict[tuple[str, str, str | None, str], Direction] = {}
        self.memory_files = MemoryTables(tm, self._text.languages)
        if tm or not isinstance(glossary, bool):  # a bad file is refused before any text
            source, target = self.directions[0]
            self._direction(source, Choice({source: target}))

    def cut_lines(
        self, texts: Iterable[str], source: str | None, target: str | None, suffixes: str | None = None, ahead: int = 1
    ) -> Iterator[Line]:
        """Return an iterator that cuts each text into the sentences of its direction, once it is asked for.

        It reads up to `ahead` texts at once, since converting their script goes faster so.
        """
        choice, numbers = self.chosen(source, target), itertools.count(1)

        def cut(group: list[str]) -> Iterator[Line]:
            is_finished = [choice.finished is not None and self.detect(text) == choice.finished for text in group]
            codes = [choice.written_as if own else "" for own in is_finished]
            group = converted(group, codes, suffixes=suffixes or self._suffixes or "nnbsp")
            sources = [
                None if own else self._source_of(text, choice) for text, own in zip(group, is_finished, strict=True)
            ]
            directions = [None if own is None else self._direction(own, choice, suffixes) for own in sources]
            spellings = next((own.spellings for own in directions if own and own.spellings), None)
            as_read = self._as_read(group, sources, spellings)
            for text, read, direction, finished in zip(group, as_read, directions, is_finished, strict=True):
                self._follow_memory_files()
                yield Line(text, direction, self._most_subwords, f"line {next(numbers)}", finished, read)

        lines = (text.removesuffix("\n") for text in texts)
        return itertools.chain.from_iterable(map(cut, groups(lines, ahead, len)))

    def whole_pairs(
        self, texts: Sequence[str], translations: Sequence[str], choice: Choice, first_number: int
    ) -> tuple[list[Sentence], list[str]]:
        """Prepare each text as one sentence, for scoring, and return its translation in the model's script."""
        sources = [self._source_of(text, choice) or next(iter(choice.target_of)) for text in texts]
        sentences = [
            prepare(Segment(f"pair {number}", text), self._direction(source, choice))
            for number, (text, source) in enumerate(
                zip(self._as_read(texts, sources), sources, strict=True), first_number
            )
        ]
        return sentences, self._as_read(translations, [choice.target_of[source] for source in sources])

    def _as_read(self, texts: Sequence[str], codes: Sequence[str | None], words: OwnWords | None = None) -> list[str]:
        return as_model_reads(texts, [None if code is None else self.languages[code] for code in codes], words)

    def _follow_memory_files(self) -> None:
        """Read the translation memory again if a file of it has changed, so that a correction holds at once."""
        if self.memory_files.refresh():
            for own in self._opened.values():
                own.translation_memory = open_memory(
                    self.memory_files, self._text, own.source, own.target, own.spellings
                )

    def _source_of(self, text: str, choice: Choice) -> str | None:
        """Return the text's language, or None if its script is that of no source language that is open."""
        if len(choice.target_of) == 1 or not text.strip():
            return next(iter(choice.target_of))
        source = self.detect(text)
        return source if source in choice.target_of else None

    def _direction(self, source: str, choice: Choice, suffixes: str | None = None) -> Direction:
        target = choice.target_of[source]
        key = source, target, suffixes or self._suffixes, choice.written_as
        if key not in self._opened:
            self._opened[key] = open_direction(
                self._text,
                source,
                target,
                saved=self._saved_glossaries,
                glossary=self._glossary,
                suffixes=suffixes or self._suffixes,
                memories=self.memory_files,
                written_as=choice.written_as,
                is_aligned=self._is_aligned,
            )
        return self._opened[key]
