"""Excel workbooks. Only their strings are replaced, so a translation can never become a formula or a number."""

import copy
import itertools
import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from openpyxl.utils.escape import unescape

from ...errors import UserError
from ..limits import UNLIMITED, Allowance
from ..markup import local_name
from .document import Passage, Reason, Target
from .nodes import Item, Node, Role, SetOff, as_source, nested, with_breaks
from .office import XML_SPACE, Package, look_of, shifted
from .runs import Run, as_runs, formatted, usual_run
from .workbook import Cell, Sheet, read_cells, sheets_of, text_of

_TO_ESCAPE = re.compile("_(?=x[0-9A-Fa-f]{4}_)|[\0-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")
# The codes of a header or a footer: a value such as the page's number, or a change of section or of font.
_HEADER_CODE = re.compile(r'(&&|&P(?:[-+][0-9]+)?|&"[^"&]*"|&K[0-9A-Fa-f+-]{6}|&[0-9]+|&[A-Za-z])')
_HEADER_VALUES = "PNDTFAZG"
_LONGEST_HEADER = 255  # Excel takes a workbook with a longer one for damaged


class Xlsx(Package):
    """Cells, comments, headers and text boxes are translated, but not a cell whose text something else depends on."""

    def __init__(self, content: bytes, name: str, allowance: Allowance = UNLIMITED) -> None:
        super().__init__(content, name, "an xlsx workbook", allowance)
        if not self.parts(r"xl/workbook\.xml"):
            raise UserError(f"{name} is not a workbook. Open it in Excel and save it as xlsx.")
        self._strings: dict[Any, tuple[Passage, Run]] = {}
        self._headers: list[tuple[Any, Passage]] = []
        self._threads: list[tuple[Any, Passage]] = []
        self._also_read: defaultdict[Any, list[Cell]] = defaultdict(list)  # the cells that must keep a shared string
        self._shared = [
            string for part in self.parts(r"xl/sharedStrings\.xml") for string in self.root(part).iterfind("{*}si")
        ]
        self._sheets = sheets_of(self, self._shared)
        read = read_cells(self, self._sheets)
        for sheet in self._sheets:
            for cell in sheet.cells.values():
                if cell in read:
                    self._also_read[cell.string].append(cell)
                    self.skip(cell.place, Reason.READ_BY_FORMULA, text_of(cell.string))
                elif cell.string not in self._strings:
                    self._add_string(cell.string, cell.place)
            self._add_around_cells(sheet)
        self.claims.claim(self._also_read.keys() - self._strings.keys(), "", reason=None)
        self.claims.claim((column for sheet in self._sheets for column, _, _ in _labels(sheet)), "", reason=None)
        self.finish()

    def _add_around_cells(self, sheet: Sheet) -> None:
        """Add a sheet's comments, headers and footers."""
        for part in sheet.parts:
            for comment in self.root(part).iter("{*}text") if re.search(r"omments[\w/]*\.xml", part) else ():
                place = f"{sheet.name}, the comment on {comment.getparent().get('ref')}"
                if len(comment):
                    self._add_string(comment, place)
                else:
                    self._threads.append((comment, self._add_element(comment, place, list(_thread_nodes(comment)))))
        for header in sheet.root.iterfind("{*}headerFooter/{*}*"):
            nodes = list(_header_nodes(_unescaped(header.text)))
            self._headers.append((header, self._add_element(header, f"{sheet.name}, a header or a footer", nodes)))

    def _add_element(self, element: Any, place: str, content: list[Node]) -> Passage:
        passage = self.add(place, content, stands_alone=True)
        self.claims.claim([element], place, [passage])
        return passage

    def _add_string(self, string: Any, place: str) -> None:
        atoms = [atom for child in string for atom in _atoms(child)]
        if usual := usual_run(atoms):
            self._strings[string] = self._add_element(string, place, nested(formatted(atoms, usual))), usual

    def written(self, target: Target) -> bytes:
        self._part_alike_headers()
        for string, (passage, usual) in self._strings.items():
            if change := passage.change:
                self._keep_for_readers(string)
                _fill(string, list(as_runs(change, usual.properties)))
        for column, name, cell in (label for sheet in self._sheets for label in _labels(sheet)):
            if cell.string in self._strings and cell not in self._also_read.get(cell.string, ()):
                column.set(name, _escaped(text_of(cell.string)).replace("\n", "_x000a_"))
        for header, passage in self._headers:
            self._write_header(header, passage)
        for comment, passage in self._threads:
            if change := passage.change:
                _fill_thread(comment, change)
        return super().written(target)

    def _keep_for_readers(self, string: Any) -> None:
        """Give the cells that formulas read a copy of a shared string, which is about to be translated for others."""
        if cells := self._also_read.get(string):
            for cell in cells:
                cell.element.find("{*}v").text = str(len(self._shared))
            self._shared[-1].addnext(kept := copy.deepcopy(string))
            self._shared.append(kept)
            string.getparent().set("uniqueCount", str(len(self._shared)))

    def _part_alike_headers(self) -> None:
        """Excel refuses a table in which two headers are alike, so the later one gets a number."""
        cells = [cell for sheet in self._sheets for _, name, cell in _labels(sheet) if name == "name"]
        sources = {text_of(cell.string).lower(): text_of(cell.string) for cell in cells}  # by the header that they give
        numbers = itertools.count(2)
        for string in dict.fromkeys(cell.string for cell in cells if cell.string in self._strings):
            passage, _ = self._strings[string]
            if change := passage.change:
                text, number = "".join(run.text for run in as_runs(change, None)).lower(), ""
                while sources.setdefault(text + number, text_of(string)) != text_of(string):
                    number = str(next(numbers))
                passage.translation = [*change, number]

    def _write_header(self, header: Any, passage: Passage) -> None:
        if change := passage.change:
            text = as_source(change, lambda words: "\0" + words.replace("&", "&&"))
            # A digit straight after a font's size would become a part of that.
            text = re.sub("(&[0-9]+)\0(?=[0-9])", r"\1 ", text).replace("\0", "")
            if len(text) <= _LONGEST_HEADER:
                header.text = _escaped(text)
            else:
                self.skip(passage.place, Reason.UNFIT, header.text)


def _labels(sheet: Sheet) -> Iterator[tuple[Any, str, Cell]]:
    """Yield each attribute of a table's column that repeats a cell's text, as its element, its name and that cell."""
    for root in sheet.tables:
        area, data, _ = sheet.table(root)
        for number, column in enumerate(root.iter("{*}tableColumn"), area.left):
            for name, row in (("name", area.top), ("totalsRowLabel", area.bottom)):
                if not data.top <= row <= data.bottom and column.get(name) and (number, row) in sheet.cells:
                    yield column, name, sheet.cells[number, row]


def _unescaped(text: str | None) -> str:
    """Return a text with the characters that it gives as _x000D_. A rare one takes two of those."""
    return unescape(text or "").encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def _escaped(text: str) -> str:
    return _TO_ESCAPE.sub(lambda character: f"_x{ord(character[0]):04X}_", text)


def _atoms(child: Any) -> Iterator[Run | Item]:
    """Yield the runs and the line ends of a child of a string."""
    if local_name(child) not in ("t", "r"):
        return
    properties = child.find("{*}rPr")
    settings = {} if properties is None else {local_name(own): own.get("val") for own in properties}
    set_off = SetOff.STRUCK if settings.get("strike", "0") not in ("0", "false") else None
    set_off = shifted(settings.get("vertAlign")) or set_off
    for node in with_breaks(_unescaped(child.text if local_name(child) == "t" else child.findtext("{*}t"))):
        if isinstance(node, Item):
            yield Item(Run(node.payload, properties), node.role)
        elif isinstance(node, str):
            yield Run(node, properties, look_of(properties), set_off)


def _fill(string: Any, runs: list[Run]) -> None:
    namespace = string.tag.removesuffix(local_name(string))
    is_rich = any(run.properties is not None for run in runs)
    string[:] = []
    for _, own in itertools.groupby(runs, lambda run: id(run.properties)):
        alike, parent = list(own), string
        if is_rich:
            string.append(parent := string.makeelement(f"{namespace}r"))
            parent.extend([] if alike[0].properties is None else [copy.deepcopy(alike[0].properties)])
        parent.append(text := parent.makeelement(f"{namespace}t", {XML_SPACE: "preserve"}))
        text.text = _escaped("".join(run.text for run in alike))


def _header_nodes(text: str) -> Iterator[Node]:
    for index, part in enumerate(_HEADER_CODE.split(text)):
        if index % 2 == 0 or part == "&&":
            yield from with_breaks(part.replace("&&", "&"))
        else:
            yield Item(part, Role.OBJECT if part[1] in _HEADER_VALUES else Role.BREAK)


def _thread_nodes(comment: Any) -> Iterator[Node]:
    """Yield the nodes of a threaded comment. The name in a mention is an object, since its place is recorded."""
    text, position = _unescaped(comment.text), 0
    for mention in comment.getparent().iter("{*}mention"):
        start, length = (
            int(own) if (own := mention.get(key, "")).isdecimal() else 0 for key in ("startIndex", "length")
        )
        if start >= position:
            yield from with_breaks(text[position:start])
            yield Item((mention, text[start : (position := start + length)]), Role.OBJECT)
    yield from with_breaks(text[position:])


def _fill_thread(comment: Any, nodes: list[Node]) -> None:
    text = ""
    for node in nodes:
        own = node if isinstance(node, str) else node.payload
        if isinstance(own, tuple):
            own[0].set("startIndex", str(len(text)))
        text += own[1] if isinstance(own, tuple) else own
    comment.text = _escaped(text)
