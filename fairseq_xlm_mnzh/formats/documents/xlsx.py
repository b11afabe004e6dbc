"""Excel workbooks. Only their strings are replaced, so a translation can never become a formula or a number."""

import copy
import html
import re
from typing import Any

from ...errors import UserError
from ..markup import local_name, xml_text
from .document import Document, Item, Node, Passage, Span, Target, plain_text, with_breaks
from .office import XML_SPACE, Package

_SHEETS = r"xl/worksheets/[^/]+\.xml"
_FORMULA = re.compile(r"<(?:\w+:)?(?:f|formula[12]?|calculatedColumnFormula)(?:\s[^>]*)?(?<!/)>([^<]*)<")
_NAMED_IN_FORMULA = re.compile(r'"((?:[^"]|"")*)"|\[@?([^\[\]]+)\]')  # a string, or a table's column
_SHARED_CELL = re.compile(r'<(?:\w+:)?c r="(\w+)"[^>]*\bt="s"[^>]*>\s*<(?:\w+:)?v>(\d+)<')


class Xlsx(Document):
    """Cells and comments are translated, but not a text that a formula or a list of choices names."""

    is_binary = True

    def __init__(self, content: bytes, name: str) -> None:
        super().__init__()
        package = self._package = Package(content, name, "an xlsx workbook")
        if not package.names(r"xl/workbook\.xml"):
            raise UserError(f"{name} is not a workbook. Save it as xlsx, or name its format with --format.")
        self.notes += package.untranslated()
        self._strings: list[tuple[Any, Passage]] = []
        self._named: set[str] = set()
        cells: dict[int, str] = {}  # the first that uses each shared string
        sheets = {part: package.read(part).decode(errors="replace") for part in package.names(_SHEETS)}
        tables = [package.read(part).decode(errors="replace") for part in package.names(r"xl/tables/[^/]+\.xml")]
        for formula in (found for text in [*sheets.values(), *tables] for found in _FORMULA.findall(text)):
            for string, column in _NAMED_IN_FORMULA.findall(html.unescape(formula)):
                self._named.update(word.strip().lower() for word in [string, column, *string.split(",")])
        for part, text in sheets.items():
            for cell, index in _SHARED_CELL.findall(text):
                cells.setdefault(int(index), f"{part[14:-4]}, cell {cell}")

        for part in package.names(r"xl/sharedStrings\.xml"):
            for index, string in enumerate(package.root(part).iterfind("{*}si")):
                self._add_string(string, cells.get(index, f"string {index + 1}"))
        for part in (part for part, text in sheets.items() if "inlineStr" in text):
            for string in package.root(part).iter("{*}is"):
                self._add_string(string, f"{part[14:-4]}, cell {string.getparent().get('r')}")
        for part in package.names(r"xl/comments[\w/]*\.xml"):
            for string in package.root(part).iter("{*}text"):
                self._add_string(string, f"the comment on {string.getparent().get('ref')}")

    def _add_string(self, string: Any, place: str) -> None:
        content: list[Node] = []
        for child in string:
            if local_name(child) == "t":
                content += with_breaks(child.text or "")
            elif local_name(child) == "r":
                content.append(Span(child.find("{*}rPr"), with_breaks(child.findtext("{*}t") or "")))
        text = plain_text(content).strip()
        if text and text.lower() in self._named:
            self.notes["texts that a formula or a list of choices names, left as they are"] += 1
        elif text:
            self._strings.append((string, self.add(place, content, stands_alone=True)))

    def written(self, target: Target) -> bytes:
        self._rename_columns()
        for string, passage in self._strings:
            if change := passage.change:
                is_rich = any(isinstance(node, Span) for node in change)
                namespace = string.tag.removesuffix(local_name(string))
                del string[:]
                for node in change if is_rich else [Span(None, change)]:
                    span = node if isinstance(node, Span) else Span(_usual(passage.content), [node])
                    _add_run(string, namespace, span, is_rich)
        return self._package.written()

    def _rename_columns(self) -> None:
        """A table repeats the texts of its header, and Excel refuses it if they differ, or if two are alike."""
        by_text: dict[str, list[Passage]] = {}
        for _, passage in self._strings:
            by_text.setdefault(_text(passage.content), []).append(passage)
        tables = [
            list(self._package.root(part).iter("{*}tableColumn"))
            for part in self._package.names(r"xl/tables/[^/]+\.xml")
        ]
        for columns in tables:
            taken = {column.get("name", "").lower() for column in columns}
            for column in columns:
                for passage in by_text.get(column.get("name", "").replace("_x000a_", "\n"), []):
                    while passage.change and _text(passage.change).lower() in taken:
                        passage.translation = [*passage.change, "2"]
                taken |= {_text(own.change).lower() for own in by_text.get(column.get("name"), []) if own.change}
        for column in (column for columns in tables for column in columns):
            for passage in by_text.get(column.get("name", "").replace("_x000a_", "\n"), [])[:1]:
                column.set("name", xml_text(_text(passage.change or passage.content)).replace("\n", "_x000a_"))


def _text(nodes: list[Node]) -> str:
    """Return the text of some nodes, with its line ends."""
    parts = []
    for node in nodes:
        if isinstance(node, Span):
            parts.append(_text(node.children))
        else:
            parts.append(node.payload if isinstance(node, Item) else node)
    return "".join(parts)


def _usual(content: list[Node]) -> Any:
    """Return the properties of a string's longest run, which any words outside the runs take."""
    spans = [node for node in content if isinstance(node, Span)]
    return max(spans, key=lambda span: len(plain_text(span.children))).payload


def _add_run(string: Any, namespace: str, span: Span, is_rich: bool) -> None:
    parent = string
    if is_rich:
        parent = string.makeelement(f"{namespace}r")
        string.append(parent)
        if span.payload is not None:
            parent.append(copy.deepcopy(span.payload))
    parent.append(parent.makeelement(f"{namespace}t", {XML_SPACE: "preserve"}))
    parent[-1].text = xml_text(_text(span.children))
