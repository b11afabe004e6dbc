"""Works through a file or a pipe for mnzh translate and mnzh convert: lines in flat memory, or a whole document."""

import itertools
import json
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any

from ..conversion.converter import Converter
from ..formats.documents.choosing import open_document
from ..formats.documents.document import Document
from ..formats.plain_text import STANDARD_INPUT, display_name, read_lines, refuse_misread_chinese
from ..inference.documents import DocumentReport, description
from ..inference.pipeline import BUFFER_LINES, buffers
from ..inference.results import CONVERSIONS, Translation
from ..inference.translator import Translator
from ..progress import counter
from ..storage.outputs import Inputs, output_file, refuse_printing_into

_MOST_WARNINGS = 5
_MOST_SKIPPED = 10  # that are named, for each reason
_LONGEST_SHOWN = 60  # characters of each
_MOST_DOUBTS = 20  # of a document, which has no --json to show the rest


class LineFormat(Enum):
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
        "confidence": translation.rounded_confidence,
        "remembered": translation.is_remembered,
        "converted": list(translation.converted),
    }


def translate_file(
    translator: Translator,
    path: str,
    out: Path | None,
    encoding: str | None,
    line_format: LineFormat,
    buffer: int | None,
    search: dict[str, Any],
    other_inputs: Inputs = (),
) -> None:
    """Translate the lines of `path` into `out`, or to standard output if that is None.

    `search` holds the arguments of `Translator.pipeline`. The output may be neither `path` nor one of
    `other_inputs`, such as the glossary and the model's files.
    """
    pipeline = translator.pipeline(buffer=BUFFER_LINES if buffer is None else buffer, **search)
    name, counts = display_name(path), Counter[str]()
    refuse_misread_chinese(path, encoding, name)
    with _opened(out, [path, *other_inputs]) as file:
        for lines in _read_buffers(path, encoding, buffer, "translating", file):
            for translation in pipeline.translate(lines):
                _count(translation, counts, name)
                print(_formatted(translation, counts["lines"], line_format), file=file)
            file.flush()  # A pipe's reader may be waiting.
        _print_counts(counts, line_format)


def convert_file(
    converter: Converter, path: str, out: Path | None, encoding: str | None, to: str, other_inputs: Inputs = ()
) -> None:
    """Convert the lines of `path` into the script `to`. The other arguments are those of `translate_file`."""
    refuse_misread_chinese(path, encoding, display_name(path))
    with _opened(out, [path, *other_inputs]) as file:
        for lines in _read_buffers(path, encoding, None, "converting", file):
            print(*converter.convert(lines, to), sep="\n", file=file, flush=True)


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


def _read_buffers(path: str, encoding: str | None, size: int | None, label: str, out: IO[str]) -> Iterator[list[str]]:
    """Yield the input's lines in lists, and show the progress through them. By default, typed lines come one by one."""
    is_typed = path == STANDARD_INPUT and sys.stdin.isatty()
    lists = buffers(read_lines(path, encoding), size or (1 if is_typed else BUFFER_LINES))
    if is_typed or out.isatty():  # A bar would break into the text.
        yield from lists
        return
    is_file = path != STANDARD_INPUT and Path(path).is_file()  # A pipe cannot be read twice, so it is not counted.
    with counter(label, sum(1 for _ in read_lines(path, encoding)) if is_file else None, 0, "lines") as bar:
        for lines in lists:
            yield lines
            bar.update(len(lines))


def _count(translation: Translation, counts: Counter[str], name: str) -> None:
    """Add a line to the `counts`, and print its warning if it is among the first."""
    counts["lines"] += 1
    counts["left"] += translation.source is None and any(map(str.isalpha, translation.text))
    counts["remembered"] += translation.is_remembered
    counts["doubtful"] += bool(translation.warning)
    counts.update(translation.converted)
    if translation.warning and counts["doubtful"] <= _MOST_WARNINGS:
        _warn(f"{name}, line {counts['lines']}: {translation.warning}")


def _print_counts(counts: Counter[str], line_format: LineFormat) -> None:
    def share(kind: str) -> str:
        return f"{counts[kind]:,} of {counts['lines']:,} lines"

    if counts["remembered"]:
        print(f"{share('remembered')} come from the translation memory.", file=sys.stderr)
    for side in filter(CONVERSIONS.__contains__, counts):
        print(CONVERSIONS[side].format(f"{share(side)} were") + ".", file=sys.stderr)
    if counts["left"]:
        _warn(f"{counts['left']:,} lines have no words in a source language's script, and are left as they are.")
    if counts["doubtful"]:
        has_more = counts["doubtful"] > _MOST_WARNINGS and line_format is not LineFormat.JSON
        _warn(f"{share('doubtful')} are doubtful." + " --json gives the reason for each." * has_more)


def _formatted(translation: Translation, number: int, line_format: LineFormat) -> str:
    if line_format is LineFormat.CANDIDATES:
        return "\n".join(f"{number}\t{one.score:.4f}\t{one.text}" for one in translation.candidates)
    if line_format is LineFormat.JSON:
        return json.dumps(as_json(translation), ensure_ascii=False)
    return translation.text


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
