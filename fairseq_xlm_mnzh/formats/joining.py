"""Joins a file for each language into pairs: by id where the format has ids, and otherwise line by line."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from ..errors import UserError
from . import headers
from .entries import HEADER, CorpusEntry, Entries, refuse_fault
from .table import Row, Table


def joined(
    name: str, sides: list[list[Entries]], languages: Sequence[str], notes: Counter[str]
) -> Iterator[CorpusEntry]:
    """Yield an entry for each row that the files have together, and refuse files of unequal length.

    Args:
        name: What messages call the files together.
        sides: For each language, the tables of its file.
        languages: The language of each side.
        notes: Counts what is left unread.
    """
    tables = [side[0].table for side in sides]
    streams = [_data(side, notes) for side in sides]
    if all(table.columns is not None for table in tables):  # only these formats can have ids
        are_catalogues = all(table.is_catalogue for table in tables)
        streams = _matched([list(stream) for stream in streams], are_catalogues, notes)

    rows_read = [0] * len(streams)
    is_first = True
    for entries in itertools.zip_longest(*streams):
        present = []
        for side, entry in enumerate(entries):
            if entry is not None:
                present.append(entry)
                rows_read[side] += 1
        texts = [entry.texts[0] for entry in present]
        if not headers.filled(texts):  # this also forgives blank lines at the end of one file
            notes["blank rows"] += 1
            continue
        if len(present) < len(entries):
            raise _unequal_lengths(tables, rows_read, streams)
        is_header = is_first and headers.find_header([Row(1, texts)], languages, one_column=False) == 0
        document = next((entry.document for entry in present if entry.document), "")
        yield CorpusEntry(name, present[0].line, texts, document, present[0].label, fault=HEADER if is_header else "")
        is_first = False


def _unequal_lengths(tables: list[Table], rows_read: list[int], unread: list[Iterator[CorpusEntry]]) -> UserError:
    sizes = []
    for table, count, rest in zip(tables, rows_read, unread, strict=True):
        sizes.append(f"{table.name} has {count + sum(1 for _ in rest):,} lines")
    return UserError(
        f"{' but '.join(sizes)}. Line-aligned files need one translation on each line; "
        "find where they part and mend it."
    )


def _data(side: list[Entries], notes: Counter[str]) -> Iterator[CorpusEntry]:
    """Yield the rows of one language's file, without its headers."""
    for entry in itertools.chain.from_iterable(side):
        refuse_fault(entry)  # to drop it would shift every later line
        if entry.fault == HEADER:
            notes["header or title rows"] += 1
        else:
            yield entry


def _matched(sides: list[list[CorpusEntry]], are_catalogues: bool, notes: Counter[str]) -> list[Iterator[CorpusEntry]]:
    """Keep the rows that every side has, by id. Files that share no id go by place, unless they are catalogues."""
    indexes = _by_key(sides)
    shared = [key for key in indexes[0] if all(key in index for index in indexes)]
    if not are_catalogues and not shared:
        return [iter(side) for side in sides]
    unmatched = sum(len(side) - len(shared) for side in sides)
    if unmatched:
        notes["messages that are repeated or not in every file, not read"] += unmatched
    return [iter([index[key] for key in shared]) for index in indexes]


def _by_key(sides: list[list[CorpusEntry]]) -> list[dict[tuple[str, str, int], CorpusEntry]]:
    """Index the rows of each side by (id, document, occurrence). Rows without an id are left out.

    The document counts only for an id that repeats, and only if the sides name their documents alike.
    """
    repeated_ids: set[str] = set()
    for side in sides:
        counts = Counter(entry.key for entry in side)
        repeated_ids.update(key for key, count in counts.items() if count > 1)
    shared_documents = set.intersection(*({entry.document for entry in side} for side in sides))

    indexes = []
    for side in sides:
        index = {}
        occurrences: Counter[tuple[str, str]] = Counter()
        for entry in side:
            if not entry.key:
                continue
            document = entry.document if shared_documents and entry.key in repeated_ids else ""
            occurrences[entry.key, document] += 1
            index[entry.key, document, occurrences[entry.key, document]] = entry
        indexes.append(index)
    return indexes
