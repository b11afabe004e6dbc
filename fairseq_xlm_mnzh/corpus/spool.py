"""Holds a corpus while it is being prepared. Its text stays on disk, and memory has only a few numbers for each row."""

import itertools
import json
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError
from ..formats.entries import EXTRA_COLUMN, HEADER, MISSING_COLUMN, Entry, refuse_fault
from ..formats.sources import Source
from ..progress import shown
from ..storage.prepared_folder import SPLITS, TEXT
from . import cleaning
from .cleaning import Cleaner
from .examining import ExaminedSide, examine
from .slips import find_slips, without_repeats
from .survey import Survey
from .workers import in_chunks

# The values of `Spool.splits`. The held-out splits are those above TRAIN.
TRAIN, VALID, TEST = (SPLITS.index(split) for split in ("train", "valid", "test"))
DROPPED = -1
# `Spool.reasons` has indices into this list, so 0 is a row that is kept.
REASONS = ["", HEADER, MISSING_COLUMN, EXTRA_COLUMN, *cleaning.DESCRIPTIONS]
_ON_ONE_LINE = str.maketrans("\t\n\r", "   ")
# On disk a raw row is a space and its cells with tabs between or, if a cell has a tab or a line end, a JSON list.
_PLAIN, _JSON = " ", "["


class _RowNumbers:
    """The numbers that describe each row, in compact arrays that grow while a source is read."""

    def __init__(self, languages: Sequence[str]) -> None:
        self.lines = array("q")
        self.documents = array("q")
        self.reasons = array("q")
        self.identities = {language: array("q") for language in languages}
        self.lengths = {language: array("i") for language in languages}
        self.inner = {language: array("q") for language in languages}  # a row and an identity, by turns

    def add_side(self, language: str, side: ExaminedSide, first_row: int) -> None:
        self.identities[language].extend(side.identities)
        self.lengths[language].extend(side.lengths)
        for row, identity in side.inner:
            self.inner[language].extend((first_row + row, identity))


class Spool:
    """The rows of one source, normalised and cleaned. Creating a spool reads the whole source.

    Args:
        name: The corpus's name in the prepared folder.
        source: The rows.
        split: The split for which the user gave them. Only training rows are dropped by filters.
        folder: Where the text is kept meanwhile.
        cleaner: Applies the filters.
        kind: The kind of corpus, as the manifest records it.
        may_be_empty: Whether to accept a source that has no usable row.

    Attributes:
        splits: For each row, the split to which it goes, or `DROPPED`.
        reasons: For each row, the index in `REASONS` of why it is dropped.
        line_numbers: For each row, its line in the user's file.
        documents: For each row, the number of its document.
        identities: For each language, the identity of each row's text.
        inner: For each language, an array [sentences, 2] with the row and the identity of each sentence that shares
            its line with others.
        slips: Where the second language has slipped against the first.
        pair_scores: What the report says of the scores of its pairs, if they were scored.
    """

    def __init__(
        self,
        name: str,
        source: Source,
        split: int,
        folder: Path,
        cleaner: Cleaner,
        kind: str = TEXT,
        may_be_empty: bool = False,
    ) -> None:
        self.name = name
        self.kind = kind
        self.source = source
        self.languages = source.languages
        self.given_split = split
        self.surveys = {language: Survey(language, cleaner.rules) for language in self.languages}
        self.kept_faults: Counter[str] = Counter()  # the faults in a validation or test set, which loses no row
        self.trained_on_before = 0  # rows of a validation or test set that an earlier folder trained on
        self.has_labels = False
        self._cleaner = cleaner
        self._paths = [folder / f"{name}.{language}" for language in self.languages]
        self._raw_path = folder / f"{name}.as.given"
        self._origins: list[tuple[int, str]] = []  # the first row of each file or sheet, and its name

        numbers = self._read_source()
        self.line_numbers = np.array(numbers.lines)
        self.documents = np.array(numbers.documents)
        self.reasons = np.array(numbers.reasons, dtype=np.int8)
        self.splits = np.where(self.reasons == 0, split, DROPPED).astype(np.int8)
        self.identities = {code: np.array(found) for code, found in numbers.identities.items()}
        self.inner = {code: np.array(found, np.int64).reshape(-1, 2) for code, found in numbers.inner.items()}
        sides = (without_repeats(np.array(numbers.lengths[code]), self.identities[code]) for code in self.languages[:2])
        self.slips = find_slips(*sides) if self.is_parallel and kind == TEXT and len(self) else []
        self.pair_scores: dict[str, Any] | None = None

        usable_documents = self.documents[self.reasons == 0]
        self.has_usable_rows = len(usable_documents) > 0
        self.has_documents = self.has_usable_rows and bool(usable_documents[0] != usable_documents[-1])
        if not self.has_usable_rows and not may_be_empty:
            raise self.unusable()

    def __len__(self) -> int:
        return len(self.splits)

    @property
    def is_parallel(self) -> bool:
        """Whether the rows are pairs, rather than monolingual text."""
        return len(self.languages) > 1

    def size(self, split: int) -> int:
        """Return the number of rows in a split."""
        return int((self.splits == split).sum())

    def drop(self, chosen: np.ndarray, reason: str) -> None:
        """Drop the training rows for which `chosen` is true. The `reason` is the name of a filter."""
        chosen = chosen & (self.splits == TRAIN)
        self.splits[chosen] = DROPPED
        self.reasons[chosen] = REASONS.index(reason)

    def dropped_counts(self) -> dict[str, int]:
        """Return the number of rows that are dropped for each reason that occurs."""
        counts = np.bincount(self.reasons, minlength=len(REASONS)).tolist()
        return {reason: count for reason, count in zip(REASONS, counts, strict=True) if reason and count}

    def sentences(self, language: str, chosen: np.ndarray) -> Iterator[str]:
        """Yield one language's normalised text of each row for which `chosen` is true."""
        return _chosen_lines(self._paths[self.languages.index(language)], chosen)

    def respell(self, language: str, chosen: np.ndarray, respelled: Callable[[str], str]) -> None:
        """Replace one language's text in the chosen rows. Its key must stay, since the identities do."""
        if not chosen.any():
            return
        path = self._paths[self.languages.index(language)]
        earlier = path.rename(path.with_name(f"{path.name}.earlier"))
        with earlier.open("rb") as lines, path.open("wb") as file:
            for line, is_chosen in zip(lines, chosen.tolist(), strict=True):
                file.write(respelled(line[:-1].decode()).encode() + b"\n" if is_chosen else line)
        earlier.unlink()

    def as_given(self, chosen: np.ndarray) -> Iterator[tuple[str, list[str]]]:
        """Yield the label and the raw sentences of each chosen row, with spaces for any tabs and line ends."""
        for line in _chosen_lines(self._raw_path, chosen):
            cells = _cells(line)
            if line[0] == _JSON:
                cells = [cell.translate(_ON_ONE_LINE) for cell in cells]
            yield cells[0], cells[1:]

    def originals(self, chosen: np.ndarray) -> Iterator[list[str]]:
        """Yield the raw sentences of each chosen row, exactly as they were read."""
        for line in _chosen_lines(self._raw_path, chosen):
            yield _cells(line)[1:]

    def sample(self, share: float, rng: np.random.Generator) -> np.ndarray:
        """Return a mask of about this share of the training rows. Dropped rows take no draw, so they change nothing."""
        chosen = self.splits == TRAIN
        chosen[chosen] = rng.random(self.size(TRAIN)) < share
        return chosen

    def reason(self, row: int) -> str:
        """Return why a row is dropped, or "" if it is kept."""
        return REASONS[self.reasons[row]]

    def origin(self, row: int) -> str:
        """Return the name of the file or sheet from which a row came."""
        return next(name for start, name in reversed(self._origins) if start <= row)

    def _read_source(self) -> _RowNumbers:
        """Write the source's raw and normalised text to disk, a line for each row, and return the rows' numbers."""
        numbers = _RowNumbers(self.languages)
        document_number = 0
        document_id = None
        entries = shown(self.source.entries, f"reading {self.source.name}")
        with ExitStack() as stack:
            raw_file, *files = (
                stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))
                for path in [self._raw_path, *self._paths]
            )
            for chunk, (sides, reasons) in in_chunks(partial(examine, self.languages, self._cleaner), entries):
                first_row = len(numbers.lines)
                for language, side, file in zip(self.languages, sides, files, strict=True):
                    self.surveys[language].add(side.survey)
                    file.write("\n".join(side.texts) + "\n")
                    numbers.add_side(language, side, first_row)

                for row, (entry, reason) in enumerate(zip(chunk, reasons, strict=True), first_row):
                    if not self._origins or entry.origin != self._origins[-1][1]:
                        self._origins.append((row, entry.origin))
                    if not entry.fault and entry.document != document_id:
                        document_number += 1
                        document_id = entry.document
                    if entry.label:
                        self.has_labels = True
                    raw_file.write(_on_one_line([entry.label, *entry.texts]) + "\n")
                    numbers.lines.append(entry.line)
                    numbers.documents.append(document_number)
                    numbers.reasons.append(REASONS.index(self._reason_to_drop(entry, reason)))
        return numbers

    def _reason_to_drop(self, entry: Entry, reason: str) -> str:
        """Return the reason if it holds. A validation or test set loses only its header; its faults are counted."""
        if self.given_split == TRAIN or not reason:
            return reason
        if entry.fault:
            refuse_fault(entry)
            return reason
        self.kept_faults[reason] += 1
        return ""

    def unusable(self) -> UserError:
        """Return the error for a source that has no usable row."""
        counts = ", ".join(f"{n:,} {cleaning.DESCRIPTIONS.get(why, why)}" for why, n in self.dropped_counts().items())
        return UserError(
            f"{self.source.name} has no usable row ({counts or 'no text'}). Check the file, or leave it out."
        )


def _on_one_line(cells: list[str]) -> str:
    line = "\t".join(cells)
    is_clean = line.count("\t") == len(cells) - 1 and "\n" not in line and "\r" not in line
    return _PLAIN + line if is_clean else json.dumps(cells, ensure_ascii=False)


def _cells(line: str) -> list[str]:
    return json.loads(line) if line[0] == _JSON else line[1:].split("\t")


def _chosen_lines(path: Path, chosen: np.ndarray) -> Iterator[str]:
    if chosen.any():
        with path.open("rb") as file:
            for line in itertools.compress(file, chosen.tolist()):
                yield line[:-1].decode()
