"""The public `Translator`, which takes raw text and returns raw text."""

import itertools
import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple, overload

from ..errors import UserError
from ..formats.memories import MemoryFiles, WatchedFiles
from ..search.beams import Hypothesis, SearchOptions
from ..search.fast import FastSearch
from ..text.direction import Direction
from ..text.normalising.suffixes import CONVENTIONS
from . import path as sentence_path
from .confidence import Judge, unjudged
from .detection import directions_by_source, language_of
from .devices import usable_device
from .directions import open_direction, open_memory
from .engine import Engine, allowed_by_language
from .lines import Line, Translation, joined_lines
from .loading import Model, ModelNames, check_ensemble, load_models, shared_directions
from .options import BEAM, BUFFER_LINES, MOST_BEAM, CommonOptions, TranslationOptions, completed
from .pair_scores import PairScore, score_pairs
from .path import DocumentMemory, Output, Segment, Sentence
from .searches import BeamSearch
from .signs import Signs

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["BEAM", "BUFFER_LINES", "MOST_BEAM", "Translator"]

_BUFFER_CHARACTERS = 200_000


class Translator:
    """Translates and scores raw text with a trained model, or with an ensemble.

    Open one with `Translator.load`, and use it from one thread at a time. A mistake of the caller's raises `UserError`.

    Attributes:
        languages: The codes of the model's languages.
        directions: The (source, target) pairs of languages that it translates.
    """

    def __init__(
        self,
        model: Model | Sequence[Model],
        device: str = "cpu",
        int8: bool = False,
        glossary: str | Path | bool = True,
        suffixes: str | None = None,
        tm: MemoryFiles = None,
    ) -> None:
        """Use models that are already open, and move them to the device. `load` describes the other arguments."""
        if suffixes not in (None, *CONVENTIONS):
            raise UserError(f"There is no suffix convention '{suffixes}'. Use {', '.join(CONVENTIONS)}.")
        models = [model] if isinstance(model, Model) else list(model)
        check_ensemble(models, [f"model {number}" for number in range(1, len(models) + 1)])
        self.model = models[0]  # an ensemble has the text settings and the length penalties of its first
        self.languages = self.model.record.languages
        self.directions = shared_directions(models)

        self._device = usable_device(device)
        networks = [member.stacks for member in models]
        for network in networks:
            network.move_to(self._device)
        memory_length = min(member.record.memory_length for member in models)
        self._engine = Engine(networks, self.model.text, allowed_by_language(self.model.text), memory_length)
        self._search = FastSearch(networks, int8)

        self._saved_glossaries = list(self.model.glossaries)
        for member in models[1:]:
            self._saved_glossaries += [own for own in member.glossaries if own not in self._saved_glossaries]
        self._glossary, self._suffixes = glossary, suffixes
        self._directions: dict[tuple[str, str], Direction] = {}
        self._memory_files = WatchedFiles(tm, self.languages)
        self._judge = Judge(self._engine, self.directions, self.model.calibrations if len(models) == 1 else {})
        if tm or not isinstance(glossary, bool):  # a bad file is refused before any text
            self._direction(*self.directions[0])

    @classmethod
    def load(
        cls,
        path: ModelNames = None,
        *,
        data: str | Path | None = None,
        device: str = "cpu",
        int8: bool = False,
        glossary: str | Path | bool = True,
        suffixes: str | None = None,
        tm: MemoryFiles = None,
    ) -> "Translator":
        """Open a trained model.

        Args:
            path: A model folder, a recipe's run folder, a checkpoint or its --save-dir, or "shipped", which is the
                default. A list of them is an ensemble.
            data: The bin folder that a checkpoint was trained on.
            device: "cpu", "cuda" or "cuda:N".
            int8: Translate with 8-bit weights, which is faster on a CPU and slightly less exact.
            glossary: A file of terms to use in place of the model's own, or False for none.
            suffixes: What attaches a suffix in traditional script. By default, it is what the training text used.
            tm: A translation memory: a file of pairs, or several. A file that changes is read again at the next call.
        """
        return cls(load_models(path, data), device=device, int8=int8, glossary=glossary, suffixes=suffixes, tm=tm)

    def detect(self, text: str) -> str | None:
        """Return the model's language that the text's script points to, or None if there is none."""
        return language_of(text, self.model.text.pipeline.languages)

    @overload
    def translate(  # type: ignore[overload-overlap]
        self, texts: str, source: str | None = ..., target: str | None = ..., **options: "Unpack[TranslationOptions]"
    ) -> str: ...
    @overload
    def translate(
        self,
        texts: Iterable[str],
        source: str | None = ...,
        target: str | None = ...,
        **options: "Unpack[TranslationOptions]",
    ) -> list[str]: ...
    def translate(
        self,
        texts: str | Iterable[str],
        source: str | None = None,
        target: str | None = None,
        **options: "Unpack[TranslationOptions]",
    ) -> str | list[str]:
        """Return the translation of a text, or a list with that of each of several texts.

        Args:
            texts: Each is a document of any length, and keeps its lines.
            source: The language of the texts. By default, each line's script tells it.
            target: The language to translate into. By default, it is the model's other language.
            options: Those of `TranslationOptions`, such as `beam`, `length_penalty` and `memory`.
        """
        options.setdefault("confidence", False)  # a string could not show it
        translations = [translation.text for translation in self.translate_in_detail(texts, source, target, **options)]
        return translations[0] if isinstance(texts, str) else translations

    def translate_in_detail(
        self,
        texts: str | Iterable[str],
        source: str | None = None,
        target: str | None = None,
        nbest: int = 1,
        **options: "Unpack[CommonOptions]",
    ) -> list[Translation]:
        """Return a `Translation` for each text, with its `nbest` candidates, their scores and the glossary's terms.

        A string is one text, and gives a list of one. The other arguments are those of `translate`.
        """
        documents = [text.split("\n") for text in _listed(texts)]
        lines = (line for document in documents for line in (*document, ""))  # a blank line ends a document
        remaining = self.translate_lines(lines, source, target, nbest=nbest, **options)
        translations = []
        for document in documents:
            *own, _blank = itertools.islice(remaining, len(document) + 1)
            translations.append(joined_lines(own, nbest))
        return translations

    def translate_lines(
        self,
        lines: Iterable[str],
        source: str | None = None,
        target: str | None = None,
        **options: "Unpack[TranslationOptions]",
    ) -> Iterator[Translation]:
        """Yield a `Translation` for each line, reading no more than `buffer` lines ahead.

        A model with memory carries it from sentence to sentence, until a blank line. `lines` may be an open file. The
        other arguments are those of `translate`.
        """
        if isinstance(lines, str):
            lines = lines.removesuffix("\n").split("\n")
        # The work is in a generator of its own, so that bad options are refused before the first line is asked for.
        return self._translated(lines, directions_by_source(self.directions, source, target), completed(options))

    @overload
    def score(  # type: ignore[overload-overlap]
        self,
        texts: str,
        translations: str,
        source: str | None = ...,
        target: str | None = ...,
        *,
        memory: bool = ...,
    ) -> PairScore: ...
    @overload
    def score(
        self,
        texts: Iterable[str],
        translations: Iterable[str],
        source: str | None = ...,
        target: str | None = ...,
        *,
        memory: bool = ...,
    ) -> list[PairScore]: ...
    def score(
        self,
        texts: str | Iterable[str],
        translations: str | Iterable[str],
        source: str | None = None,
        target: str | None = None,
        *,
        memory: bool = False,
    ) -> PairScore | list[PairScore]:
        """Return the `PairScore` of a sentence and its translation, or a list with that of each of several pairs.

        Args:
            texts: Each is read as one sentence.
            translations: One for each text.
            source: The language of the texts. By default, each text's script tells it.
            target: The language of the translations. By default, it is the model's other language.
            memory: Read the pairs as consecutive sentences, in which a blank pair ends a document. By default, each
                pair is scored alone.
        """
        sources, targets = _listed(texts), _listed(translations)
        if len(sources) != len(targets):
            raise UserError(f"There are {len(sources):,} texts and {len(targets):,} translations. Give one for each.")
        target_of = directions_by_source(self.directions, source, target)
        document = DocumentMemory() if memory else None
        scores: list[PairScore] = []
        for first in range(0, len(sources), BUFFER_LINES):
            part = slice(first, first + BUFFER_LINES)
            sentences = []
            for number, text in enumerate(sources[part], first + 1):
                direction = self._direction_of(text, target_of) or self._first_direction(target_of)
                sentences.append(sentence_path.prepare(Segment(f"pair {number}", text), direction))
            scores += score_pairs(sentences, targets[part], self._engine, document)
        return scores[0] if isinstance(texts, str) else scores

    def _translated(
        self, texts: Iterable[str], target_of: dict[str, str], options: TranslationOptions
    ) -> Iterator[Translation]:
        for searched in self._searched(texts, target_of, options):
            if options["confidence"]:
                judgements = self._judge.judgements(searched.sentences, searched.best)
            else:
                judgements = unjudged(searched.sentences)
            for line, own in searched.places_by_line():
                yield line.translation(searched.outputs[own], options["nbest"], judgements[own])

    def _searched(
        self, texts: Iterable[str], target_of: dict[str, str], options: TranslationOptions
    ) -> Iterator["_Searched"]:
        search = self._beam_search(target_of, options)
        document = DocumentMemory() if options["memory"] else None
        most_subwords = self._engine.most_tokens // 2  # so that the translation fits as well
        for buffer in _buffers(texts, options["buffer"]):
            self._follow_memory_files()
            lines = [
                Line(text, self._direction_of(text, target_of), most_subwords, name=f"line {number}")
                for number, text in buffer
            ]
            sentences = [sentence for line in lines for sentence in line.sentences]
            yield _Searched(lines, sentences, sentence_path.translate(sentences, self._engine, search, document))

    def _follow_memory_files(self) -> None:
        """Read the translation memory again if a file of it has changed, so that a correction holds at once."""
        if self._memory_files.have_changed():
            for (source, target), direction in self._directions.items():
                direction.translation_memory = open_memory(self._memory_files.arguments, self.languages, source, target)
            self._memory_files.mark_as_read()

    def _beam_search(self, target_of: dict[str, str], options: TranslationOptions) -> BeamSearch:
        by_direction = {}
        for source, target in target_of.items():
            penalty = self._length_penalty(source, target, options["length_penalty"])
            by_direction[source, target] = SearchOptions(options["beam"], penalty, nbest=options["nbest"])
        return BeamSearch(self._search, by_direction, self._device)

    def _length_penalty(self, source: str, target: str, given: float | None) -> float:
        return self.model.record.length_penalty(source, target) if given is None else given

    def _direction_of(self, text: str, target_of: dict[str, str]) -> Direction | None:
        """Return the text's direction, or None if its script is that of no source language in `target_of`."""
        if len(target_of) == 1 or not text.strip():
            return self._first_direction(target_of)
        source = self.detect(text)
        return self._direction(source, target_of[source]) if source in target_of else None

    def _first_direction(self, target_of: dict[str, str]) -> Direction:
        source, target = next(iter(target_of.items()))
        return self._direction(source, target)

    def _direction(self, source: str, target: str) -> Direction:
        if (source, target) not in self._directions:
            self._directions[source, target] = open_direction(
                self.model.text,
                source,
                target,
                saved=self._saved_glossaries,
                glossary=self._glossary,
                suffixes=self._suffixes,
                memories=self._memory_files.arguments,
            )
        return self._directions[source, target]


class _Searched(NamedTuple):
    """A buffer of lines, with the outputs of all their sentences."""

    lines: list[Line]
    sentences: list[Sentence]
    outputs: list[list[Output[Hypothesis]]]

    @property
    def best(self) -> list[Hypothesis | None]:
        return [own[0].hypothesis for own in self.outputs]

    def places_by_line(self) -> Iterator[tuple[Line, slice]]:
        ends = itertools.accumulate((len(line.sentences) for line in self.lines), initial=0)
        return zip(self.lines, itertools.starmap(slice, itertools.pairwise(ends)), strict=True)


def translations_with_signs(
    translator: Translator, lines: Iterable[str], source: str, target: str
) -> Iterator[tuple[str, Signs | None]]:
    """Yield each line's translation with the mean of its sentences' signs, which is None if the model saw none."""
    for searched in translator._searched(lines, {source: target}, completed({})):
        signs, judgements = translator._judge.signs(searched.sentences, searched.best), unjudged(searched.sentences)
        for line, own in searched.places_by_line():
            text = line.translation(searched.outputs[own], 1, judgements[own]).text
            found = [signs[place] for place in range(own.start, own.stop) if place in signs]
            yield text, Signs(*map(statistics.fmean, zip(*found, strict=True))) if found else None


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)


def _buffers(lines: Iterable[str], most: int) -> Iterator[list[tuple[int, str]]]:
    """Group the lines, each with its number, into lists of at most `most`, or fewer if they are long."""
    buffer, characters = [], 0
    for number, line in enumerate(lines, 1):
        buffer.append((number, line.removesuffix("\n")))
        characters += len(line)
        if len(buffer) == most or characters >= _BUFFER_CHARACTERS:
            yield buffer
            buffer, characters = [], 0
    if buffer:
        yield buffer
