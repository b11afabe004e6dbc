"""Holds a corpus while it is being prepared. Its text stays on disk, and memory has only a few numbers for each row."""

import itertools
import json
from array import array
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..errors import UserError
from ..formats.entries import EXTRA_COLUMN, HEADER, MISSING_COLUMN, CorpusEntry, refuse_fault
from ..formats.sources import CorpusSource
from ..progress import shown
from ..storage.prepared_folder import SPLITS, TEXT
from ..text.normalising.keys import text_key
from . import cleaning
from .cleaning import Cleaner
from .misalignment import find_misalignments, without_repeats
from .text_stats import TextStats
from .workers import in_chunks

# The values of `StagedCorpus.splits`. The held-out splits are those above TRAIN.
TRAIN, VALID, TEST = (SPLITS.index(split) for split in ("train", "valid", "test"))
DROPPED = -1
# `StagedCorpus.reasons` has indices into this list, so 0 is a row that is kept.
REASONS = ["", HEADER, MISSING_COLUMN, EXTRA_COLUMN, *cleaning.DESCRIPTIONS]
_ON_ONE_LINE = str.maketrans("\t\n\r", "   ")


class StagedCorpus:
    """The rows of one source, normalised and cleaned. Creating one reads the whole source.

    Args:
        name: The corpus's name in the prepared folder.
        source: The rows.
        split: The split for which the user gave them. Only training rows are dropped.
        folder: Where the text is kept meanwhile.
        cleaner: Finds the rows that are unfit to train on.
        kind: The kind of corpus, as the manifest records it.

    Attributes:
        stats: For each language, what was found while its text was normalised.
        splits: For each row, the split to which it goes, or `DROPPED`.
        reasons: For each row, the index in `REASONS` of why it is dropped.
        line_numbers: For each row, its line in the user's file.
        documents: For each row, the number of its document.
        hashes: For each language, the `sentence_hash` of each row's text.
        inner: For each language, an array [sentences, 2] with the row and the hash of each sentence that shares
            its line with others.
        misalignments: The stretches of rows in which the second language is shifted against the first.
        pair_scores: What the report says of the scores of its pairs, if they were scored.
    """

    def __init__(
        self, name: str, source: CorpusSource, split: int, folder: Path, cleaner: Cleaner, kind: str = TEXT
    ) -> None:
        self.name = name
        self.kind = kind
        self.source = source
        self.languages = source.languages
        self.given_split = split
        self.stats = {language: TextStats(language, cleaner.rules) for language in self.languages}
        self.kept_faults: Counter[str] = Counter()  # the faults in a validation or test set, which loses no row
        self.trained_on_before = 0  # rows of a validation or test set that an earlier folder trained on
        self.has_labels = False
        self._cleaner = cleaner
        self._paths = [folder / f"{name}.{language}" for language in self.languages]
        self._raw_path = folder / f"{name}.as.given"  # each line is a JSON list of a row's label and sentences
        self._origins: list[tuple[int, str]] = []  # the first row of each file or sheet, and its name
        self.pair_scores: dict[str, Any] | None = None

        lengths = self._read_source()
        self.splits = np.where(self.reasons == 0, split, DROPPED).astype(np.int8)
        sides = (without_repeats(np.array(lengths[code]), self.hashes[code]) for code in self.languages[:2])
        self.misalignments = find_misalignments(*sides) if self.is_parallel and kind == TEXT and len(self) else []
        usable_documents = self.documents[self.reasons == 0]
        self.has_usable_rows = len(usable_documents) > 0
        self.has_documents = self.has_usable_rows and bool(usable_documents[0] != usable_documents[-1])

    def __len__(self) -> int:
        return len(self.splits)

    @property
    def is_parallel(self) -> bool:
        """Whether the rows are pairs, rather than monolingual text."""
        return len(self.languages) > 1

    def size(self, split: int) -> int:
        """Return the number of rows in a split."""
        return int((self.splits == split).sum())

    def drop(self, rows: np.ndarray, reason: str) -> None:
        """Drop those of some rows that are training rows. `rows` is a mask or an array of indices."""
        chosen = np.zeros(len(self), dtype=bool)
        chosen[rows] = self.splits[rows] == TRAIN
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
        """Replace one language's text in the chosen rows. Its key must stay, since the hashes do."""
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
            label, *texts = (cell.translate(_ON_ONE_LINE) for cell in json.loads(line))
            yield label, texts

    def originals(self, chosen: np.ndarray) -> Iterator[list[str]]:
        """Yield the raw sentences of each chosen row, exactly as they were read."""
        for line in _chosen_lines(self._raw_path, chosen):
            yield json.loads(line)[1:]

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

    def _read_source(self) -> dict[str, array]:
        """Write the raw and normalised text to disk, fill the arrays of rows, and return each language's lengths."""
        # Python's arrays can grow while the source is read, and are as compact as numpy's.
        lines, documents, reasons = array("q"), array("q"), array("b")
        hashes, inner = ({code: array("q") for code in self.languages} for _ in range(2))
        lengths = {code: array("i") for code in self.languages}
        document_number, document_id = 0, None
        entries = shown(self.source.entries, f"reading {self.source.name}")
        with ExitStack() as stack:
            raw_file, *files = (
                stack.enter_context(path.open("w", encoding="utf-8", newline="\n"))
                for path in [self._raw_path, *self._paths]
            )
            for chunk, (sides, faults) in in_chunks(partial(_clean, self.languages, self._cleaner), entries):
                for code, side, file in zip(self.languages, sides, files, strict=True):
                    file.write("\n".join(side.texts) + "\n")
                    self.stats[code].add(side.stats)
                    hashes[code].extend(side.hashes)
                    lengths[code].extend(map(len, side.texts))
                    for row, found in side.inner:
                        inner[code].extend((len(lines) + row, found))

                for entry, fault in zip(chunk, faults, strict=True):
                    if not self._origins or entry.origin != self._origins[-1][1]:
                        self._origins.append((len(lines), entry.origin))
                    if not entry.fault and entry.document != document_id:
                        document_number += 1
                        document_id = entry.document
                    if entry.label:
                        self.has_labels = True
                    raw_file.write(json.dumps([entry.label, *entry.texts], ensure_ascii=False) + "\n")
                    lines.append(entry.line)
                    documents.append(document_number)
                    reasons.append(REASONS.index(self._reason_to_drop(entry, fault)))
        self.line_numbers, self.documents, self.reasons = np.array(lines), np.array(documents), np.array(reasons)
        self.hashes = {code: np.array(found) for code, found in hashes.items()}
        self.inner = {code: np.array(found, np.int64).reshape(-1, 2) for code, found in inner.items()}
        return lengths

    def _reason_to_drop(self, entry: CorpusEntry, reason: str) -> str:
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


class _CleanedSide(NamedTuple):
    """One language's side of a chunk of rows."""

    stats: TextStats
    texts: list[str]  # normalised
    hashes: list[int]
    inner: list[tuple[int, int]]  # a row and a hash, for each sentence of a line that has several


def _clean(
    languages: Sequence[str], cleaner: Cleaner, chunk: list[CorpusEntry]
) -> tuple[list[_CleanedSide], list[str]]:
    """Normalise and hash each side of some rows, and find each row's fault. This runs in a worker process."""
    sides = [_CleanedSide(TextStats(language, cleaner.rules), [], [], []) for language in languages]
    faults = []
    for row, entry in enumerate(chunk):
        texts, keys, scripts = [], [], []
        for column, (language, side) in enumerate(zip(languages, sides, strict=True)):
            # The cells of a faulty entry are not sentences, but it must keep its index among the rows.
            text, script = ("", None) if entry.fault else side.stats.normalized(entry.texts[column], entry.line)
            key = text_key(text, language, cleaner.rules)
            side.texts.append(text)
            side.hashes.append(cleaning.sentence_hash(key))
            side.inner.extend((row, found) for found in cleaning.inner_hashes(key))
            texts.append(text)
            keys.append(key)
            scripts.append(script)
        faults.append(entry.fault or cleaner.fault(languages, texts, keys, scripts))
    return sides, faults


def _chosen_lines(path: Path, chosen: np.ndarray) -> Iterator[str]:
    if chosen.any():
        with path.open("rb") as file:
            for line in itertools.compress(file, chosen.tolist()):
                yield line[:-1].decode()
