"""XLIFF 1.2 and 2. Units that have no translation get one, with their inline codes, in a state that asks for review."""

import copy
from collections.abc import Iterator
from typing import Any

from ...errors import UserError
from ..markup import local_name, parsed, serialised, xml_text
from .document import MOST_NESTING, Document, Item, Mark, Node, Passage, Role, Span, Target, nested, with_breaks

_CONTAINERS = ("g", "pc", "mrk")
_OPENINGS, _CLOSINGS = {"bx": "x", "bpt": "pt", "sc": "c", "sm": "m"}, {"ex": "x", "ept": "pt", "ec": "c", "em": "m"}
_BREAK_TYPES = ("lb", "pb", "cb", "xlf:lb", "xlf:pb", "x-tab", "x-br", "x-html-br")
_UNTRANSLATED_STATES = ("new", "needs-translation")
_XML_LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"


class Xliff(Document):
    """A unit with translate="no", or with a target that is not marked as untranslated, is left alone."""

    def __init__(self, text: str, name: str) -> None:
        super().__init__()
        self._tree = parsed(text, name)
        root = self._tree.getroot()
        if local_name(root) != "xliff":
            raise UserError(f"{name}, line {root.sourceline}: this is not XLIFF. Name its format with --format.")
        self._is_first_version = not root.get("version", "1").startswith("2")
        declared = [root.get("trgLang"), *(file.get("target-language") for file in root.iter("{*}file"))]
        self.declared_target = next(filter(None, declared), "")
        self._units: list[tuple[Any, Any, list[Passage]]] = []
        files = set()
        for unit in root.iter("{*}trans-unit", "{*}segment"):
            source = unit.find("{*}seg-source")
            source = unit.find("{*}source") if source is None else source
            if source is None or not _is_to_translate(unit):
                self.notes['units with translate="no", left as they are'] += 1
            elif _is_translated(unit, source):
                self.notes["units that have a translation, left as they are"] += 1
            else:
                file, place = next(unit.iterancestors("{*}file"), None), f"line {unit.sourceline}"
                passages = [self.add(place, _content(part), file not in files) for part in _segments(source)]
                files.add(file)
                self._units.append((unit, source, passages))

    def written(self, target: Target) -> bytes:
        root = self._tree.getroot()
        for unit, source, passages in self._units:
            if any(passage.translation is not None for passage in passages):
                self._add_target(unit, source, passages)
        holders = root.iter("{*}file") if self._is_first_version else [root]
        for holder in holders:
            name = "target-language" if self._is_first_version else "trgLang"
            holder.set(name, holder.get(name) or target.tag)
        return serialised(self._tree)

    def _add_target(self, unit: Any, source: Any, passages: list[Passage]) -> None:
        target, earlier = copy.deepcopy(source), unit.find("{*}target")
        target.tag = source.tag.removesuffix(local_name(source)) + "target"
        target.attrib.pop(_XML_LANGUAGE, None)
        for part, passage in zip(_segments(target), passages, strict=True):
            part.text = None
            del part[:]
            _fill(part, passage.content if passage.translation is None else passage.translation)
        if earlier is None:
            source.addnext(target)
            source.tail = unit.text
        else:
            target.attrib.update(earlier.attrib)
            target.tail = earlier.tail
            unit.replace(earlier, target)
        if self._is_first_version:
            target.attrib.update({"state": "needs-review-translation", "state-qualifier": "mt-suggestion"})
        else:
            unit.attrib.update({"state": "translated", "subState": "mnzh:needs-review"})


def _is_to_translate(unit: Any) -> bool:
    settings = (element.get("translate") for element in (unit, *unit.iterancestors()))
    return next(filter(None, settings), "yes") != "no"


def _is_translated(unit: Any, source: Any) -> bool:
    target = unit.find("{*}target")
    if target is None or not (text := "".join(target.itertext()).strip()):
        return False
    is_copy = text == "".join(source.itertext()).strip() and unit.get("state", "initial") == "initial"
    state = target.get("state")
    return unit.get("approved") == "yes" or not (state in _UNTRANSLATED_STATES or (is_copy and state is None))


def _segments(source: Any) -> list[Any]:
    """Return the segments that a tool has marked within a source, or else the whole of it."""
    return [mark for mark in source.iter("{*}mrk") if mark.get("mtype") == "seg"] or [source]


def _content(element: Any, depth: int = 0) -> list[Node]:
    return nested(list(_parts(element, depth)))


def _parts(element: Any, depth: int) -> Iterator[Node | Mark]:
    keeps_lines = any(
        own.get("{http://www.w3.org/XML/1998/namespace}space") == "preserve"
        for own in (element, *element.iterancestors())
    )

    def text(given: str | None) -> list[Node]:
        return with_breaks(given or "") if keeps_lines else [given or ""]

    yield from text(element.text)
    for child in element:
        name, partner = local_name(child), child.get("startRef") or child.get("rid") or child.get("id")
        is_protected = child.get("translate") == "no" or child.get("mtype") == "protected"
        if name in _CONTAINERS and not is_protected and depth < MOST_NESTING:
            yield Span(child, _content(child, depth + 1))
        elif name in _OPENINGS or name in _CLOSINGS:
            yield Mark(child, ((_OPENINGS | _CLOSINGS)[name], partner), opens=name in _OPENINGS)
        elif name == "it" or (child.get("ctype") or child.get("subType")) in _BREAK_TYPES:
            yield Item(child, Role.BREAK)
        else:
            yield Item(child, Role.OBJECT if name else Role.POINT)
        yield from text(child.tail)


def _fill(parent: Any, nodes: list[Node]) -> None:
    for node in nodes:
        if isinstance(node, Span) and isinstance(node.payload, tuple):
            _fill(parent, [Item(node.payload[0], Role.POINT), *node.children, Item(node.payload[1], Role.POINT)])
        elif isinstance(node, Span):
            parent.append(parent.makeelement(node.payload.tag, node.payload.attrib))
            _fill(parent[-1], node.children)
        elif isinstance(node, Item) and not isinstance(node.payload, str):
            parent.append(copy.deepcopy(node.payload))
            parent[-1].tail = None
        else:
            text = xml_text(node if isinstance(node, str) else node.payload)
            if len(parent):
                parent[-1].tail = (parent[-1].tail or "") + text
            else:
                parent.text = (parent.text or "") + text
