"""Cutting text into the units that no subword may cross. Nothing is inserted, so joining undoes it exactly."""

import functools
import os
import re
from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ...errors import UserError
from ..normalising.suffixes import IN_WORD, MVS
from ..scripts import CYRILLIC_LETTERS, HAN_LETTERS

NONE, CHARACTERS, JIEBA, KYTEA = "none", "characters", "jieba", "kytea"
KYTEA_SIGNATURE = b"KyTea 0."

_HAN_RUN = re.compile(f"([{HAN_LETTERS}]+)")
# KyTea sees one word of Mongolian, or one run of Chinese, at a time.
LETTER_RUN = re.compile(f"([{HAN_LETTERS}]+|[{CYRILLIC_LETTERS}]+|[{IN_WORD}][{IN_WORD}{MVS}]*)")


class Segmenter(ABC):
    runs = _HAN_RUN  # what it cuts; the text between stays with the unit that follows

    def __call__(self, text: str) -> list[str]:
        units = [""]
        for index, part in enumerate(self.runs.split(text)):
            first, *rest = self.cut(part) if index % 2 else [part]
            units[-1] += first
            units += rest
        return units

    @abstractmethod
    def cut(self, run: str) -> Sequence[str]: ...


class Characters(Segmenter):
    def cut(self, run: str) -> Sequence[str]:
        return run


class Jieba(Segmenter):
    """jieba's dictionary method. Its HMM is off, since that cuts an unknown name differently in each sentence."""

    def __init__(self, user_words: Sequence[tuple[str, int | None]] = ()) -> None:
        import rjieba

        self._jieba = rjieba.Jieba()
        for word, frequency in user_words:
            self._jieba.add_word(word, frequency, None)

    def cut(self, run: str) -> Sequence[str]:
        return self._jieba.cut(run, False)

    def tagged(self, text: str) -> list[tuple[str, str]]:
        """Words with their parts of speech."""
        return self._jieba.tag(text, False)


class Kytea(Segmenter):
    runs = LETTER_RUN

    def __init__(self, model: Path) -> None:
        with model.open("rb") as file:
            if file.read(len(KYTEA_SIGNATURE)) != KYTEA_SIGNATURE:
                raise UserError(f"{model} is not a KyTea model. Make one with mnzh train-segmenter.")
        # KyTea splits its options at spaces, so the path cannot be one of them.
        os.environ["KYTEA_MODEL"] = str(model)
        try:
            self._analyser = import_kytea().Mykytea("-notags")
        finally:
            del os.environ["KYTEA_MODEL"]
        self._cut = functools.lru_cache(maxsize=1 << 18)(self._cut_afresh)

    def cut(self, run: str) -> Sequence[str]:
        return self._cut(run)

    def _cut_afresh(self, run: str) -> Sequence[str]:
        units = tuple(self._analyser.getWS(run)) if len(run) > 1 else (run,)
        return units if "".join(units) == run else (run,)


def import_kytea() -> Any:
    try:
        import Mykytea
    except ImportError:
        raise UserError("KyTea is not installed. Install it with: pip install kytea") from None
    return Mykytea


def load_segmenter(kind: str, path: Path) -> Segmenter | None:
    """Build a segmenter of this kind, or None for no segmenter. `path` is its dictionary or model, if it has one."""
    if kind == JIEBA:
        rows = [line.split(" ") for line in path.read_text(encoding="utf-8").splitlines()] if path.exists() else []
        return Jieba([(word, int(frequency) if frequency else None) for word, frequency in rows])
    if kind == KYTEA:
        return Kytea(path)
    return Characters() if kind == CHARACTERS else None
