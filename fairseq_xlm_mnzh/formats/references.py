"""Files of one language in which every line counts: references and translations."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from ..errors import UserError
from . import segs
from .file_types import is_seg_file
from .plain_text import STANDARD_INPUT, TextFile, read_lines
from .table import FURTHER


def read_versions(path: str, encoding: str | None = None) -> list[list[str]]:
    """The lines of a text file, or each of the translations that a <seg> file holds."""
    return _read(path, encoding)[1]


def read_matched_versions(paths: Sequence[str], encoding: str | None = None) -> dict[str, list[list[str]]]:
    """The versions of each file. Files with ids are put in the order of the first of them, if they share any."""
    files = {path: _read(path, encoding) for path in dict.fromkeys(paths)}
    first, order = next(((path, keys) for path, (keys, _) in files.items() if keys), ("", {}))
    matched = {}
    for path, (keys, versions) in files.items():
        if order.keys().isdisjoint(keys):
            matched[path] = versions
            continue
        for holder, own, lacker, other in ((first, order, path, keys), (path, keys, first, order)):
            if line := next((line for key, line in own.items() if key not in other), None):
                raise UserError(f"{holder}, line {line}: {lacker} has no <seg> with this id. Give each file the same.")
        places = {key: place for place, key in enumerate(keys)}
        matched[path] = [[lines[places[key]] for key in order] for lines in versions]
    return matched


def _read(path: str, encoding: str | None) -> tuple[dict[str, int], list[list[str]]]:
    """The line of each sentence by its id, where the file has ids, and the versions."""
    if path == STANDARD_INPUT or not Path(path).is_file():
        return {}, [list(read_lines(path, encoding))]
    file = TextFile(Path(path), encoding)
    if not is_seg_file(file):
        return {}, [list(file.lines())]
    records = list(segs.seg_records(file))
    sizes = Counter(name for record in records for name in record.fields)
    names = [name for name in sizes if not name.startswith("source")] or list(sizes)
    for name in names:
        if sizes[name] < len(records):
            line = next(record.line for record in records if name not in record.fields)
            which = name.partition(FURTHER)[2] or "1"
            raise UserError(f"{path}, line {line}: this sentence lacks translation {which}. Give each as many.")
    versions = [[" ".join(record.fields[name].split("\n")) for record in records] for name in names]
    return {record.key: record.line for record in records}, versions or [[]]
