"""Reads the files that are scored: translations and references, of which no line may be dropped or moved.

A "version" is one whole translation of the test set. A text file holds one, and a <seg> file may hold several.
"""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ..errors import UserError
from . import segs
from .file_types import open_text
from .plain_text import STANDARD_INPUT, read_lines
from .table import FURTHER
from .text_format import TextInput


class _ScoredFile(NamedTuple):
    path: str
    versions: list[list[str]]
    lines_by_id: dict[str, int]  # the line of each sentence, in the file's order; empty if the file has no ids


def read_matched_versions(paths: Sequence[str], encoding: str | None = None) -> dict[str, list[list[str]]]:
    """Return the versions in each file, by its path.

    A file that shares sentence ids with the first file that has any is put in that file's order.
    """
    files = [_read(path, encoding) for path in dict.fromkeys(paths)]
    leader = next((file for file in files if file.lines_by_id), None)
    matched = {}
    for file in files:
        if leader is None or leader.lines_by_id.keys().isdisjoint(file.lines_by_id):
            matched[file.path] = file.versions
            continue
        _refuse_missing_ids(leader, other=file)
        _refuse_missing_ids(file, other=leader)
        indices = {key: index for index, key in enumerate(file.lines_by_id)}
        order = [indices[key] for key in leader.lines_by_id]
        matched[file.path] = [[sentences[index] for index in order] for sentences in file.versions]
    return matched


def _refuse_missing_ids(file: _ScoredFile, other: _ScoredFile) -> None:
    for key, line in file.lines_by_id.items():
        if key not in other.lines_by_id:
            raise UserError(
                f"{file.path}, line {line}: {other.path} has no <seg> with this id. Give each file the same."
            )


def _read(path: str, encoding: str | None) -> _ScoredFile:
    if path == STANDARD_INPUT or not Path(path).is_file():
        return _ScoredFile(path, [list(read_lines(path, encoding))], {})
    text = TextInput(open_text(Path(path), encoding), notes=Counter())
    if not segs.SEGS.recognises(text):
        return _ScoredFile(path, [list(text.file.lines())], {})

    records = list(segs.seg_records(text))
    sizes = Counter(column for record in records for column in record.fields)
    # The source is no version, unless the file holds nothing else.
    columns = [column for column in sizes if not column.startswith("source")] or list(sizes)
    versions = []
    for column in columns:
        if sizes[column] < len(records):
            line = next(record.line for record in records if column not in record.fields)
            number = column.partition(FURTHER)[2] or "1"
            raise UserError(f"{path}, line {line}: this sentence lacks translation {number}. Give each as many.")
        versions.append([record.fields[column].replace("\n", " ") for record in records])
    return _ScoredFile(path, versions or [[]], {record.key: record.line for record in records})
