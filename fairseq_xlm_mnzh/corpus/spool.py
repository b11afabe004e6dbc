"""A corpus while it is being prepared: its text stays on disk, and memory holds a few bytes a row."""

import itertools
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..progress import shown
from ..reading.entries import EXTRA_COLUMN, HEADER, MISSING_COLUMN, Entry, refuse_fault
from ..reading.sources import Source
from ..text.keys import text_key
from ..text.scripts import MENKSOFT
from . import cleaning
from .cleaning import Cleaner
from .folder import SPLITS
from .survey import Survey

TRAIN, VALID, TEST = (SPLITS.index(split) for split in ("train", "valid", "test"))
DROPPED = -1
REASONS = ["", HEADER, MISSING_COLUMN, EXTRA_COLUMN, *cleaning.DESCRIPTIONS]
_ON_ONE_LINE = str.maketrans("\t\n\r", "   ")


class Spool:
    """The rows of one source. `splits` says where each row goes, and `reasons` why it is dropped."""

    def __init__(self, name: str, source: Source, split: int, folder: Path, cleaner: Cleaner) -> None:
        self.name = name
        self.source = source
        self.languages = source.languages
        self.given_split = split
        self.surveys = {language: Survey(language) for language in self.languages}
        self.kept_faults: Counter[str] = Counter()  # of a validation or test set, which loses no row
        self.has_labels = False
        self._cleaner = cleaner
        self._paths = [folder / f"{name}.{language}" for language in self.languages]
        self._raw_path = folder / f"{name}.as.given"
        self._origins: list[tuple[int, str]] = []  # where each sheet starts
        numbers = {column: array("q") for column in ("lines", "documents", "reasons")}
        identities = [array("q") for _ in self.languages]
        inner = [array("q") for _ in self.languages]
        self._copy(numbers, identities, inner)

        self.line_numbers, self.documents = np.array(numbers["lines"]), np.array(numbers["documents"])
        self.reasons = np.array(numbers["reasons"], dtype=np.int8)
        self.splits = np.where(self.reasons == 0, split, DROPPED).astype(np.int8)
        self.identities = dict(zip(self.languages, map(np.array, identities), strict=True))
        # Rows of (row, identity), for the sentences of lines that hold several.
        self.inner = {
            code: np.array(found, np.int64).reshape(-1, 2) for code, found in zip(self.languages, inner, strict=True)
        }
        usable = self.documents[self.reasons == 0]
        self.has_documents = len(usable) > 0 and bool(usable[0] != usable[-1])
        self._check()

    def __len__(self) -> int:
        return len(self.splits)

    @property
    def is_parallel(self) -> bool:
        return len(self.languages) > 1

    def size(self, split: int) -> int:
        return int((self.splits == split).sum())

    def drop(self, chosen: np.ndarray, reason: str) -> None:
        """Drop those of the `chosen` rows that are still training rows."""
        chosen = chosen & (self.splits == TRAIN)
        self.splits[chosen], self.reasons[chosen] = DROPPED, REASONS.index(reason)

    def dropped_counts(self) -> dict[str, int]:
        counts = np.bincount(self.reasons, minlength=len(REASONS)).tolist()
        return {reason: count for reason, count in zip(REASONS, counts, strict=True) if reason and count}

    def sentences(self, language: str, chosen: np.ndarray) -> Iterator[str]:
        """The normalised text of each row where `chosen` is true."""
        return _chosen_lines(self._paths[self.languages.index(language)], chosen)

    def as_given(self, chosen: np.ndarray) -> Iterator[tuple[str, list[str]]]:
        """The label and the raw sentences of each row where `chosen` is true."""
        for line in _chosen_lines(self._raw_path, chosen):
            label, *texts = line.split("\t")
            yield label, texts

    def sample(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """Choose about this share of the training rows. Dropped rows take no draw, and so change nothing."""
        chosen = self.splits == TRAIN
        chosen[chosen] = rng.random(self.size(TRAIN)) < share
        return chosen

    def reason(self, row: int) -> str:
        return REASONS[self.reasons[row]]

    def origin(self, row: int) -> str:
        return next(name for start, name in reversed(self._origins) if start <= row)

    def _copy(
        self, numbers: dict[str, "array[int]"], identities: list["array[int]"], inner: list["array[int]"]
    ) -> None:
        document, last_document = 0, None
        with ExitStack() as stack:
            raw_file, *files = (
                stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))
                for path in [self._raw_path, *self._paths]
            )
            for row, entry in enumerate(shown(self.source.entries, f"reading {self.source.name}")):
                if not self._origins or entry.origin != self._origins[-1][1]:
                    self._origins.append((row, entry.origin))
                if not entry.fault:
                    document, last_document = document + (entry.document != last_document), entry.document
                texts, keys, reason = self._examined(entry)
                for side, (text, key) in enumerate(zip(texts, keys, strict=True)):
                    files[side].write(text + "\n")
                    identities[side].append(cleaning.identity(key))
                    for found in cleaning.inner_identities(key):
                        inner[side].extend((row, found))
                raw_file.write(_on_one_line([entry.label, *entry.texts]) + "\n")
                self.has_labels |= bool(entry.label)
                numbers["lines"].append(entry.line)
                numbers["documents"].append(document)
                numbers["reasons"].append(REASONS.index(reason))

    def _examined(self, entry: Entry) -> tuple[list[str], list[str], str]:
        """A row's normalised sentences, their keys, and the reason to drop it."""
        if entry.fault:
            if self.given_split != TRAIN:
                refuse_fault(entry)
            return [""] * len(self.languages), [""] * len(self.languages), entry.fault
        found = [
            survey.normalized(raw, entry.line) for survey, raw in zip(self.surveys.values(), entry.texts, strict=True)
        ]
        texts, scripts = [text for text, _ in found], [script for _, script in found]
        keys = list(map(text_key, texts, self.languages))
        reason = self._cleaner.fault(self.languages, texts, keys, scripts)
        if reason and self.given_split != TRAIN:
            self.kept_faults[reason] += 1
            reason = ""
        return texts, keys, reason

    def _check(self) -> None:
        for survey in self.surveys.values():
            if 2 * survey.scripts[MENKSOFT] > survey.scripts.total():
                line = next(iter(survey.doubtful_lines.values()), [1])[0]
                raise UserError(
                    f"{self.source.name}, line {line}: most of this file is in Menksoft's private-use encoding, "
                    "which records shapes and not letters. Convert it to Unicode first."
                )
        if not (self.reasons == 0).any():
            counts = ", ".join(
                f"{n:,} {cleaning.DESCRIPTIONS.get(why, why)}" for why, n in self.dropped_counts().items()
            )
            raise UserError(
                f"{self.source.name} has no usable row ({counts or 'no text'}). Check the file, or leave it out."
            )


def _on_one_line(cells: list[str]) -> str:
    line = "\t".join(cells)
    is_clean = line.count("\t") == len(cells) - 1 and "\n" not in line and "\r" not in line
    return line if is_clean else "\t".join(cell.translate(_ON_ONE_LINE) for cell in cells)


def _chosen_lines(path: Path, chosen: np.ndarray) -> Iterator[str]:
    if chosen.any():
        with path.open("rb") as file:
            for line in itertools.compress(file, chosen.tolist()):
                yield line[:-1].decode()
