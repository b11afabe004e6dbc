"""What every format is read into."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import NamedTuple


class Row(NamedTuple):
    line: int
    cells: list[str]
    document: str = ""
    key: str = ""  # the same for the same sentence in another file, if the format has ids


class Record(NamedTuple):
    """A row of a format whose fields have names."""

    line: int
    fields: Mapping[str, str]
    document: str = ""
    key: str = ""


@dataclass(frozen=True)
class Table:
    name: str
    rows: Iterator[Row]
    columns: list[str] | None = None  # names from the format, growing as rows are read; None if a row may hold them
    is_plain_text: bool = False  # one column, in which a blank line ends a document
    is_catalogue: bool = False  # may lack rows that the other language's file has

    @classmethod
    def of_records(cls, name: str, records: Iterable[Record], is_catalogue: bool = False) -> "Table":
        columns: list[str] = []

        def rows() -> Iterator[Row]:
            for line, fields, document, key in records:
                columns.extend(field for field in fields if field not in columns and len(columns) < MOST_COLUMNS)
                yield Row(line, [fields.get(column, "") for column in columns], document, key)

        return cls(name, rows(), columns, is_catalogue=is_catalogue)


MOST_COLUMNS = 1000
FURTHER = "#"  # in a column's name, marks the second or a later reference
