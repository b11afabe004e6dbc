"""The files from which the text pipeline is built. A prepared folder and a model folder hold the same ones."""

import functools
import hashlib
import shutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..text.imported import ImportedPieces, JointSubwords
from ..text.pipeline import Language, TextPipeline
from ..text.segmenters import Segmenter
from ..text.subwords import Subwords
from ..text.words import Words
from .segmenter_choice import load_segmenter

SUBWORDS = "subwords.model"
IMPORTED = "imported.json"
COUNTS = "counts.npy"


@dataclass(frozen=True)
class TextSettings:
    source_view: bool  # whether encoders read one spelling of each word
    scripts: list[str]
    suffixes: str
    segmenter: str
    segmenter_hash: str  # of its dictionary or model, or "" if it has none

    def language(self, code: str, segmenter: Callable[[], Segmenter | None], words: Callable[[], Words]) -> Language:
        return Language(code, segmenter, words, self.source_view, self.scripts, self.suffixes)


def words_name(language: str) -> str:
    return f"words.{language}.json"


def segmenter_name(language: str) -> str:
    return f"segmenter.{language}"


class TextFiles:
    remedy = "Copy the whole folder again"

    def __init__(self, path: Path, settings: Mapping[str, TextSettings], vocabulary_hash: str) -> None:
        self.path = path
        self.settings = settings
        self.languages = list(settings)
        languages = {
            code: own.language(code, functools.partial(self._segmenter, code), functools.partial(self._words, code))
            for code, own in settings.items()
        }
        self.pipeline = TextPipeline(self._subwords(), languages)
        if self.pipeline.subwords.fingerprint != vocabulary_hash:
            raise self.damaged(SUBWORDS, "is not the vocabulary that the folder was prepared with")

    def _subwords(self) -> Subwords:
        model = self.file(SUBWORDS).read_bytes()
        try:
            if not (self.path / IMPORTED).exists():
                return Subwords(model)
            return JointSubwords(model, ImportedPieces.from_json(self.file(IMPORTED).read_bytes()))
        except RuntimeError:
            raise self.damaged(SUBWORDS, "cannot be read") from None
        except (ValueError, TypeError):
            raise self.damaged(IMPORTED, "cannot be read") from None

    def _segmenter(self, language: str) -> Segmenter | None:
        settings, name = self.settings[language], segmenter_name(language)
        expected = settings.segmenter_hash
        if expected and hashlib.sha256(self.file(name).read_bytes()).hexdigest() != expected:
            raise self.damaged(name, "is not the one that the folder was prepared with")
        return load_segmenter(settings.segmenter, self.path / name)

    def _words(self, language: str) -> Words:
        try:
            return Words.from_json(self.file(words_name(language)).read_bytes())
        except (ValueError, KeyError):
            raise self.damaged(words_name(language), "cannot be read") from None

    def counts(self, name: str = COUNTS) -> np.ndarray:
        """How often each piece occurs in each language's training text: [languages, vocabulary]."""
        try:
            return np.load(self.file(name))
        except (ValueError, EOFError):
            raise self.damaged(name, "cannot be read") from None

    def file(self, name: str) -> Path:
        if not (self.path / name).is_file():
            raise self.damaged(name, "is missing")
        return self.path / name

    def damaged(self, name: str, fault: str) -> UserError:
        return UserError(f"{self.path / name} {fault}. {self.remedy}.")

    def language_index(self, language: str) -> int:
        if language not in self.languages:
            raise UserError(f"{self.path} has no language '{language}'. Use {' or '.join(self.languages)}.")
        return self.languages.index(language)

    def copy_text_files(self, folder: Path) -> None:
        names = [SUBWORDS, COUNTS, *[IMPORTED] * self.pipeline.is_imported, *map(words_name, self.languages)]
        for name in names + [segmenter_name(code) for code, own in self.settings.items() if own.segmenter_hash]:
            shutil.copyfile(self.file(name), folder / name)
