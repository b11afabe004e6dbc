"""The public `Translator`, which takes raw text and returns raw text."""

from collections.abc import Iterable, Iterator, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, TypedDict, overload

from ..errors import UserError
from ..formats.documents.choosing import check_output_name, format_of, open_document
from ..formats.memories import MemoryFiles
from ..modules.tensors import usable_device
from ..progress import shown
from ..search.beam_search import check_length_penalty
from ..storage.locations import GENERAL_NAME, SHIPPED_NAME
from ..storage.outputs import output_file
from .backend import BEAM, DocumentMemory, FastBackend, SearchSettings
from .confidence import ConfidenceEstimator
from .directions import Router
from .documents import DocumentJob, DocumentReport
from .loading import Model, ModelNames, check_ensemble, load_models
from .pipeline import BUFFER_LINES, TranslationPipeline, buffers
from .results import PairScore, Translation, join_texts, split_texts

if TYPE_CHECKING:
    from typing_extensions import Unpack

MOST_BEAM = 100
_DOCUMENT_BUFFER = 200  # passages, so that progress moves often
_ADVICE_OF_SHIPPED = f"--model {GENERAL_NAME} knows more kinds of text."


class CommonOptions(TypedDict, total=False):
    """The options of `TranslationOptions` but `nbest`, which `translate_in_detail` also takes by position."""

    beam: int
    length_penalty: float | None
    memory: bool
    buffer: int
    confidence: bool


class TranslationOptions(CommonOptions, total=False):
    """The keyword arguments of `Translator`'s three ways to translate.

    Attributes:
        beam: The width of the search, from 1 to 100.
        nbest: The number of candidates to return, from 1 to the beam.
        length_penalty: A score is the log-probability over the length to this power. None stands for the model's own.
        memory: Whether a model with document memory uses it.
        buffer: The number of lines that are read ahead, and batched by length.
        confidence: Whether to estimate each translation's confidence, and warn of a low one.
    """

    nbest: int


_DEFAULTS = TranslationOptions(
    beam=BEAM, nbest=1, length_penalty=None, memory=True, buffer=BUFFER_LINES, confidence=True
)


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

        self._backend = FastBackend(models, usable_device(device), int8)
        self.router = Router(models, glossary, suffixes, tm)  # for documents and the server; not public
        self.directions = self.router.directions
        calibrations = self.model.calibrations if len(models) == 1 else {}
        advice = _ADVICE_OF_SHIPPED if self.model.packaged_name == SHIPPED_NAME else ""
        self._estimator = ConfidenceEstimator(self._backend, self.directions, calibrations, advice)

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
        return self.router.detect(text)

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
        texts, pipeline = _listed(texts), self.pipeline(source, target, nbest=nbest, **options)
        lines = []
        for buffer in buffers(split_texts(texts), options.get("buffer", BUFFER_LINES)):
            lines += pipeline.translate(buffer)
        return join_texts(texts, lines, nbest)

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
        pipeline = self.pipeline(source, target, **options)  # Bad options are refused before any line is asked for.
        lists = buffers(lines, options.get("buffer", BUFFER_LINES))
        return (translation for buffer in lists for translation in pipeline.translate(buffer))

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
        pipeline = self.pipeline(source, target, memory=memory)
        scores: list[PairScore] = []
        for first in range(0, len(sources), BUFFER_LINES):
            scores += pipeline.score(sources[first : first + BUFFER_LINES], targets[first : first + BUFFER_LINES])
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
        with output_file(out, [path, *self.router.memory_files.paths]) as written:
            job = DocumentJob(open_document(path, kind, encoding), str(path), self.router, source, target, vertical)
            content, report = self.translate_job(job, **options)
            written.write_bytes(content)
        return report

    # What follows is for the commands and the server, and is not public.

    def pipeline(
        self, source: str | None = None, target: str | None = None, **options: "Unpack[TranslationOptions]"
    ) -> TranslationPipeline:
        """Check the options of a call, and return a pipeline for one text."""
        if unknown := options.keys() - _DEFAULTS.keys():
            raise TypeError(f"There is no option '{min(unknown)}'. The options are {', '.join(_DEFAULTS)}.")
        options = _DEFAULTS | options
        beam, nbest, buffer = options["beam"], options["nbest"], options["buffer"]
        are_whole = all(isinstance(number, Integral) for number in (beam, nbest, buffer))
        if not (are_whole and 1 <= nbest <= beam <= MOST_BEAM and buffer >= 1):
            raise UserError(f"Give a beam of 1 to {MOST_BEAM}, an n-best of 1 to the beam, and a buffer of 1 or more.")
        if options["length_penalty"] is not None:
            check_length_penalty(options["length_penalty"], "The length penalty")
        return TranslationPipeline(
            self._backend,
            self.router,
            self.router.chosen(source, target),
            SearchSettings(beam, nbest, options["length_penalty"]),
            DocumentMemory() if options["memory"] and self._backend.memory_length else None,
            self._estimator if options["confidence"] else None,
        )

    def translate_job(self, job: DocumentJob, **options: "Unpack[CommonOptions]") -> tuple[bytes, DocumentReport]:
        """Translate the passages of an open document, showing progress if that takes long."""
        options.setdefault("buffer", _DOCUMENT_BUFFER)
        found = self.translate_lines(job.lines, job.source, job.target, **options)
        return job.finish(list(shown(found, "translating", len(job.lines), "passages")))


def _listed(texts: str | Iterable[str]) -> list[str]:
    return [texts] if isinstance(texts, str) else list(texts)
