"""Defines the table of text cells that every format is read into."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple

MOST_COLUMNS = 1000  # any further columns are not read
FURTHER = "#"  # inside a column's name, as in "target zh#2", this marks the second or a later reference


class Row(NamedTuple):
    """One row of a table, with the line of the file on which it starts."""

    line: int
    cells: list[str]
    document: str = ""
    key: str = ""  # if the format has ids, this is equal for the same sentence in another language's file


class Record(NamedTuple):
    """One row of a format whose fields have names, such as TMX or JSON. Apart from `fields` it is like a `Row`."""

    line: int
    fields: Mapping[str, str]
    document: str = ""
    key: str = ""


@dataclass(frozen=True)
class Table:
    """The rows of one file or sheet. They are read lazily, and only once."""

    name: str
    rows: Iterator[Row]
    # The names that the format gives its columns. The list grows as rows are read.
    # It is None for formats such as TSV, where any names are in a header row.
    columns: list[str] | None = None
    is_plain_text: bool = False  # there is one column, and a blank line ends a document
    is_catalogue: bool = False  # it may lack rows that the other language's file has

    @classmethod
    def of_records(cls, name: str, records: Iterable[Record], is_catalogue: bool = False) -> "Table":
        """Make a table with a column for each field name, in the order in which the names first occur."""
        columns: list[str] = []

        def rows() -> Iterator[Row]:
            for line, fields, document, key in records:
                for field in fields:
                    if field not in columns and len(columns) < MOST_COLUMNS:
                        columns.append(field)
                yield Row(line, [fields.get(column, "") for column in columns], document, key)

        return cls(name, rows(), columns, is_catalogue=is_catalogue)


def is_further_reference(column_name: str) -> bool:
    """Return whether a column holds the second or a later reference translation."""
    return FURTHER in column_name[1:]
