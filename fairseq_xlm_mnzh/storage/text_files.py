"""Reads the files from which the text pipeline is built. A prepared folder and a model folder hold the same ones."""

import functools
import shutil
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import UserError
from ..text.corpus_stats import CorpusStats
from ..text.normalising.keys import UNIT
from ..text.normalising.rules import LATEST_RULES
from ..text.pipeline import Language, TextPipeline
from ..text.scripts import TRADITIONAL
from ..text.tokenising.public_subwords import JointSubwords, PublicPieces
from ..text.tokenising.segmenters import Segmenter, load_segmenter
from ..text.tokenising.subwords import Subwords
from ..text.tokenising.word_list import Words
from .checksums import file_sha256

SUBWORDS = "subwords.model"
IMPORTED = "imported.json"
COUNTS = "counts.npy"


class TrainingSize(NamedTuple):
    """The size of a language's training text, from which its statistics are estimated if a folder stores none."""

    sentences: int
    has_slots: bool = True


@dataclass(frozen=True)
class TextSettings:
    """How one language's text is handled, as a manifest stores it."""

    source_view: bool  # whether encoders read one spelling of each word
    scripts: list[str]
    suffixes: str
    segmenter: str
    segmenter_hash: str  # of its dictionary or model, or "" if it has none
    rules_version: int = 1  # of the text rules; a folder that does not state it has the first
    habits: dict[str, Any] | None = None  # the fields of `CorpusStats`; a folder of version 1 has none

    def language(self, code: str, segmenter: Callable[[], Segmenter | None], words: Callable[[], Words]) -> Language:
        """Build a language with these settings, from the functions that load its segmenter and its word list."""
        return Language(code, segmenter, words, self.source_view, self.scripts, self.suffixes, self.rules_version)

    def with_stats(self, stats: CorpusStats) -> "TextSettings":
        """Return these settings with other statistics."""
        return replace(self, habits=asdict(stats))


def words_name(language: str) -> str:
    """Return the file name of a language's word list."""
    return f"words.{language}.json"


def segmenter_name(language: str) -> str:
    """Return the file name of a segmenter's dictionary or model."""
    return f"segmenter.{language}"


class TextFiles(ABC):
    """The vocabulary, counts, word lists and segmenters of a folder, opened for reading.

    Args:
        path: The prepared folder or model folder.
        settings: Each language's settings by its code, in the order of the model's language ids.
        vocabulary_hash: The fingerprint that the vocabulary must have.
        checksums: The SHA-256 of each file that the folder's manifest vouches for.
    """

    remedy = "Copy the whole folder again"

    def __init__(
        self, path: Path, settings: Mapping[str, TextSettings], vocabulary_hash: str, checksums: Mapping[str, str]
    ) -> None:
        for code, own in settings.items():
            if own.rules_version not in range(1, LATEST_RULES + 1):
                raise UserError(
                    f"{path} normalises {code} by version {own.rules_version} of the text rules, and this release "
                    f"knows up to {LATEST_RULES}. Upgrade fairseq_xlm_mnzh."
                )
        self.path = path
        self._checksums = checksums
        self.settings = settings
        self.languages = list(settings)
        languages = {
            code: own.language(code, functools.partial(self._segmenter, code), functools.partial(self._words, code))
            for code, own in settings.items()
        }
        self.pipeline = TextPipeline(self._subwords(), languages)
        if self.pipeline.subwords.fingerprint != vocabulary_hash:
            raise self.damaged(SUBWORDS, "is not the vocabulary that the folder was prepared with")

    @property
    def rules_version(self) -> int:
        """The version of the text rules by which the folder's text was normalised."""
        return max(own.rules_version for own in self.settings.values())

    @abstractmethod
    def training_size(self, language: str) -> TrainingSize:
        """Return the size of a language's training text."""

    def corpus_stats(self, language: str) -> CorpusStats:
        """Return what a language's training sentences were like."""
        stored = self.settings[language].habits
        if stored is not None:
            try:
                return CorpusStats(**stored)
            except TypeError:
                raise UserError(f"{self.path} has damaged text settings for {language}. {self.remedy}.") from None
        size = self.training_size(language)
        return CorpusStats.estimated(self.pipeline.subwords.pieces, self.counts()[self.language_index(language)], *size)

    def settings_with_stats(self) -> dict[str, TextSettings]:
        """Return the settings, for a new folder to store. Any statistics that were estimated are written into them."""
        return {code: own.with_stats(self.corpus_stats(code)) for code, own in self.settings.items()}

    def _subwords(self) -> Subwords:
        model = self.file(SUBWORDS).read_bytes()
        try:
            if not (self.path / IMPORTED).exists():
                return Subwords(model)
            return JointSubwords(model, PublicPieces.from_json(self.file(IMPORTED).read_bytes()))
        except RuntimeError:
            raise self.damaged(SUBWORDS, "cannot be read") from None
        except (ValueError, TypeError):
            raise self.damaged(IMPORTED, "cannot be read") from None

    def _segmenter(self, language: str) -> Segmenter | None:
        settings, name = self.settings[language], segmenter_name(language)
        expected = settings.segmenter_hash
        if expected and file_sha256(self.file(name)) != expected:
            raise self.damaged(name, "is not the one that the folder was prepared with")
        return load_segmenter(settings.segmenter, self.path / name)

    def _words(self, language: str) -> Words:
        name = words_name(language)
        try:
            content = self.file(name).read_bytes()
            words = Words.from_json(content, self.settings[language].rules_version)
        except (ValueError, KeyError, TypeError, AttributeError):
            raise self.damaged(name, "cannot be read") from None
        self.verify(name)
        settings = self.settings[language]
        if settings.source_view and TRADITIONAL in settings.scripts and not UNIT.search(content.decode()):
            raise self.damaged(name, "has no word of traditional script, so it belongs to another model")
        return words

    def counts(self, name: str = COUNTS) -> np.ndarray:
        """Return how often each piece occurs in each language's training text: [languages, vocabulary]."""
        try:
            counts = np.load(self.file(name))
        except (ValueError, EOFError, zipfile.BadZipFile):
            raise self.damaged(name, "cannot be read") from None
        shape = len(self.languages), len(self.pipeline.subwords.pieces)
        if not isinstance(counts, np.ndarray) or counts.shape != shape or counts.dtype.kind != "i":
            raise self.damaged(name, "belongs to another vocabulary")
        self.verify(name)
        return counts

    def verify(self, name: str) -> None:
        """Refuse a file that differs from its checksum, if it has one."""
        if name in self._checksums and file_sha256(self.file(name)) != self._checksums[name]:
            raise self.damaged(name, "is not the one that the folder was made with")

    def file(self, name: str) -> Path:
        """Return the path of a file in the folder, and refuse one that is missing."""
        if not (self.path / name).is_file():
            raise self.damaged(name, "is missing")
        return self.path / name

    def damaged(self, name: str, fault: str) -> UserError:
        """Return the error for a file with a fault, such as "is missing"."""
        return UserError(f"{self.path / name} {fault}. {self.remedy}.")

    def language_index(self, language: str) -> int:
        """Return a language's id in the model, and refuse a language that the folder lacks."""
        if language not in self.languages:
            raise UserError(f"{self.path} has no language '{language}'. Use {' or '.join(self.languages)}.")
        return self.languages.index(language)

    def copy_text_files(self, folder: Path) -> None:
        """Copy the text files to another folder. They are checked first, since it will vouch for its copies."""
        self.counts()
        names = [SUBWORDS, COUNTS]
        if self.pipeline.has_public_subwords:
            names.append(IMPORTED)
        for code, own in self.settings.items():
            self._words(code)
            names.append(words_name(code))
            if own.segmenter_hash:
                names.append(segmenter_name(code))
        for name in names:
            shutil.copyfile(self.file(name), folder / name)
