"""Reads xlsx workbooks."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ..errors import UserError
from . import limits
from .plain_text import byte_chunks
from .table import MOST_COLUMNS, Row, Table


def is_workbook(path: Path, head: bytes) -> bool:
    """Return whether a file, whose first bytes are `head`, is a zip archive with a workbook's name or content."""
    is_zip = head.startswith(b"PK\x03\x04")
    is_named = path.name.lower().removesuffix(".gz").endswith((".xlsx", ".xlsm"))
    return is_zip and (is_named or b"xl/" in head)


def sheet_tables(path: Path) -> Iterator[Table]:
    """Yield a table for each sheet of a workbook. A formula is read as the value that was saved with it."""
    import openpyxl

    content = io.BytesIO(b"".join(byte_chunks(path)))
    with _explained(path):
        sizes = [member.file_size for member in zipfile.ZipFile(content).infolist()]
        limits.check_expansion(str(path), path.stat().st_size, sum(sizes))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which we do not read
            sheets = openpyxl.load_workbook(content, read_only=True, data_only=True).worksheets
    for sheet in sheets:
        name = f"{path}, sheet {sheet.title}" if len(sheets) > 1 else str(path)
        yield Table(name, _rows(path, sheet))


def _rows(path: Path, sheet: Any) -> Iterator[Row]:
    from openpyxl.utils.escape import unescape

    sheet.reset_dimensions()  # the size that a sheet states is often wrong
    with _explained(path):
        for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
            yield Row(number, ["" if value is None else unescape(str(value)) for value in values[:MOST_COLUMNS]])


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    """Turn any failure to read the workbook into a message for the user."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:  # openpyxl passes on whatever zipfile and its XML parsers raise
        cause = "declares XML entities" if "Entit" in f"{error!r}{error.__cause__!r}" else "is damaged"
        raise UserError(f"{path} {cause}, or is not an xlsx workbook. Open it and save it again, or as CSV.") from None
