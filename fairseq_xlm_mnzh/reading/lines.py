"""Files of one language in which every line counts: references and translations."""

from collections import Counter
from pathlib import Path

from ..errors import UserError
from . import segs
from .decoding import STANDARD_INPUT, TextFile, read_lines
from .formats import is_seg_file
from .table import FURTHER


def read_versions(path: str, encoding: str | None = None) -> list[list[str]]:
    """The lines of a text file, or each of the translations that a <seg> file holds."""
    if path == STANDARD_INPUT or not Path(path).is_file():
        return [list(read_lines(path, encoding))]
    file = TextFile(Path(path), encoding)
    if not is_seg_file(file):
        return [list(file.lines())]
    records = list(segs.seg_records(file))
    sizes = Counter(name for record in records for name in record.fields)
    names = [name for name in sizes if not name.startswith("source")] or list(sizes)
    for name in names:
        if sizes[name] < len(records):
            line = next(record.line for record in records if name not in record.fields)
            which = name.partition(FURTHER)[2] or "1"
            raise UserError(f"{path}, line {line}: this sentence lacks translation {which}. Give each as many.")
    return [[" ".join(record.fields[name].split("\n")) for record in records] for name in names]
