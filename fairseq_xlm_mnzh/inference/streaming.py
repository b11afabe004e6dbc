"""Translating a file or a pipe, in flat memory."""

import json
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum, auto
from pathlib import Path
from typing import IO, Any

from ..files import replacing_file
from ..progress import shown
from ..reading.decoding import STANDARD_INPUT, display_name, read_lines
from .lines import Translation
from .translator import BUFFER_LINES, Translator

_MOST_WARNINGS = 5


class Layout(Enum):
    TEXT, CANDIDATES, JSON = auto(), auto(), auto()


def as_json(translation: Translation) -> dict[str, Any]:
    return {
        "text": translation.text,
        "source": translation.source,
        "target": translation.target,
        "candidates": [{"text": one.text, "score": round(one.score, 4)} for one in translation.candidates],
        "terms": [term._asdict() for term in translation.terms],
        "warning": translation.warning,
    }


def translate_file(
    translator: Translator,
    path: str,
    out: Path | None,
    encoding: str | None,
    layout: Layout,
    buffer: int | None,
    search: dict[str, Any],
) -> None:
    is_typed = path == STANDARD_INPUT and sys.stdin.isatty()
    buffer = buffer if buffer is not None else 1 if is_typed else BUFFER_LINES
    translations = translator.translate_lines(read_lines(path, encoding), buffer=buffer, **search)
    total = sum(1 for _ in read_lines(path, encoding)) if path != STANDARD_INPUT and Path(path).is_file() else None
    is_watched = is_typed or (out is None and sys.stdout.isatty())  # a bar would break into the text
    counts: Counter[str] = Counter()
    with _opened(out) as file:
        for number, one in enumerate(
            translations if is_watched else shown(translations, "translating", total, "lines"), 1
        ):
            print(_formatted(one, number, layout), file=file, flush=out is None)
            counts["kept"] += one.source is None and any(map(str.isalpha, one.text))
            counts["warned"] += bool(one.warning)
            if one.warning and counts["warned"] <= _MOST_WARNINGS:
                _warn(f"{display_name(path)}, line {number}: {one.warning}")
    if counts["warned"] > _MOST_WARNINGS:
        _warn(f"{counts['warned']:,} lines in all are in a script that the model does not know.")
    if counts["kept"]:
        _warn(f"{counts['kept']:,} lines have no words in a source language's script, and are left as they are.")


@contextmanager
def _opened(out: Path | None) -> Iterator[IO[str]]:
    if out is None:
        yield sys.stdout
    else:
        with replacing_file(out) as temporary, temporary.open("w", encoding="utf-8", newline="\n") as file:
            yield file


def _formatted(translation: Translation, number: int, layout: Layout) -> str:
    if layout is Layout.CANDIDATES:
        return "\n".join(f"{number}\t{one.score:.4f}\t{one.text}" for one in translation.candidates)
    return json.dumps(as_json(translation), ensure_ascii=False) if layout is Layout.JSON else translation.text


def _warn(message: str) -> None:
    print(f"warning: {message}", file=sys.stderr)
