"""Cuts text into the units that no subword may cross. Nothing is inserted, so joining the units undoes it exactly."""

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

NONE, CHARACTERS, JIEBA, KYTEA = "none", "characters", "jieba", "kytea"  # the kinds of segmenter
KYTEA_SIGNATURE = b"KyTea 0."  # the first bytes of a KyTea model

_HAN_RUN = re.compile(f"([{HAN_LETTERS}]+)")
# KyTea sees one word of Mongolian, or one run of Chinese, at a time.
LETTER_RUN = re.compile(f"([{HAN_LETTERS}]+|[{CYRILLIC_LETTERS}]+|[{IN_WORD}][{IN_WORD}{MVS}]*)")


class Segmenter(ABC):
    """The base of the segmenters. It finds the runs of letters in a text, and a subclass cuts each run."""

    runs = _HAN_RUN  # its one group is a run to cut

    def __call__(self, text: str) -> list[str]:
        """Return the units of a text. Cuts fall only inside runs, so other text stays with the letters beside it."""
        units = [""]
        for index, part in enumerate(self.runs.split(text)):
            is_run = index % 2 == 1  # split gives other text and runs by turns
            first, *rest = self.cut(part) if is_run else [part]
            units[-1] += first
            units += rest
        return units

    @abstractmethod
    def cut(self, run: str) -> Sequence[str]:
        """Return the units of one run, which join up to it again."""


class Characters(Segmenter):
    """A segmenter that makes a unit of each Chinese character."""

    def cut(self, run: str) -> Sequence[str]:
        return run


class Jieba(Segmenter):
    """A segmenter that finds Chinese words by jieba's dictionary, to which it adds the `user_words`.

    Each of those is a word with its frequency, or with None to have jieba choose one. jieba's hidden Markov model is
    off, since it cuts an unknown name differently in each sentence.
    """

    def __init__(self, user_words: Sequence[tuple[str, int | None]] = ()) -> None:
        import rjieba

        self._jieba = rjieba.Jieba()
        for word, frequency in user_words:
            self._jieba.add_word(word, frequency, None)

    def cut(self, run: str) -> Sequence[str]:
        return self._jieba.cut(run, False)

    def tagged(self, text: str) -> list[tuple[str, str]]:
        """Return the words of a text, each with its part of speech."""
        return self._jieba.tag(text, False)


@functools.cache
def shared_jieba() -> Jieba:
    """Return one segmenter with jieba's own dictionary, which takes a moment to load."""
    return Jieba()


class Kytea(Segmenter):
    """A segmenter that cuts Chinese into words, or Mongolian into stems and suffixes, by a KyTea model file."""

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
        if len(run) <= 1:
            return (run,)
        units = tuple(self._analyser.getWS(run))
        if "".join(units) != run:  # a run that KyTea would alter is better left whole
            return (run,)
        return units


def import_kytea() -> Any:
    """Return KyTea's Python module, or tell the user how to install it."""
    try:
        import Mykytea
    except ImportError:
        raise UserError("KyTea is not installed. Install it with: pip install kytea") from None
    return Mykytea


def load_segmenter(kind: str, path: Path) -> Segmenter | None:
    """Build a segmenter of this kind, or None for no segmenter. `path` is its dictionary or model, if it has one."""
    if kind == JIEBA:
        return Jieba(_saved_user_words(path))
    if kind == KYTEA:
        return Kytea(path)
    if kind == CHARACTERS:
        return Characters()
    return None


def _saved_user_words(path: Path) -> list[tuple[str, int | None]]:
    """Read a saved jieba dictionary, if there is one. Each line has a word, a space and perhaps a frequency."""
    if not path.exists():
        return []
    words = []
    for line in path.read_text(encoding="utf-8").splitlines():
        word, frequency = line.split(" ")
        words.append((word, int(frequency) if frequency else None))
    return words
