"""Opens an uploaded document, has it translated or converts it, and writes it back. A worker process runs this."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ..conversion.converter import Converter
from ..errors import UserError
from ..formats.documents import choosing
from ..formats.documents.document import Document
from ..formats.documents.nodes import plain_text
from ..formats.limits import Allowance, TooLarge
from ..inference.documents import DocumentJob, DocumentReport, convert_document
from ..inference.languages import ModelLanguages
from ..inference.results import Translation
from ..text.languages import subtags
from ..text.pipeline import Language
from ..text.scripts import weighted_length
from .batching import RequestOptions
from .downloads import Download
from .refusals import Refusal, without_options

_MEAN_PASSAGE, _LONGEST_PASSAGE = 100, 20_000  # characters; the model's thread cuts a passage in one go
_MOST_LISTED, _LONGEST_EXCERPT = 200, 200
_IN_PARTS = "Split it, or use the command mnzh translate."


class Upload(NamedTuple):
    """A document as its sender gave it, with what is to be done with it."""

    name: str
    content: bytes
    choice: RequestOptions
    is_vertical: bool
    is_only_converted: bool
    allowance: Allowance
    scripts: dict[str, list[str]]  # of each of the model's languages
    directions: list[tuple[str, str]]


class Passages(NamedTuple):
    """The lines of a document that the model is to translate."""

    lines: list[str]
    choice: RequestOptions


class Finished(NamedTuple):
    """A document as it goes back, with the fields of its report."""

    download: Download
    report: dict[str, Any]


def finish(upload: Upload, folder: Path, translate: Callable[[Passages], list[Translation]]) -> Finished:
    """Do with a document what its sender asked, or refuse with the reason. `folder` is for a temporary file."""
    name, choice, document = upload.name, upload.choice, _opened(upload, folder)
    if upload.is_vertical and not document.can_be_vertical:
        raise Refusal(400, "not_vertical", f"{name} is neither docx nor HTML, so it cannot be set vertically.")
    languages = {code: Language(code, scripts=scripts) for code, scripts in upload.scripts.items()}
    model = ModelLanguages(languages, upload.directions)
    with _refused_as("target", "Choose another target."):
        is_converted = upload.is_only_converted or _needs_only_another_script(document, choice, model)
        if is_converted:
            converter = Converter(suffixes=choice.suffixes or "nnbsp")
            content, report = convert_document(document, name, converter, str(choice.target), upload.is_vertical)
        else:
            job = DocumentJob(document, name, model, choice.source, choice.target, upload.is_vertical)
            if any(len(line) > _LONGEST_PASSAGE for line in job.lines):
                raise TooLarge(f"{name} has a paragraph of over {_LONGEST_PASSAGE:,} characters. {_IN_PARTS}")
            passages = Passages(job.lines, choice._replace(source=job.source, target=job.target))
            content, report = job.finish(translate(passages))
    if not report.passages and not (is_converted and upload.is_vertical):
        notes = "".join(f"; {description}: {count:,}" for description, count in report.notes.items())
        raise Refusal(400, "nothing", f"{name} has nothing to put into {report.target}{notes}. Check the languages.")
    path = Path(name.removesuffix(".gz"))
    return Finished(Download(f"{path.stem}.{report.target}{path.suffix}", content), _fields_of(report))


def _opened(upload: Upload, folder: Path) -> Document:
    extension = choosing.extension_of(Path(upload.name))
    path = folder / ("upload" + (extension if extension[1:].isalnum() and len(extension) < 12 else ""))
    path.write_bytes(upload.content)
    try:
        with _refused_as("format", "Save it as docx."):
            kind = choosing.format_of(path, upload.name)
        with _refused_as("unreadable", "Save it again, in UTF-8 if it is text."):
            document = choosing.open_document(path, kind, name=upload.name, allowance=upload.allowance)
    except Refusal as refusal:
        raise Refusal(refusal.status, refusal.code, refusal.message.replace(str(path), upload.name)) from None
    most = _MEAN_PASSAGE * upload.allowance.passages
    if sum(len(plain_text(passage.content)) for passage in document.passages) > most:
        raise Refusal(413, "too_large", f"{upload.name} has over {most:,} characters. {_IN_PARTS}")
    return document


@contextmanager
def _refused_as(code: str, remedy: str) -> Iterator[None]:
    try:
        yield
    except TooLarge as error:
        raise Refusal(413, "too_large", str(error)) from None
    except UserError as error:
        raise Refusal(400, code, without_options(str(error), remedy)) from None


def _needs_only_another_script(document: Document, choice: RequestOptions, model: ModelLanguages) -> bool:
    """Tell whether the source is left open, and most of the text is in the language whose script the target names."""
    if choice.source is not None or choice.target is None or len(subtags(choice.target)) == 1:
        return False
    sizes: Counter[str] = Counter()
    for text in (plain_text(passage.content) for passage in document.passages):
        if language := model.detect(text):
            sizes[subtags(language)[0]] += weighted_length(text)
    return max(sizes, key=sizes.__getitem__, default=None) == subtags(choice.target)[0]


def _fields_of(report: DocumentReport) -> dict[str, Any]:
    doubts = [
        {**doubt._asdict(), "text": doubt.text[:_LONGEST_EXCERPT], "causes": [own._asdict() for own in doubt.causes]}
        for doubt in report.doubts[:_MOST_LISTED]
    ]
    skipped = [
        {"place": own.place, "text": own.text[:_LONGEST_EXCERPT], "code": own.reason.name, "reason": own.reason.value}
        for own in report.skipped[:_MOST_LISTED]
    ]
    counts = {"passages": report.passages, "doubtful": len(report.doubts), "leftAlone": len(report.skipped)}
    return {**counts, "doubts": doubts, "skipped": skipped, "notes": report.notes}
