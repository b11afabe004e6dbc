"""Reads a workbook's sheets, cells and tables, and finds the cells whose text must stay as it is."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from openpyxl.utils import get_column_letter
from openpyxl.utils.escape import unescape

from ..markup import local_name
from .document import Reason
from .formulas import UNKNOWN, Area, Dependencies, Table, area_of, covered
from .office import Package

_WORKBOOK = "xl/workbook.xml"
_LAST_COLUMN = 16_384


class Cell(NamedTuple):
    """A cell of text. Its `string` is an element of its own, or one that it shares with others."""

    element: Any
    string: Any
    place: str


class Sheet:
    """A worksheet, with its `cells` of text by column and row, and the `parts` that it refers to."""

    def __init__(self, package: Package, name: str, part: str, shared: list[Any]) -> None:
        self.name, self.key, self.root = name, name.lower(), package.root(part)
        self.parts = list(package.related(part).values())
        self.tables = [package.root(own) for own in self.parts if "/tables/" in own]
        self.cells: dict[tuple[int, int], Cell] = {}
        self.values: defaultdict[int, dict[int, str]] = defaultdict(dict)
        self.formulas: list[tuple[str, Area]] = []  # each with the cells that it is filled over
        for column, row, element in self._elements():
            formula, number = element.find("{*}f"), element.findtext("{*}v") or ""
            string = element.find("{*}is")
            if element.get("t") == "s" and number.isdecimal() and len(number) < 10 and int(number) < len(shared):
                string = shared[int(number)]
            place = (
                f"{name}, cell {get_column_letter(min(column, _LAST_COLUMN))}{row}"
                if formula is not None or string is not None
                else ""
            )
            if formula is not None:
                package.claims.claim([element], place, reason=Reason.FORMULA)
                own = Area(self.key, column, row, column, row)
                spread = self.area(formula.get("ref")) if formula.get("t") == "shared" else None
                self.formulas += [(formula.text, spread or own)] if formula.text else []
            elif string is not None:
                self.cells[column, row] = Cell(element, string, place)
            self.values[column][row] = UNKNOWN if formula is not None else number if string is None else text_of(string)

    def _elements(self) -> Iterator[tuple[int, int, Any]]:
        """Yield each cell that holds anything, with its column and row. A file may leave those to be counted."""
        row = 0
        for line in self.root.iterfind("{*}sheetData/{*}row"):
            row, column = int(line.get("r")) if line.get("r", "").isdecimal() else row + 1, 0
            for element in line.iterfind("{*}c"):
                named = self.area(element.get("r"))
                column = named.left if named else column + 1
                if len(element):
                    yield column, row, element

    def area(self, reference: str | None) -> Area | None:
        """Return the smallest area around a reference, or around several with spaces between."""
        return area_of(":".join(reference.split()), self.key) if reference else None

    def rules(self) -> Iterator[tuple[str, Area]]:
        """Yield the formulas of conditional formats and of checks on input, each with the cells that it is for."""
        for rule in self.root.iter("{*}conditionalFormatting", "{*}dataValidation"):
            ranges = rule.get("sqref") or rule.findtext("{*}sqref") or ""
            if (spread := self.area(ranges)) is None:
                continue
            formulas = [one.text or "" for one in rule.iter("{*}formula", "{*}formula1", "{*}formula2", "{*}f")]
            yield from ((formula, spread) for formula in formulas)
            # These compare a cell's own text, without naming the cell.
            is_compared = rule.get("type") in ("list", "textLength")
            is_compared |= any(own.get("operator") in ("equal", "notEqual") for own in rule) and not all(
                re.fullmatch(r"[-0-9.]*", formula) for formula in formulas
            )
            yield from (
                (own, spread._replace(right=spread.left, bottom=spread.top)) for own in ranges.split() if is_compared
            )

    def filtered(self) -> Iterator[Area]:
        """Yield the columns that a filter chooses rows by, less their headers."""
        for root in (self.root, *self.tables):
            for column in root.iterfind("{*}autoFilter/{*}filterColumn"):
                area, index = self.area(column.getparent().get("ref")), column.get("colId", "")
                if area and index.isdecimal() and len(column):
                    yield area._replace(left=area.left + int(index), right=area.left + int(index), top=area.top + 1)

    def table(self, root: Any) -> Table:
        """Return where the table with this root element is."""
        area = self.area(root.get("ref")) or Area(self.key, 0, 0, 0, 0)
        has_header, has_totals = root.get("headerRowCount") != "0", root.get("totalsRowCount", "0") != "0"
        names = (unescape(column.get("name", "")).lower().strip() for column in root.iter("{*}tableColumn"))
        data = area._replace(top=area.top + has_header, bottom=area.bottom - has_totals)
        return Table(area, data, {name: number for number, name in enumerate(names, area.left)})


def text_of(string: Any) -> str:
    """Return the text of a string's element, without any reading that is set above it."""
    return unescape("".join(own.text or "" for own in string.iter("{*}t") if local_name(own.getparent()) != "rPh"))


def sheets_of(package: Package, shared: list[Any]) -> list[Sheet]:
    """Return the sheets of a workbook in their order. `shared` are the elements of its shared strings."""
    parts = package.related(_WORKBOOK)
    names = {}
    for sheet in package.root(_WORKBOOK).iter("{*}sheet"):
        part = parts.get(next((given for key, given in sheet.items() if key.endswith("}id")), ""))
        names.update({part: sheet.get("name", "")} if part else {})
    return [Sheet(package, name, part, shared) for part, name in names.items()]


def read_cells(package: Package, sheets: list[Sheet]) -> set[Cell]:
    """Return the cells of text that a formula, a rule, a filter or a pivot table reads."""
    names: defaultdict[str, list[str]] = defaultdict(list)
    for name in package.root(_WORKBOOK).iter("{*}definedName"):
        names[name.get("name", "").lower()].append(name.text or "")
    tables = {root.get("displayName", "").lower(): sheet.table(root) for sheet in sheets for root in sheet.tables}
    found = Dependencies({sheet.key: sheet.values for sheet in sheets}, names, tables)
    for sheet in sheets:
        for formula, spread in [*sheet.formulas, *sheet.rules()]:
            found.add(formula, spread)
        for root in sheet.tables:
            for formula in root.iter("{*}calculatedColumnFormula", "{*}totalsRowFormula"):
                found.add(formula.text or "", sheet.table(root).data._replace(right=sheet.table(root).data.left))
        found.areas.update(sheet.filtered())
        for part in (part for part in sheet.parts if "/pivotTables/" in part):
            found.areas.update(
                filter(None, (sheet.area(own.get("ref")) for own in package.root(part).iter("{*}location")))
            )
    for part in package.parts(r"xl/pivotCache/pivotCacheDefinition\w*\.xml"):
        for source in package.root(part).iter("{*}worksheetSource"):
            name = source.get("name", "")
            own_sheet = Area(source.get("sheet", "").lower() or None, 1, 1, 1, 1)
            found.add(f"{name}[#All]" if name.lower() in tables else name or source.get("ref", ""), own_sheet)
    by_sheet: defaultdict[str | None, list[Area]] = defaultdict(list)
    for area in found.areas:
        by_sheet[area.sheet].append(area)
    return {
        sheet.cells[position]
        for sheet in sheets
        for position in covered(list(sheet.cells), by_sheet[sheet.key] + by_sheet[None])
    }
