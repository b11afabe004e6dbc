"""Works through a file or a pipe for mnzh translate and mnzh convert: lines in flat memory, or a whole document."""

import itertools
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any

from ..conversion.converter import Converter
from ..formats.documents.choosing import open_document
from ..formats.documents.document import Document
from ..formats.plain_text import STANDARD_INPUT, display_name, read_lines, refuse_misread_chinese
from ..progress import shown
from ..storage.outputs import Inputs, output_file, refuse_printing_into
from .buffers import groups
from .documents import DocumentReport, description
from .lines import CONVERSIONS, Translation
from .options import BUFFER_LINES
from .translator import Translator

_MOST_WARNINGS = 5
_MOST_SKIPPED = 10  # that are named, for each reason
_LONGEST_SHOWN = 60  # characters of each
_MOST_DOUBTS = 20  # of a document, which has no --json to show the rest


class Layout(Enum):
    """What is written for each line: its translation, a row for each candidate, or a JSON object."""

    TEXT, CANDIDATES, JSON = auto(), auto(), auto()


def as_json(translation: Translation) -> dict[str, Any]:
    """Return a translation as the object that `mnzh translate --json` prints."""
    return {
        "text": translation.text,
        "source": translation.source,
        "target": translation.target,
        "candidates": [{"text": one.text, "score": round(one.score, 4)} for one in translation.candidates],
        "terms": [term._asdict() for term in translation.terms],
        "warning": translation.warning,
        "confidence": rounded(translation.confidence),
        "remembered": translation.is_remembered,
        "converted": list(translation.converted),
    }


def rounded(confidence: float | None) -> float | None:
    """Return a confidence as JSON has it."""
    return None if confidence is None else round(confidence, 4)


def translate_file(
    translator: Translator,
    path: str,
    out: Path | None,
    encoding: str | None,
    layout: Layout,
    buffer: int | None,
    search: dict[str, Any],
    other_inputs: Inputs = (),
) -> None:
    """Translate the lines of `path` into `out`, or to standard output if that is None.

    `search` holds the options of `Translator.translate_lines`. The output may be neither `path` nor one of
    `other_inputs`, such as the glossary and the model's files.
    """
    is_typed = path == STANDARD_INPUT and sys.stdin.isatty()
    if buffer is None:
        buffer = 1 if is_typed else BUFFER_LINES
    refuse_misread_chinese(path, encoding, display_name(path))
    with _opened(out, [path, *other_inputs]) as file:
        translations: Iterable[Translation]
        translations = translator.translate_lines(read_lines(path, encoding), buffer=buffer, **search)
        if not is_typed and not file.isatty():  # a bar would break into the text
            translations = shown(translations, "translating", _line_count(path, encoding), "lines")
        _write(translations, file, layout, display_name(path))


def convert_file(
    converter: Converter, path: str, out: Path | None, encoding: str | None, to: str, other_inputs: Inputs = ()
) -> None:
    """Convert the lines of `path` into the script `to`. The other arguments are those of `translate_file`."""
    is_typed = path == STANDARD_INPUT and sys.stdin.isatty()
    refuse_misread_chinese(path, encoding, display_name(path))
    with _opened(out, [path, *other_inputs]) as file:
        lines: Iterable[str] = read_lines(path, encoding)
        if not is_typed and not file.isatty():
            lines = shown(lines, "converting", _line_count(path, encoding), "lines")
        for group in groups(lines, 1 if is_typed else BUFFER_LINES, len):
            print(*converter.convert(group, to), sep="\n", file=file, flush=True)


def write_document(
    path: str,
    out: Path | None,
    kind: str,
    encoding: str | None,
    work: Callable[[Document, str], tuple[bytes, DocumentReport]],
    other_inputs: Inputs = (),
) -> None:
    """Write what `work` makes of a document of the format `kind` and its name, and print the report.

    The other arguments are those of `translate_file`.
    """
    inputs, name = [path, *other_inputs], display_name(path)
    if out is None:
        refuse_printing_into(inputs)
    with nullcontext() if out is None else output_file(out, inputs) as written:
        content, report = work(_opened_document(path, kind, encoding), name)
        if written is None:
            sys.stdout.buffer.write(content)
        else:
            written.write_bytes(content)
    _print_report(report, name)


def _opened_document(path: str, kind: str, encoding: str | None) -> Document:
    """A document is read more than once, so one that comes through a pipe is stored first."""
    if path != STANDARD_INPUT and not Path(path).is_fifo():
        return open_document(Path(path), kind, encoding)
    with tempfile.TemporaryDirectory() as folder:
        stored = Path(folder, "piped input")
        stored.write_bytes(sys.stdin.buffer.read() if path == STANDARD_INPUT else Path(path).read_bytes())
        return open_document(stored, kind, encoding, display_name(path))


def _print_report(report: DocumentReport, name: str) -> None:
    remembered = f", {report.remembered:,} of them from the translation memory" if report.remembered else ""
    print(f"{name}: {report.passages:,} passages from {report.source} to {report.target}{remembered}", file=sys.stderr)
    for note, count in report.notes.items():
        print(f"  {note}: {count:,}", file=sys.stderr)
        own = (one for one in report.skipped if description(one.reason, report.source) == note)
        for place, _, text in itertools.islice(own, _MOST_SKIPPED):
            words = " ".join("".join(own if own.isprintable() else " " for own in text[:_LONGEST_SHOWN]).split())
            print(f"    {place}: {words}{'…' * (len(text) > _LONGEST_SHOWN)}".removesuffix(": "), file=sys.stderr)
    for doubt in sorted(report.doubts, key=lambda doubt: doubt.confidence or 0.0)[:_MOST_DOUBTS]:
        _warn(f"{name}, {doubt.place}: {doubt.warning}")
    if report.doubts:
        listed = f" The worst {_MOST_DOUBTS} are listed." if len(report.doubts) > _MOST_DOUBTS else ""
        _warn(f"{len(report.doubts):,} of {report.passages:,} passages are doubtful.{listed}")


@contextmanager
def _opened(out: Path | None, inputs: Inputs) -> Iterator[IO[str]]:
    if out is None:
        refuse_printing_into(inputs)
        yield sys.stdout
    else:
        with output_file(out, inputs) as target, target.open("w", encoding="utf-8", newline="\n") as file:
            yield file


def _line_count(path: str, encoding: str | None) -> int | None:
    """Count the lines of a file. A pipe cannot be read twice, so its count is None."""
    if path == STANDARD_INPUT or not Path(path).is_file():
        return None
    return sum(1 for _ in read_lines(path, encoding))


def _write(translations: Iterable[Translation], file: IO[str], layout: Layout, source_name: str) -> None:
    kept = warned = remembered = number = 0
    converted: Counter[str] = Counter()
    for number, translation in enumerate(translations, 1):
        print(_formatted(translation, number, layout), file=file, flush=True)  # a pipe's reader may be waiting
        if translation.source is None and any(map(str.isalpha, translation.text)):
            kept += 1
        remembered += translation.is_remembered
        converted.update(translation.converted)
        if translation.warning:
            warned += 1
            if warned <= _MOST_WARNINGS:
                _warn(f"{source_name}, line {number}: {translation.warning}")
    if remembered:
        print(f"{remembered:,} of {number:,} lines come from the translation memory.", file=sys.stderr)
    for side, count in converted.items():
        print(CONVERSIONS[side].format(f"{count:,} of {number:,} lines were") + ".", file=sys.stderr)
    if kept:
        _warn(f"{kept:,} lines have no words in a source language's script, and are left as they are.")
    if warned:
        rest = " --json gives the reason for each." if warned > _MOST_WARNINGS and layout is not Layout.JSON else ""
        _warn(f"{warned:,} of {number:,} lines are doubtful.{rest}")


def _formatted(translation: Translation, number: int, layout: Layout) -> str:
    if layout is Layout.CANDIDATES:
        return "\n".join(f"{number}\t{one.score:.4f}\t{one.text}" for one in translation.candidates)
    if layout is Layout.JSON:
        return json.dumps(as_json(translation), ensure_ascii=False)
    return translation.text


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
