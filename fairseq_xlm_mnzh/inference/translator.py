"""Raw text in, raw text out."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from numbers import Integral
from pathlib import Path
from typing import Any, overload

from ..errors import UserError
from ..formats.glossaries import read_glossary, saved_entries
from ..search.beams import Hypothesis, SearchOptions, check_length_penalty
from ..search.document_order import Memories
from ..storage.checkpoints import chosen_checkpoint
from ..storage.prepared_folder import PreparedFolder
from ..text.direction import Direction, Prepared
from ..text.normalising.suffixes import CONVENTIONS
from ..text.terms.glossary import Glossary
from .detection import directions_by_source, language_of
from .devices import usable_device
from .lines import Candidate, Line, Translation, best_joined
from .loading import SHIPPED, Model, load_checkpoint, load_folder
from .sentence_search import Request, SentenceSearch

BUFFER_LINES, _BUFFER_CHARACTERS = 1000, 200_000
BEAM, MOST_BEAM = 5, 100


@dataclass
class _Job:
    """One call's choices, and where it is in its document."""

    targets: dict[str, str]  # by source
    beam: int
    nbest: int
    length_penalty: float | None
    remembers: bool
    carried: Memories = field(default_factory=dict)
    last: Direction | None = None  # that of the document's latest sentence


class Translator:
    """Translates raw text with one model. Open one with `load`, and use it from one thread at a time."""

    def __init__(
        self,
        model: Model,
        device: str = "cpu",
        int8: bool = False,
        glossary: str | Path | bool = True,
        suffixes: str | None = None,
    ) -> None:
        if suffixes not in (None, *CONVENTIONS):
            raise UserError(f"There is no suffix convention '{suffixes}'. Use {', '.join(CONVENTIONS)}.")
        self.model = model
        self.languages = model.record.languages
        self.directions = [(source, target) for source, target in model.record.directions]
        self._search = SentenceSearch(model, usable_device(device), int8)
        self._glossary, self._suffixes = glossary, suffixes
        self._directions: dict[tuple[str, str], Direction] = {}
        if not isinstance(glossary, bool):  # a bad one is refused before any text
            self._direction(*self.directions[0])

    @classmethod
    def load(
        cls,
        path: str | Path | None = None,
        *,
        data: str | Path | None = None,
        device: str = "cpu",
        int8: bool = False,
        glossary: str | Path | bool = True,
        suffixes: str | None = None,
    ) -> "Translator":
        """Open a folder of `mnzh export`, by default the package's own; or a checkpoint, with its `data` folder.

        `glossary` is a file to use in place of the model's own, or False for none.
        """
        if data is None:
            model = load_folder(SHIPPED if path is None else Path(path))
        elif path is None:
            raise UserError(f"{data} is given without a checkpoint. Name the one that was trained on it (--model).")
        else:
            model = load_checkpoint(chosen_checkpoint(Path(path)), PreparedFolder(data))
        return cls(model, device, int8, glossary, suffixes)

    def detect(self, text: str) -> str | None:
        """The model's language that the text's script points to, if any."""
        return language_of(text, self.model.text.pipeline.languages)

    @overload
    def translate(self, texts: str, source: str | None = ..., target: str | None = ..., **options: Any) -> str: ...
    @overload
    def translate(
        self, texts: Iterable[str], source: str | None = ..., target: str | None = ..., **options: Any
    ) -> list[str]: ...
    def translate(
        self, texts: str | Iterable[str], source: str | None = None, target: str | None = None, **options: Any
    ) -> str | list[str]:
        """Translate a text, or each of several. They may have any length, and keep their lines."""
        found = self.translate_in_detail([texts] if isinstance(texts, str) else texts, source, target, **options)
        return found[0].text if isinstance(texts, str) else [translation.text for translation in found]

    def translate_in_detail(
        self, texts: Iterable[str], source: str | None = None, target: str | None = None, nbest: int = 1, **options: Any
    ) -> list[Translation]:
        """The same, with scores, the `nbest` candidates and the glossary's terms. Each text is a document."""
        if isinstance(texts, str):
            texts = [texts]
        documents = [text.split("\n") for text in texts]
        lines = (line for document in documents for line in (*document, ""))
        found = self.translate_lines(lines, source, target, nbest=nbest, **options)
        return [_joined(list(itertools.islice(found, len(document) + 1))[:-1], nbest) for document in documents]

    def translate_lines(
        self,
        lines: Iterable[str],
        source: str | None = None,
        target: str | None = None,
        *,
        beam: int = BEAM,
        nbest: int = 1,
        length_penalty: float | None = None,
        memory: bool = True,
        buffer: int = BUFFER_LINES,
    ) -> Iterator[Translation]:
        """One translation for each line, reading no more than `buffer` lines ahead.

        A model that has `memory` carries it from sentence to sentence, until a blank line.
        """
        are_whole = all(isinstance(number, Integral) for number in (beam, nbest, buffer))
        if not (are_whole and 1 <= nbest <= beam <= MOST_BEAM and buffer >= 1):
            raise UserError(f"Give a beam of 1 to {MOST_BEAM}, an n-best of 1 to the beam, and a buffer of 1 or more.")
        if length_penalty is not None:
            check_length_penalty(length_penalty, "The length penalty")
        targets = directions_by_source(self.directions, source, target)
        job = _Job(targets, beam, nbest, length_penalty, memory and self.model.record.memory_length > 0)
        return (translation for texts in _buffers(lines, buffer) for translation in self._translate(texts, job))

    def _translate(self, texts: list[str], job: _Job) -> list[Translation]:
        # Half of the positions, so that the translation fits as well.
        lines = [Line(text, self._direction_of(text, job), self._search.most_tokens // 2) for text in texts]
        if job.remembers:
            self._with_memory(lines, job)
        else:
            by_direction: dict[Direction, list[Line]] = defaultdict(list)
            for line in lines:
                if line.direction is not None:
                    by_direction[line.direction].append(line)
            for direction, own in by_direction.items():
                ids = [sentence.ids for line in own for sentence in line.sentences]
                _hand_out(self._search.alone(ids, self._request(direction, job)), own, direction)
        return [line.translation(job.nbest) for line in lines]

    def _with_memory(self, lines: list[Line], job: _Job) -> None:
        """A document ends at a blank line, and where the direction changes."""
        marked = []
        for line in lines:
            if line.sentences:
                marked.append((line, line.direction is not job.last))
            job.last = line.direction if line.sentences else job.last if line.text.strip() else None
        for direction, group in itertools.groupby(marked, key=lambda item: item[0].direction):
            assert direction is not None
            run = list(group)
            ids = [sentence.ids for line, _ in run for sentence in line.sentences]
            starts = [opens and place == 0 for line, opens in run for place in range(len(line.sentences))]
            found, job.carried = self._search.in_documents(ids, starts, self._request(direction, job), job.carried)
            _hand_out(found, [line for line, _ in run], direction)

    def _request(self, direction: Direction, job: _Job) -> Request:
        penalty = job.length_penalty
        if penalty is None:
            penalty = self.model.record.length_penalty(direction.source, direction.target)
        return Request(direction.source, direction.target, SearchOptions(job.beam, penalty, nbest=job.nbest))

    def _direction_of(self, text: str, job: _Job) -> Direction | None:
        source = next(iter(job.targets)) if len(job.targets) == 1 else self.detect(text)
        return self._direction(source, job.targets[source]) if source in job.targets else None

    def _direction(self, source: str, target: str) -> Direction:
        if (source, target) not in self._directions:
            if isinstance(self._glossary, bool):
                entries = saved_entries(self.model.glossaries if self._glossary else [], source, target)
            else:
                entries = read_glossary(str(self._glossary), self.languages, source, target)
            pipeline = self.model.text.pipeline
            glossary = Glossary(entries, pipeline.languages[source]) if entries else None
            self._directions[source, target] = Direction(pipeline, source, target, glossary, suffixes=self._suffixes)
        return self._directions[source, target]


def _buffers(lines: Iterable[str], most: int) -> Iterator[list[str]]:
    buffer, characters = [], 0
    for line in lines:
        buffer.append(line.removesuffix("\n"))
        characters += len(line)
        if len(buffer) == most or characters >= _BUFFER_CHARACTERS:
            yield buffer
            buffer, characters = [], 0
    if buffer:
        yield buffer


def _hand_out(found: list[list[Hypothesis]], lines: Sequence[Line], direction: Direction) -> None:
    def candidates(sentence: Prepared, own: list[Hypothesis]) -> list[Candidate]:
        return [
            Candidate(direction.finish(one.tokens.tolist(), sentence.values), one.score, len(one.tokens)) for one in own
        ]

    results = iter(found)
    for line in lines:
        line.found = [candidates(sentence, next(results)) for sentence in line.sentences]


def _joined(lines: list[Translation], count: int) -> Translation:
    translated = [line for line in lines if line.source is not None]
    choices = [
        [one.weighted(1 / max(1, len(translated)), "\n" * (number > 0)) for one in line.candidates]
        for number, line in enumerate(lines)
    ]
    first, warning = (translated or lines)[0], next((line.warning for line in lines if line.warning), "")
    terms = [term for line in lines for term in line.terms]
    return Translation(best_joined(choices, count), first.source, first.target, terms, warning)
