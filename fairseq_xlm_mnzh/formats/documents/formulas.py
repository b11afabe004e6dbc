"""Finds the cells whose text a workbook's formulas depend on. Translating one of those could change a value.

A reference counts as read unless it is known to be used for its numbers alone, and one that is computed is taken to
reach as far as it might.
"""

import itertools
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils import column_index_from_string

LAST = 1 << 21  # beyond any row or column
UNKNOWN = "\0"  # the value of a cell with a formula
_LONGEST_FORMULA = 8192  # Excel's own limit
_MOST_ADDRESSES = 100_000  # that all the calls of INDIRECT are followed to
_CORNER = re.compile(r"(\$?)([A-Za-z]{1,3})?(\$?)([0-9]{1,7})?")
_TABLE_ITEM = re.compile(r"\[@?((?:'.|[^\[\]'])*)\]")
# These functions give the same for any text in a range that is one of their arguments.
_BLIND = frozenset(
    "AGGREGATE AVERAGE AVERAGEA COLUMN COLUMNS COUNT COUNTA COUNTBLANK ISBLANK ISERROR ISNONTEXT ISNUMBER "
    "ISTEXT LARGE MAX MEDIAN MIN N PRODUCT RANK RANK.EQ ROW ROWS SMALL STDEV STDEV.P STDEV.S SUBTOTAL SUM "
    "SUMPRODUCT SUMSQ VAR".split()
)
_BLIND_ARGUMENT = {"SUMIF": 2, "AVERAGEIF": 2, "SUMIFS": 0, "AVERAGEIFS": 0, "MAXIFS": 0, "MINIFS": 0}


class Area(NamedTuple):
    """A rectangle of cells, counted from 1. `sheet` is a name in lower case, or None for every sheet."""

    sheet: str | None
    left: int = 1
    top: int = 1
    right: int = LAST
    bottom: int = LAST


class Table(NamedTuple):
    """A table, with the rows of its data alone as `data`, and its columns' numbers by their names in lower case."""

    area: Area
    data: Area
    columns: Mapping[str, int]


class _Name(NamedTuple):
    """A defined name, as a formula on a sheet uses it."""

    name: str
    sheet: str | None


_Reference = Area | _Name
_Term = Any  # a token that is no reference, or the list of the references that an operand stands for
Cells = Mapping[str, Mapping[int, Mapping[int, str]]]  # the values, by sheet, column and row


def area_of(text: str, sheet: str | None, spread: Area | None = None) -> Area | None:
    """Return the area of a reference such as $A1:B9 or A:A, in a formula that is filled over the area `spread`."""
    corners = [_CORNER.fullmatch(corner) for corner in text.split(":")]
    found = [corner for corner in corners if corner and (corner[2] or corner[4])]
    if len(found) < len(corners) or (len(found) == 1 and not (found[0][2] and found[0][4])):
        return None
    width, height = (spread.right - spread.left, spread.bottom - spread.top) if spread else (0, 0)
    columns: list[int] = []
    rows: list[int] = []
    for corner in found:
        columns += _reach(corner[2] and column_index_from_string(corner[2]), 0 if corner[1] else width)
        is_fixed = corner[3] or (corner[1] and not corner[2])
        rows += _reach(corner[4] and int(corner[4]), 0 if is_fixed else height)
    return Area(sheet, min(columns), min(rows), max(columns), max(rows))


def _reach(number: Any, further: int) -> tuple[int, int]:
    return (number, number + further) if number and further < LAST - 1 else (1, LAST)


class Dependencies:
    """Gathers the `areas` that formulas read. `names` has the formulas of each defined name, in lower case."""

    def __init__(self, cells: Cells, names: Mapping[str, Sequence[str]], tables: Mapping[str, Table]) -> None:
        self.areas: set[Area] = set()
        self._cells, self._names, self._tables = cells, names, tables
        self._followed: set[tuple[_Name, bool]] = set()
        self._waiting: list[tuple[str, Area, bool]] = []
        self._addresses = 0

    def add(self, formula: str, spread: Area) -> None:
        """Add what a formula reads. It is written for the first cell of `spread`, and filled over the rest."""
        self._waiting.append((formula, spread, True))
        while self._waiting:
            try:
                self._follow(*self._waiting.pop())
            except (TokenizerError, IndexError):
                self.areas.add(Area(None))

    def _follow(self, formula: str, spread: Area, is_read: bool) -> None:
        if len(formula) > _LONGEST_FORMULA:
            raise TokenizerError(formula)
        calls: list[tuple[str, list[list[_Term]]]] = [("", [[]])]  # each open one, with the terms of its arguments
        for token in Tokenizer("=" + formula.replace("#)", ")").replace("#,", ",").removesuffix("#")).items:
            if token.subtype == Token.OPEN:
                first_corner, _, name = token.value[:-1].rpartition(":")  # as in A1:INDEX(…)
                calls[-1][1][-1] += [self._references(first_corner, spread)] if first_corner else []
                calls.append((name.upper().removeprefix("_XLFN."), [[]]))
            elif token.subtype == Token.CLOSE:
                result = self._call(*calls.pop(), spread)
                calls[-1][1][-1].append(result)
            elif token.type == Token.SEP:
                calls[-1][1].append([])
            elif token.subtype == Token.RANGE:
                calls[-1][1][-1].append(self._references(token.value.strip(":@"), spread))
            elif token.type != Token.WSPACE:
                calls[-1][1][-1].append(token)
        for _, arguments in calls:
            for terms in arguments:
                self._use(terms, is_blind=not is_read)

    def _call(self, name: str, arguments: list[list[_Term]], spread: Area) -> list[_Reference] | Token:
        """Note what a call reads, and return the references that it gives, if it gives any."""
        result: list[_Reference] | Token = Token(name, Token.FUNC)
        if name == "INDIRECT":
            result = self._indirect(arguments, spread)
        elif name == "OFFSET" and len(arguments) > 2:
            base, result = _only_area(arguments[0]), [Area(None)]
            if base is not None:
                arguments[0], result = [], [_offset(base, [_integer(terms) for terms in arguments[1:]])]
        elif name in ("VLOOKUP", "HLOOKUP") and len(arguments) > 2:
            area, index = _only_area(arguments[1]), _integer(arguments[2])
            if area and index and spread.left == spread.right and (name == "VLOOKUP" or spread.top == spread.bottom):
                arguments[1] = [[_line(area, number, is_column=name == "VLOOKUP") for number in (0, index - 1)]]
        for index, terms in enumerate(arguments):
            self._use(terms, is_blind=name in _BLIND or _BLIND_ARGUMENT.get(name) == index)
        return result

    def _use(self, terms: list[_Term], is_blind: bool) -> None:
        """Note the references of an argument. A test for an empty cell reads no text either."""
        others = [term.value for term in terms if isinstance(term, Token)]
        is_read = not ((is_blind and len(terms) == 1) or (len(terms) == 3 and others in (["=", '""'], ["<>", '""'])))
        for reference in (one for term in terms if isinstance(term, list) for one in term):
            if isinstance(reference, Area):
                self.areas.update([reference] * is_read)
            elif (reference, is_read) not in self._followed:
                self._followed.add((reference, is_read))
                # A name's relative references move with the cell that uses it, which may be any.
                self._waiting += [(formula, Area(reference.sheet), is_read) for formula in self._names[reference.name]]

    def _references(self, text: str, spread: Area) -> list[_Reference]:
        if text.endswith("]") or text.lower() in self._tables:
            return list(self._of_table(text.lower(), spread.sheet))
        prefix, _, local = text.rpartition("!")
        sheet = prefix.removeprefix("'").removesuffix("'").replace("''", "'").lower() if prefix else spread.sheet
        if local.lower() in self._names:
            return [_Name(local.lower(), sheet)]
        area = area_of(local, None if ":" in prefix else sheet, spread)
        if area is None and ":" in local:  # between two names
            return [Area(None)]
        return [area] if area else []

    def _of_table(self, text: str, sheet: str | None) -> Iterator[Area]:
        name = text.partition("[")[0].rpartition("!")[2]
        items = [re.sub("'(.)", r"\1", item).strip() for item in _TABLE_ITEM.findall(text)]
        named = [self._tables[name]] if name in self._tables else []
        for table in named or [table for table in self._tables.values() if table.area.sheet == sheet]:
            columns = [table.columns[item] for item in items if item in table.columns]
            # The formula spells the names of these columns, so their headers must stay whatever it does with them.
            self.areas.update(table.area._replace(left=one, right=one, bottom=table.data.top - 1) for one in columns)
            rows = table.area if {"#all", "#headers", "#totals"} & set(items) else table.data
            yield rows._replace(left=min(columns), right=max(columns)) if columns else rows

    def _indirect(self, arguments: list[list[_Term]], spread: Area) -> list[_Reference]:
        """Return what a call of INDIRECT may stand for. Its address is known if it joins only strings and cells."""
        terms = arguments[0]
        choices = [self._values(term) for term in terms[::2]]
        is_joined = all(isinstance(term, Token) and term.value == "&" for term in terms[1::2]) and len(arguments) == 1
        if is_joined and all(choices):
            addresses = list(itertools.islice(itertools.product(*choices), max(0, _MOST_ADDRESSES - self._addresses)))
            self._addresses += len(addresses)
            if self._addresses < _MOST_ADDRESSES:
                cell = Area(spread.sheet, 1, 1, 1, 1)
                return [one for parts in addresses for one in self._references("".join(parts), cell)]
        start = choices[0][0] if choices and len(choices[0]) == 1 else ""
        if "!" in start:
            return self._references(start.partition("!")[0] + "!A:XFD", spread)
        opens_with_cell = re.fullmatch(r"\$?[A-Z]{1,3}[$0-9:A-Z]*", start)
        is_on_own_sheet = opens_with_cell and not any("!" in one for own in choices for one in own)
        return [Area(spread.sheet if is_on_own_sheet else None)]

    def _values(self, term: _Term) -> list[str]:
        """Return the texts that a term may have, or none if they are not known."""
        if isinstance(term, Token):
            return [term.value.strip('"')] if term.subtype in (Token.TEXT, Token.NUMBER) else []
        area = _only_area([term])
        if area is None or area.sheet is None or area.left != area.right or self._addresses >= _MOST_ADDRESSES:
            return []
        column = self._cells.get(area.sheet, {}).get(area.left, {})
        if area.top == area.bottom:
            values = {column.get(area.top, "")}
        else:
            self._addresses += len(column)
            values = {text for row, text in column.items() if area.top <= row <= area.bottom} or {""}
        return [] if UNKNOWN in values else sorted(values)


def _only_area(terms: list[_Term]) -> Area | None:
    is_one = len(terms) == 1 and isinstance(terms[0], list) and len(terms[0]) == 1
    return terms[0][0] if is_one and isinstance(terms[0][0], Area) else None


def _integer(terms: list[_Term]) -> int | None:
    text = "".join(term.value if isinstance(term, Token) else "?" for term in terms)
    return int(text) if re.fullmatch("-?[0-9]{1,7}", text) else None


def _line(area: Area, number: int, is_column: bool) -> Area:
    if is_column:
        return area._replace(left=area.left + number, right=area.left + number)
    return area._replace(top=area.top + number, bottom=area.top + number)


def _offset(base: Area, numbers: list[int | None]) -> Area:
    """Return what OFFSET may reach, given those of its further arguments that are plain numbers."""
    down, right, height, width = [*numbers, 1, 1][:4]

    def reach(first: int, last: int, shift: int | None, size: int | None) -> tuple[int, int]:
        if shift is None or (size or 1) < 0:
            return 1, LAST
        return first + shift, LAST if size is None else last + shift + size - 1

    (left, last_column), (top, bottom) = (
        reach(base.left, base.right, right, width),
        reach(base.top, base.bottom, down, height),
    )
    return Area(base.sheet, left, top, last_column, bottom)


def covered(cells: Sequence[tuple[int, int]], areas: Iterable[Area]) -> set[tuple[int, int]]:
    """Return those of a sheet's (column, row) cells that lie in any area, by one sweep across the columns."""
    rows = np.unique([row for _, row in cells])
    rows_of: defaultdict[int, list[int]] = defaultdict(list)
    for column, row in cells:
        rows_of[column].append(row)
    edges = [(edge, step, area) for area in areas for edge, step in ((area.left, 1), (area.right + 1, -1))]
    edges.sort(key=lambda edge: -edge[0])
    steps = np.zeros(len(rows) + 1, dtype=np.int32)  # how many more areas cover each row than the one above
    found: set[tuple[int, int]] = set()
    for column in sorted(rows_of):
        while edges and edges[-1][0] <= column:
            _, step, area = edges.pop()
            steps[rows.searchsorted(area.top)] += step
            steps[rows.searchsorted(max(area.top, area.bottom + 1))] -= step
        counts = steps.cumsum()[rows.searchsorted(rows_of[column])]
        found.update((column, row) for row, count in zip(rows_of[column], counts, strict=True) if count)
    return found
