"""Model folders of version 1 have no checksums. What can be told without them, of damage and of edits, is told here."""

import json
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

import numpy as np
from torch import Tensor

from ..corpus.text_files import COUNTS, TextFiles, words_name
from ..models.history import glossary_rows
from ..reading.headers import find_header
from ..reading.table import Row
from ..text.scripts import CYRILLIC, HAN, TRADITIONAL, main_script, scripts_of

_SAMPLE = 300  # of the commonest pieces or words, or of a glossary's first rows
_MOST_STRAY_SHARE = 0.3  # a folder's own counts give about 0, and another vocabulary's about 0.5
_NATIVE = {TRADITIONAL, CYRILLIC, HAN}
_FEWEST_IN_MATRIX = 4096  # smaller ones, such as attention's biases, start at zero
_ENTRIES_ON_CARD = re.compile(rb"^\| Glossary(?: entries)? \| ([\d,]+)", re.MULTILINE)


def check_text_files(text: TextFiles) -> None:
    """Refuse counts or words that do not fit the folder's vocabulary and scripts, as another model's would not."""
    pieces, counts = text.pipeline.subwords.pieces, text.counts()
    shares = []
    for code, own in zip(text.languages, counts, strict=True):
        commonest = [(pieces[index], int(own[index])) for index in np.argsort(own)[-_SAMPLE:]]
        if scripts := _native_scripts(text, code):
            shares.append(_stray_share(commonest, scripts))
            # Chinese has no words of its own there, only the few in other scripts that its text holds.
            if HAN not in scripts and _stray_share(_commonest_words(text, code), scripts) > 1 / 2:
                raise text.damaged(words_name(code), "belongs to another model")
    if shares and np.mean(shares) > _MOST_STRAY_SHARE:
        raise text.damaged(COUNTS, "belongs to another model")


def _native_scripts(text: TextFiles, language: str) -> set[str]:
    return _NATIVE.intersection(text.settings[language].scripts)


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


def has_zeroed_weights(weights: Mapping[str, Tensor]) -> bool:
    """Whether a layer has a matrix of nothing but zeros, which a broken download leaves and training does not."""
    matrices = (tensor for key, tensor in weights.items() if ".layers." in key and tensor.dim() == 2)
    return any(matrix.numel() >= _FEWEST_IN_MATRIX and not matrix.any() for matrix in matrices)


def rows_as_exported(path: Path, languages: Sequence[str]) -> list[list[str]] | None:
    """A glossary's rows, if it has the very form that export gives: UTF-8, LF, and a cell for each language in turn."""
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
        """Copying a folder can make a file look newer, so this errs towards true."""
        return self.count_differs or path.stat().st_mtime_ns > self._exported_at

    def are_all_entries(self, path: Path, rows: list[list[str]], languages: Sequence[str]) -> bool:
        """Whether `rows_as_exported` are to be taken as they stand, with no header among them and no quoting."""
        has_header = find_header([Row(1, row) for row in rows[:1]], languages, False) is not None
        if has_header and (self.count_differs if self.count_is_known else self.is_edited(path)):
            return False
        with_marks = [cell for row in rows for cell in row if '"' in cell]
        may_be_quoted = bool(with_marks) and all(cell[0] == cell[-1] == '"' for cell in with_marks)
        return not (may_be_quoted and self.is_edited(path))
