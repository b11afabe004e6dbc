"""Reads --segmenter, and the dictionary or model that it names for a language."""

import contextlib
import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from ..formats.plain_text import read_lines
from ..text.languages import is_chinese
from ..text.normalising.normalize import normalize
from ..text.tokenising import segmenters
from ..text.tokenising.segmenters import CHARACTERS, JIEBA, KYTEA, NONE

BY_SIZE = "auto"
SENTENCES_FOR_WORDS = 500_000  # with fewer, most Chinese words are too rare to learn
_HIGHEST_FREQUENCY = 10**9  # of a word in a user's dictionary


class SegmenterChoice(NamedTuple):
    """The kind of segmenter that a language is to have, with the content of its file."""

    kind: str = NONE
    content: bytes = b""  # the user dictionary, or the model

    @property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.content).hexdigest() if self.content else ""

    def for_size(self, sentences: int) -> "SegmenterChoice":
        """Return this choice, with `auto` decided for a corpus of so many sentences."""
        if self.kind != BY_SIZE:
            return self
        return SegmenterChoice(JIEBA if sentences >= SENTENCES_FOR_WORDS else CHARACTERS)


def choose_segmenters(
    arguments: Sequence[str], languages: Sequence[str], encoding: str | None
) -> dict[str, SegmenterChoice]:
    """Read options of the form LANG=KIND or LANG=KIND:FILE."""
    choices = {code: SegmenterChoice(CHARACTERS if is_chinese(code) else NONE) for code in languages}
    for argument in arguments:
        language, _, rest = argument.partition("=")
        kind, _, name = rest.partition(":")
        kinds = (NONE, KYTEA, CHARACTERS, JIEBA, BY_SIZE) if is_chinese(language) else (NONE, KYTEA)
        lacks_file = kind == KYTEA and not name
        has_useless_file = bool(name) and kind not in (KYTEA, JIEBA)
        if language not in languages or kind not in kinds or lacks_file or has_useless_file:
            raise UserError(
                f"--segmenter {argument}: give a language of --langs and one of {NONE} or {KYTEA}:MODEL, "
                f"or for Chinese also {BY_SIZE}, {CHARACTERS}, {JIEBA} or {JIEBA}:DICTIONARY, as in zh={JIEBA}."
            )
        path = Path(name).expanduser()
        if not name:
            content = b""
        elif kind == KYTEA:
            content = _kytea_model(path)
        else:
            content = _dictionary(path, language, encoding)
        choices[language] = SegmenterChoice(kind, content)
    return choices


def _dictionary(path: Path, language: str, encoding: str | None) -> bytes:
    """Read a dictionary in jieba's format: on each line a word, and perhaps a frequency and a part of speech."""
    lines = []
    for number, fields in enumerate(map(str.split, read_lines(path, encoding)), 1):
        if len(fields) > 3 or (len(fields) == 3 and not fields[1].isdecimal()):
            raise UserError(f"{path}, line {number}: give a word, and perhaps its frequency and its part of speech.")
        if fields and (word := normalize(fields[0], language)):
            frequency = ""
            if len(fields) > 1 and fields[1].isdecimal():
                frequency = str(min(int(fields[1][:20]), _HIGHEST_FREQUENCY))
            lines.append(f"{word} {frequency}\n")
    return "".join(lines).encode()


def _kytea_model(path: Path) -> bytes:
    """On a damaged model KyTea ends the whole process, or fills the memory, so another process tries it first."""
    segmenters.import_kytea()
    content = path.read_bytes()
    script = f"import sys, pathlib, {segmenters.__name__} as s; s.Kytea(pathlib.Path(sys.argv[1]))('山水')"

    def limit_memory() -> None:
        import resource

        with contextlib.suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_DATA, ((1 << 30) + 100 * len(content),) * 2)

    command = [sys.executable, "-c", script, str(path)]
    limit = limit_memory if os.name == "posix" else None
    try:
        failed = subprocess.run(command, capture_output=True, timeout=120, preexec_fn=limit).returncode != 0
    except subprocess.TimeoutExpired:
        failed = True
    if failed:
        raise UserError(f"{path} is not a KyTea model, or is cut short. Make one with mnzh train-segmenter.")
    return content
