"""Translating a file or a pipe, in flat memory."""

import json
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any

from ..files import Inputs, output_file, refuse_printing_into
from ..formats.plain_text import STANDARD_INPUT, display_name, read_lines
from ..progress import shown
from .lines import Translation
from .options import BUFFER_LINES
from .translator import Translator

_MOST_WARNINGS = 5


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
    with _opened(out, [path, *other_inputs]) as file:
        translations: Iterable[Translation]
        translations = translator.translate_lines(read_lines(path, encoding), buffer=buffer, **search)
        if not is_typed and not file.isatty():  # a bar would break into the text
            translations = shown(translations, "translating", _line_count(path, encoding), "lines")
        _write(translations, file, layout, display_name(path))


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
    for number, translation in enumerate(translations, 1):
        print(_formatted(translation, number, layout), file=file, flush=True)  # a pipe's reader may be waiting
        if translation.source is None and any(map(str.isalpha, translation.text)):
            kept += 1
        remembered += translation.is_remembered
        if translation.warning:
            warned += 1
            if warned <= _MOST_WARNINGS:
                _warn(f"{source_name}, line {number}: {translation.warning}")
    if remembered:
        print(f"{remembered:,} of {number:,} lines come from the translation memory.", file=sys.stderr)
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
