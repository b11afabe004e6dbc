"""A corpus while it is being prepared: its text stays on disk, and memory holds a few bytes a row."""

import itertools
import json
from array import array
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from pathlib import Path

import numpy as np

from ..errors import UserError
from ..formats.entries import EXTRA_COLUMN, HEADER, MISSING_COLUMN, Entry, refuse_fault
from ..formats.sources import Source
from ..progress import shown
from ..storage.prepared_folder import SPLITS, TEXT
from ..text.scripts import MENKSOFT
from . import cleaning
from .cleaning import Cleaner
from .examining import examine
from .survey import Survey
from .workers import in_chunks

TRAIN, VALID, TEST = (SPLITS.index(split) for split in ("train", "valid", "test"))
DROPPED = -1
REASONS = ["", HEADER, MISSING_COLUMN, EXTRA_COLUMN, *cleaning.DESCRIPTIONS]
_ON_ONE_LINE = str.maketrans("\t\n\r", "   ")
_PLAIN, _JSON = " ", "["  # what a raw row's line opens with


class Spool:
    """The rows of one source. `splits` says where each row goes, and `reasons` why it is dropped."""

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
        self.surveys = {language: Survey(language) for language in self.languages}
        self.kept_faults: Counter[str] = Counter()  # of a validation or test set, which loses no row
        self.trained_on_before = 0  # rows of a validation or test set that an earlier folder trained on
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
        self.has_usable_rows = len(usable) > 0
        self._refuse_menksoft()
        if not self.has_usable_rows and not may_be_empty:
            raise self.unusable()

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
            label, *texts = (cell.translate(_ON_ONE_LINE) if line[0] == _JSON else cell for cell in _cells(line))
            yield label, texts

    def originals(self, chosen: np.ndarray) -> Iterator[list[str]]:
        """The same raw sentences, with any tabs and line ends that they hold."""
        for line in _chosen_lines(self._raw_path, chosen):
            yield _cells(line)[1:]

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
        entries = shown(self.source.entries, f"reading {self.source.name}")
        with ExitStack() as stack:
            raw_file, *files = (
                stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))
                for path in [self._raw_path, *self._paths]
            )
            for chunk, (sides, reasons) in in_chunks(partial(examine, self.languages, self._cleaner), entries):
                first_row = len(numbers["lines"])
                for index, side in enumerate(sides):
                    self.surveys[side.survey.language].add(side.survey)
                    files[index].write("\n".join(side.texts) + "\n")
                    identities[index].extend(side.identities)
                    inner[index].extend(number for row, found in side.inner for number in (first_row + row, found))
                for row, (entry, reason) in enumerate(zip(chunk, reasons, strict=True), first_row):
                    if not self._origins or entry.origin != self._origins[-1][1]:
                        self._origins.append((row, entry.origin))
                    if not entry.fault:
                        document, last_document = document + (entry.document != last_document), entry.document
                    raw_file.write(_on_one_line([entry.label, *entry.texts]) + "\n")
                    self.has_labels |= bool(entry.label)
                    numbers["lines"].append(entry.line)
                    numbers["documents"].append(document)
                    numbers["reasons"].append(REASONS.index(self._reason_to_drop(entry, reason)))

    def _reason_to_drop(self, entry: Entry, reason: str) -> str:
        if self.given_split == TRAIN or not reason:
            return reason
        if entry.fault:
            refuse_fault(entry)
            return reason
        self.kept_faults[reason] += 1
        return ""

    def _refuse_menksoft(self) -> None:
        for survey in self.surveys.values():
            if 2 * survey.scripts[MENKSOFT] > survey.scripts.total():
                line = next(iter(survey.doubtful_lines.values()), [1])[0]
                raise UserError(
                    f"{self.source.name}, line {line}: most of this file is in Menksoft's private-use encoding, "
                    "which records shapes and not letters. Convert it to Unicode first."
                )

    def unusable(self) -> UserError:
        """The error for a source that has no usable row."""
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
