"""Detects damage and edits in a model folder of version 1, which has no checksums."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from ..formats.headers import find_header
from ..formats.table import Row
from ..text.scripts import CYRILLIC, HAN, TRADITIONAL, main_script, scripts_of
from .text_files import COUNTS, TextFiles, words_name
from .training_history import glossary_rows

if TYPE_CHECKING:
    from torch import Tensor

_SAMPLE = 300  # of the commonest words, or of a glossary's first rows
_MAIN_CHARACTERS, _FEWEST_CHARACTERS = 150, 10
_MOST_MISPLACED = 0.25  # a folder's own counts give about 0, and those of a like corpus 0.5 or more
_NATIVE = {TRADITIONAL, CYRILLIC, HAN}
_FEWEST_IN_MATRIX = 4096  # smaller ones, such as attention's biases, start at zero
_ENTRIES_ON_CARD = re.compile(rb"^\| Glossary(?: entries)? \| ([\d,]+)", re.MULTILINE)


def check_text_files(text: TextFiles) -> None:
    """Refuse counts or words that do not fit the folder's vocabulary and scripts, as another model's would not."""
    scripts = [_NATIVE.intersection(text.settings[code].scripts) for code in text.languages]
    if _misplaced_share(text.pipeline.subwords.pieces, text.counts(), scripts) > _MOST_MISPLACED:
        raise text.damaged(COUNTS, "belongs to another model")
    for code, own in zip(text.languages, scripts, strict=True):
        # Chinese has no words of its own there, only the few in other scripts that its text holds.
        if own and HAN not in own and _stray_share(_commonest_words(text, code), own) > 1 / 2:
            raise text.damaged(words_name(code), "belongs to another model")


def _misplaced_share(pieces: list[str], counts: np.ndarray, scripts: list[set[str]]) -> float:
    """The share of a script's main characters that are commonest in a language of another script, at its worst.

    Rare characters prove nothing, since Mongolian prose may gloss names in some that the Chinese text lacks.
    """
    rates = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    characters = [index for index in np.flatnonzero(counts.any(axis=0)) if len(pieces[index]) == 1]
    known = set().union(*scripts)
    misplaced: dict[str, list[bool]] = {}
    for index in characters[:_MAIN_CHARACTERS]:  # a vocabulary lists the commonest first
        script, expected = main_script(pieces[index]), scripts[rates[:, index].argmax()]
        if script and script in known and expected:
            misplaced.setdefault(script, []).append(script not in expected)
    return max((sum(own) / len(own) for own in misplaced.values() if len(own) >= _FEWEST_CHARACTERS), default=0)


def _commonest_words(text: TextFiles, language: str) -> list[tuple[str, int]]:
    try:
        words = json.loads(text.file(words_name(language)).read_bytes())["words"]
        return Counter(dict(words.values())).most_common(_SAMPLE)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise text.damaged(words_name(language), "cannot be read") from None


def _stray_share(counted: Iterable[tuple[str, int]], scripts: set[str]) -> float:
    """The share of the Mongolian and Chinese among the counted strings that is in none of the `scripts`."""
    totals: Counter[str | None] = Counter()
    for string, count in counted:
        totals[main_script(string)] += count
    return sum(totals[script] for script in _NATIVE - scripts) / max(1, sum(totals[script] for script in _NATIVE))


def has_zeroed_weights(weights: Mapping[str, "Tensor"]) -> bool:
    """Tell whether a layer has a matrix of nothing but zeros, which a broken download leaves and training does not."""
    matrices = (tensor for key, tensor in weights.items() if ".layers." in key and tensor.dim() == 2)
    return any(matrix.numel() >= _FEWEST_IN_MATRIX and not matrix.any() for matrix in matrices)


def rows_as_exported(path: Path, languages: Sequence[str]) -> list[list[str]] | None:
    """Return a glossary's rows, if it has the form that export gives: UTF-8, LF, and a cell for each language."""
    try:
        content = path.read_bytes().decode()
    except UnicodeDecodeError:
        return None
    if content.startswith("\ufeff") or "\r" in content or content[-1:] not in ("", "\n"):
        return None
    rows = glossary_rows(content)
    if any(len(row) != len(languages) for row in rows) or _has_moved_columns(rows[:_SAMPLE], languages):
        return None
    return rows


def _has_moved_columns(rows: list[list[str]], languages: Sequence[str]) -> bool:
    found = [Counter(map(main_script, column)) for column in zip(*rows, strict=True)]
    for place, code in enumerate(languages):
        fitting = [sum(column[script] for script in scripts_of(code)) for column in found]
        if fitting and 2 * fitting[place] < max(fitting):
            return True
    return False


class EditSigns:
    """The signs that a folder's glossaries were edited: the number of entries on its card, and the files' times."""

    def __init__(self, manifest: Path, card: Path, glossaries: Sequence[Path]) -> None:
        self._exported_at = manifest.stat().st_mtime_ns  # export writes the glossaries before this
        stated = _ENTRIES_ON_CARD.search(card.read_bytes()) if card.is_file() else None
        present = sum(path.read_bytes().count(b"\n") for path in glossaries)
        self.count_is_known = stated is not None
        self.count_differs = stated is not None and stated[1] != f"{present:,}".encode()

    def is_edited(self, path: Path) -> bool:
        """Tell whether a glossary was edited. Copying can make a file look newer, so this errs towards true."""
        return self.count_differs or path.stat().st_mtime_ns > self._exported_at

    def are_all_entries(self, path: Path, rows: list[list[str]], languages: Sequence[str]) -> bool:
        """Tell whether `rows_as_exported` are to be taken as they stand, with no header among them and no quoting."""
        has_header = find_header([Row(1, row) for row in rows[:1]], languages, False) is not None
        if has_header and (self.count_differs if self.count_is_known else self.is_edited(path)):
            return False
        with_marks = [cell for row in rows for cell in row if '"' in cell]
        may_be_quoted = bool(with_marks) and all(cell[0] == cell[-1] == '"' for cell in with_marks)
        return not (may_be_quoted and self.is_edited(path))
