"""The public `Translator`, which takes raw text and returns raw text."""

import itertools
import statistics
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, overload

from ..errors import UserError
from ..formats.documents.choosing import check_output_name, format_of, open_document
from ..formats.memories import MemoryFiles
from ..progress import shown
from ..search.beams import Hypothesis, SearchOptions
from ..search.fast import FastSearch
from ..storage.locations import GENERAL_NAME, SHIPPED_NAME
from ..storage.outputs import output_file
from . import path as sentence_path
from .buffers import buffers
from .confidence import Judge, Judgement, unjudged
from .devices import usable_device
from .documents import DocumentJob, DocumentReport
from .engine import Engine, allowed_by_language
from .lines import Line, Translation, joined_lines
from .loading import Model, ModelNames, check_ensemble, load_models
from .options import BEAM, BUFFER_LINES, MOST_BEAM, CommonOptions, TranslationOptions, completed
from .pair_scores import PairScore, score_pairs
from .path import DocumentMemory, Output, Sentence
from .routes import Routes
from .scripts import as_asked
from .searches import BeamSearch
from .signs import Signs

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = ["BEAM", "BUFFER_LINES", "MOST_BEAM", "Translator"]

_DOCUMENT_BUFFER = 200  # passages, so that progress moves often
_ADVICE_OF_SHIPPED = f"--model {GENERAL_NAME} knows more kinds of text."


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
        models = [model] if isinstance(model, Model) else list(model)
        check_ensemble(models, [f"model {number}" for number in range(1, len(models) + 1)])
        self.model = models[0]  # an ensemble has the text settings and the length penalties of its first
        self.languages = self.model.record.languages

        self._device = usable_device(device)
        networks = [member.stacks for member in models]
        for network in networks:
            network.move_to(self._device)
        memory_length = min(member.record.memory_length for member in models)
        self._engine = Engine(networks, self.model.text, allowed_by_language(self.model.text), memory_length)
        self._search = FastSearch(networks, int8)

        most_subwords = self._engine.most_tokens // 2  # so that the translation fits as well
        self.routes = Routes(models, most_subwords, glossary, suffixes, tm)  # for documents and the server; not public
        self.directions = self.routes.directions
        calibrations = self.model.calibrations if len(models) == 1 else {}
        advice = _ADVICE_OF_SHIPPED if self.model.packaged_name == SHIPPED_NAME else ""
        self._judge = Judge(self._engine, self.directions, calibrations, advice)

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
        encoder: str | Path | None = None,
    ) -> "Translator":
        """Open a trained model.

        Args:
            path: A model folder, a recipe's run folder, a checkpoint or its --save-dir, "general", or "shipped",
                which is the default. A list of them is an ensemble.
            data: The bin folder that a checkpoint was trained on.
            device: "cpu", "cuda" or "cuda:N".
            int8: Translate with 8-bit weights, which is faster on a CPU and slightly less exact.
            glossary: A file of terms to use in place of the model's own, or False for none.
            suffixes: What attaches a suffix in traditional script. By default, it is what the training text used.
            tm: A translation memory: a file of pairs, or several. A file that changes is read again at the next call.
            encoder: A folder with the public encoder that the model reads through, to use in place of the hub.
        """
        models = load_models(path, data, encoder)
        return cls(models, device=device, int8=int8, glossary=glossary, suffixes=suffixes, tm=tm)

    def detect(self, text: str) -> str | None:
        """Return the model's language that the text's script points to, or None if there is none."""
        return self.routes.detect(text)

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
            target: The language to translate into. By default, it is the model's other language. A code with a script
                that the model does not write, such as mn_Mong or zh_Hant, gets a conversion of the translation.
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
        options = completed(options)
        return self._translated(self.routes.cut_lines(lines, source, target, ahead=options["buffer"]), options)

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
        choice = self.routes.chosen(source, target)
        document = DocumentMemory() if memory else None
        scores: list[PairScore] = []
        for first in range(0, len(sources), BUFFER_LINES):
            own = slice(first, first + BUFFER_LINES)
            pairs = self.routes.whole_pairs(sources[own], targets[own], choice, first + 1)
            scores += score_pairs(*pairs, self._engine, document)
        return scores[0] if isinstance(texts, str) else scores

    def translate_document(
        self,
        path: str | Path,
        out: str | Path,
        source: str | None = None,
        target: str | None = None,
        *,
        format: str | None = None,
        encoding: str | None = None,
        vertical: bool = False,
        **options: "Unpack[CommonOptions]",
    ) -> DocumentReport:
        """Write a document's translation, in the same format and with only its text changed, and report on it.

        Args:
            path: The document.
            out: The file to write. It is replaced only once the whole is translated.
            source: The language to translate from. By default, it is the one that most of the text is in.
            target: The language to translate into. By default, it is the model's other language.
            format: One such as "docx" or "html". By default, the file's name tells it, or else its content.
            encoding: That of a file of text. By default, it is guessed.
            vertical: Set traditional script in columns, in docx and HTML.
            options: Those of `translate`.
        """
        path, out = Path(path), Path(out)
        kind = format or format_of(path)
        check_output_name(out, kind)
        with output_file(out, [path, *self.routes.memory_files.paths]) as written:
            job = DocumentJob(open_document(path, kind, encoding), str(path), self.routes, source, target, vertical)
            content, report = self.translate_job(job, **options)
            written.write_bytes(content)
        return report

    # What follows is for the commands and the server, and is not public.

    @property
    def has_memory(self) -> bool:
        """Whether the model remembers the earlier sentences of a document."""
        return self._engine.memory_length > 0

    def translate_job(self, job: DocumentJob, **options: "Unpack[CommonOptions]") -> tuple[bytes, DocumentReport]:
        """Translate the passages of an open document, showing progress if that takes long."""
        options.setdefault("buffer", _DOCUMENT_BUFFER)
        found = self.translate_lines(job.lines, job.source, job.target, **options)
        return job.finish(shown(found, "translating", len(job.lines), "passages"))

    def translate_sentences(
        self, sentences: Sequence[Sentence], options: TranslationOptions, document: DocumentMemory
    ) -> tuple[list[list[Output[Hypothesis]]], list[Judgement]]:
        """Return the outputs and the judgement of each sentence, which go on from a `document`."""
        search = self._beam_search(options)
        outputs = sentence_path.translate(sentences, self._engine, search, document if options["memory"] else None)
        outputs = as_asked(outputs, sentences)
        if not options["confidence"]:
            return outputs, unjudged(sentences)
        return outputs, self._judge.judgements(sentences, [own[0].hypothesis for own in outputs])

    def _translated(self, lines: Iterator[Line], options: TranslationOptions) -> Iterator[Translation]:
        document = DocumentMemory()
        for buffer in buffers(lines, options["buffer"]):
            outputs, judgements = self.translate_sentences(buffer.sentences, options, document)
            for line, own in buffer.places_by_line():
                yield line.translation(outputs[own], options["nbest"], judgements[own])

    def _beam_search(self, options: TranslationOptions) -> BeamSearch:
        by_direction = {}
        for source, target in self.directions:
            penalty = self._length_penalty(source, target, options["length_penalty"])
            by_direction[source, target] = SearchOptions(options["beam"], penalty, nbest=options["nbest"])
        is_sparing = self.model.record.aligned_encoder is not None
        return BeamSearch(self._search, by_direction, self._device, is_sparing=is_sparing)

    def _length_penalty(self, source: str, target: str, given: float | None) -> float:
        return self.model.record.length_penalty(source, target) if given is None else given


def translations_with_signs(
    translator: Translator, lines: Iterable[str], source: str, target: str
) -> Iterator[tuple[str, Signs | None]]:
    """Yield each line's translation with the mean of its sentences' signs, which is None if the model saw none."""
    options, document = completed({"confidence": False}), DocumentMemory()
    for buffer in buffers(translator.routes.cut_lines(lines, source, target, ahead=BUFFER_LINES), BUFFER_LINES):
        outputs, judgements = translator.translate_sentences(buffer.sentences, options, document)
        signs = translator._judge.signs(buffer.sentences, [own[0].hypothesis for own in outputs])
        for line, own in buffer.places_by_line():
            found = [signs[place] for place in range(own.start, own.stop) if place in signs]
            mean = Signs(*map(statistics.fmean, zip(*found, strict=True))) if found else None
            yield line.translation(outputs[own], 1, judgements[own]).text, mean


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)
