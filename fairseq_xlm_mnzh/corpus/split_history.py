"""Records what a prepared folder, and every folder that it took its vocabulary from, trained on and held out."""

import functools
import itertools
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..progress import shown
from ..storage.prepared_folder import HISTORY, SLOTS, SPLITS, Corpus, PreparedFolder
from ..storage.token_files import open_tokens
from ..text.normalising.keys import key_version, text_key
from ..text.normalising.normalize import normalize
from ..text.normalising.rules import LATEST_RULES
from . import cleaning
from .staged_corpus import TRAIN, StagedCorpus
from .workers import in_chunks

# The kinds of sentence that a history knows: whole training rows, sentences within those, and held-out rows.
TRAINED, TRAINED_WITHIN, HELD = "trained", "within", "held"
_ROWS, _KEY_VERSION = "rows", "key version"
_NONE = np.empty(0, np.int64)


class _SideHashes(NamedTuple):
    language: str
    hashes: np.ndarray
    inner: np.ndarray  # those of the sentences of lines that hold several


class SplitHistory:
    """The hashes of sentences by their use, and those of held-out rows by their split. It holds no text."""

    def __init__(self, arrays: dict[str, np.ndarray] | None = None) -> None:
        self._arrays = arrays or {}  # each is sorted

    @classmethod
    def of_datasets(cls, datasets: Iterable[Sequence[StagedCorpus]]) -> "SplitHistory":
        """Return the history of split data sets. Each is one corpus, or one for each sentence of its examples."""
        found: dict[str, list[np.ndarray]] = defaultdict(list)
        for corpora, split in itertools.product(datasets, range(len(SPLITS))):
            sides = []
            for corpus in corpora:
                chosen = corpus.splits == split
                for language in sorted(corpus.languages):
                    rows, inner = corpus.inner[language].T
                    sides.append(_SideHashes(language, corpus.hashes[language][chosen], inner[chosen[rows]]))
            _collect(found, corpora[0].kind, split, sides)
        return cls._sorted(found)

    @classmethod
    def of_folder(cls, folder: PreparedFolder) -> "SplitHistory":
        """Return a folder's history. Its sentences are read if it stores none, or one made with other keys."""
        if HISTORY not in folder.manifest.checksums:
            return cls._of_sentences(folder)
        try:
            with np.load(folder.file(HISTORY)) as stored:
                arrays = dict(stored)
        except (ValueError, EOFError, zipfile.BadZipFile):
            raise folder.damaged(HISTORY, "cannot be read") from None
        folder.verify(HISTORY)
        if str(arrays.pop(_KEY_VERSION)) == key_version(folder.rules_version):
            return cls(arrays)
        return cls(arrays).followed_by(cls._of_sentences(folder))

    @classmethod
    def _of_sentences(cls, folder: PreparedFolder) -> "SplitHistory":
        found: dict[str, list[np.ndarray]] = defaultdict(list)
        for first, second in folder.with_second_sentences():
            if first.kind == SLOTS:
                continue
            parts = [first] if second is None else [first, second]
            for split in first.sizes:
                sides = [_read_side(folder, part, split, code) for part in parts for code in sorted(part.languages)]
                _collect(found, first.kind, SPLITS.index(split), sides)
        return cls._sorted(found)

    @classmethod
    def _sorted(cls, found: dict[str, list[np.ndarray]]) -> "SplitHistory":
        """Make a history of collected hashes. A held-out row counts as often as it occurs, and a sentence once."""
        arrays = {}
        for name, parts in found.items():
            values = np.sort(np.concatenate(parts))
            if len(values) and not name.startswith(_ROWS):
                values = values[np.append(True, values[1:] != values[:-1])]
            arrays[name] = values
        return cls(arrays)

    def followed_by(self, later: "SplitHistory") -> "SplitHistory":
        """Return both histories as one. A row that both held out has the split that `later` gave it."""
        found: dict[str, list[np.ndarray]] = defaultdict(list)
        held_later = np.concatenate([_NONE, *(own for name, own in later._arrays.items() if name.startswith(_ROWS))])
        for name, values in self._arrays.items():
            found[name].append(values[~np.isin(values, held_later)] if name.startswith(_ROWS) else values)
        for name, values in later._arrays.items():
            found[name].append(values)
        return self._sorted(found)

    def without_held_out(self) -> "SplitHistory":
        """Return the same history, in which nothing was ever held out."""
        return SplitHistory({name: own for name, own in self._arrays.items() if not name.startswith((HELD, _ROWS))})

    def save(self, folder: Path, rules: int = LATEST_RULES) -> None:
        """Write history.npz in a bin folder whose text has this version of the `rules`."""
        arrays: dict[str, Any] = {**self._arrays, _KEY_VERSION: np.array(key_version(rules))}
        np.savez(folder / HISTORY, **arrays)

    def has(self, language: str, hashes: np.ndarray, *uses: str) -> np.ndarray:
        """Return whether each of the sentences had one of these uses."""
        found = np.zeros(len(hashes), dtype=bool)
        tables = [table for use in uses if len(table := self._arrays.get(f"{use} {language}", _NONE))]
        if tables:
            order = np.argsort(hashes)  # searching in order is many times faster
            wanted = hashes[order]
            for known in tables:
                found[order[known.take(known.searchsorted(wanted), mode="clip") == wanted]] = True
        return found

    def held_out_rows(self, kind: str, languages: Iterable[str], split: int) -> np.ndarray:
        """Return the sorted hashes of the rows that a split held, with their repeats."""
        return self._arrays.get(_rows_name(kind, languages, split), _NONE)


def scrambled(numbers: np.ndarray) -> np.ndarray:
    """Hash 64-bit integers to others, by the SplitMix64 function."""
    mixed = numbers.view(np.uint64) + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        mixed ^= mixed >> np.uint64(shift)
        mixed *= np.uint64(factor)
    return mixed.view(np.int64)


def row_hashes(sides: Sequence[np.ndarray]) -> np.ndarray:
    """Return one hash for each row, from those of its sentences."""
    return functools.reduce(lambda earlier, side: scrambled(earlier) ^ side, sides)


def _rows_name(kind: str, languages: Iterable[str], split: int) -> str:
    return f"{_ROWS} {kind} {','.join(sorted(set(languages)))} {SPLITS[split]}"


def _collect(found: dict[str, list[np.ndarray]], kind: str, split: int, sides: list[_SideHashes]) -> None:
    for side in sides:
        if split == TRAIN:
            found[f"{TRAINED} {side.language}"].append(side.hashes)
            found[f"{TRAINED_WITHIN} {side.language}"].append(side.inner)
        else:
            found[f"{HELD} {side.language}"].append(side.hashes)
    if split != TRAIN:
        name = _rows_name(kind, (side.language for side in sides), split)
        found[name].append(row_hashes([side.hashes for side in sides]))


def _read_side(folder: PreparedFolder, corpus: Corpus, split: str, language: str) -> _SideHashes:
    """Hash one side of a stored split. Held-out sentences are stored as text, and training ones only as tokens."""
    rows: Iterable[Any]  # of token ids, or of text
    if split == SPLITS[TRAIN]:
        rows = _token_rows(folder, corpus, split, language)
    else:
        rows = folder.references([corpus], split, language)

    def identify(chunk: list[Any]) -> tuple[list[int], list[int]]:
        texts = (row if isinstance(row, str) else folder.pipeline.decode(row) for row in chunk)
        rules = folder.rules_version
        keys = [text_key(normalize(text, language, rules), language, rules) for text in texts]
        return list(map(cleaning.sentence_hash, keys)), [found for key in keys for found in cleaning.inner_hashes(key)]

    hashes, inner = array("q"), array("q")
    label = f"reading {folder.path / corpus.name} ({language})"
    rows = shown(rows, label, corpus.sizes[split])
    for _, (own, within) in in_chunks(identify, rows):
        hashes.extend(own)
        inner.extend(within)
    return _SideHashes(language, np.array(hashes, np.int64), np.array(inner, np.int64))


def _token_rows(folder: PreparedFolder, corpus: Corpus, split: str, language: str) -> Iterator[list[int]]:
    """Yield the token ids of each sentence, without its EOS."""
    (path,) = folder.token_files([corpus], split, language, "target")
    tokens, sizes = open_tokens(path)
    if len(sizes) != corpus.sizes[split] or tokens.max() >= len(folder.pipeline.subwords.pieces):
        raise folder.damaged(str(path.relative_to(folder.path)), "is cut short or damaged")
    for end, size in zip(sizes.cumsum(dtype=np.int64), sizes, strict=True):
        yield tokens[end - size : end - 1].tolist()
