"""Pairs from a file for each language: by id where the format has ids, and otherwise line by line."""

import itertools
from collections import Counter
from collections.abc import Iterator, Sequence

from ..errors import UserError
from . import headers
from .entries import HEADER, Entries, Entry, refuse_fault
from .table import Row


def joined(name: str, sides: list[list[Entries]], languages: Sequence[str], notes: Counter[str]) -> Iterator[Entry]:
    tables = [side[0].table for side in sides]
    streams = [_data(side, notes) for side in sides]
    if all(table.columns is not None for table in tables):
        streams = _matched([list(stream) for stream in streams], all(table.is_catalogue for table in tables), notes)
    counts, is_first = [0] * len(streams), True
    for entries in itertools.zip_longest(*streams):
        present = [entry for entry in entries if entry is not None]
        counts = [count + (entry is not None) for count, entry in zip(counts, entries, strict=True)]
        texts = [entry.texts[0] for entry in present]
        if not headers.filled(texts):
            notes["blank rows"] += 1
        elif len(present) < len(entries):
            totals = [count + sum(1 for _ in stream) for count, stream in zip(counts, streams, strict=True)]
            sizes = [f"{table.name} has {total:,} lines" for table, total in zip(tables, totals, strict=True)]
            raise UserError(
                f"{' but '.join(sizes)}. Line-aligned files need one translation on each line; "
                "find where they part and mend it."
            )
        else:
            is_header = is_first and headers.find_header([Row(1, texts)], languages, one_column=False) == 0
            document = next((entry.document for entry in present if entry.document), "")
            yield Entry(name, present[0].line, texts, document, present[0].label, fault=HEADER if is_header else "")
            is_first = False


def _data(side: list[Entries], notes: Counter[str]) -> Iterator[Entry]:
    for entry in itertools.chain.from_iterable(side):
        refuse_fault(entry)  # to drop it would shift every later line
        if entry.fault == HEADER:
            notes["header or title rows"] += 1
        else:
            yield entry


def _matched(sides: list[list[Entry]], are_catalogues: bool, notes: Counter[str]) -> list[Iterator[Entry]]:
    """The rows that every side has, by id. Files that share no id go by place, unless they are catalogues."""
    by_key = _by_key(sides)
    shared = [key for key in by_key[0] if all(key in other for other in by_key)]
    if not are_catalogues and not shared:
        return list(map(iter, sides))
    if unmatched := sum(len(side) - len(shared) for side in sides):
        notes["messages that are repeated or not in every file, not read"] += unmatched
    return [iter([entries[key] for key in shared]) for entries in by_key]


def _by_key(sides: list[list[Entry]]) -> list[dict[tuple[str, str, int], Entry]]:
    """Rows with equal ids are told apart by their document, where the sides name those alike, and then by place."""
    repeated = {key for side in sides for key, count in Counter(entry.key for entry in side).items() if count > 1}
    documents = set.intersection(*({entry.document for entry in side} for side in sides))
    indexes = []
    for side in sides:
        index, seen = {}, Counter[tuple[str, str]]()
        for entry in side:
            name = entry.key, entry.document if documents and entry.key in repeated else ""
            seen[name] += 1
            if entry.key:
                index[(*name, seen[name])] = entry
        indexes.append(index)
    return indexes
