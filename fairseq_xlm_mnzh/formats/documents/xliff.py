"""XLIFF 1.2 and 2. Segments with no translation get one, with their inline codes, in a state that asks for review."""

import copy
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...errors import UserError
from ..limits import UNLIMITED, Allowance
from ..markup import local_name, parsed, serialised, xml_text
from .document import Document, Passage, Reason, Target
from .messages import Message
from .nodes import MOST_NESTING, Item, Mark, Node, Role, SetOff, Span, nested, with_breaks
from .xml_regions import Claims

_CONTAINERS = ("g", "pc", "mrk")
_OPENINGS, _CLOSINGS = {"bx": "x", "bpt": "pt", "sc": "c", "sm": "m"}, {"ex": "x", "ept": "pt", "ec": "c", "em": "m"}
_BREAK_TYPES = ("lb", "pb", "cb", "xlf:lb", "xlf:pb", "x-tab", "x-br", "x-html-br")
_SET_OFF = re.compile(
    r"\b(?:(?P<RAISED>sup(?:erscript)?)|(?P<LOWERED>sub(?:script)?)|(?P<STRUCK>del|strike(?:through)?))\b"
)
_XML = "{http://www.w3.org/XML/1998/namespace}"


class _Segment(NamedTuple):
    """A segment to translate. It has a `message` if it is text with no inline codes."""

    passage: Passage
    message: Message | None


class Xliff(Document):
    """A segment with translate="no" is left alone, and so is any that a person has written in, whatever its state."""

    def __init__(self, text: str, name: str, allowance: Allowance = UNLIMITED) -> None:
        super().__init__(name, allowance)
        self._tree = parsed(text, name)
        root = self._tree.getroot()
        if local_name(root) != "xliff":
            raise UserError(f"{name}, line {root.sourceline}: this is not XLIFF. Name its format with --format.")
        self._is_first_version = not root.get("version", "1").startswith("2")
        declared = [root.get("trgLang"), *(file.get("target-language") for file in root.iter("{*}file"))]
        self.declared_target = next(filter(None, declared), "")
        self._units: list[tuple[Any, Any, dict[Any, _Segment]]] = []
        self._claims = Claims()
        self._protected: set[str] = set()  # the ids of the open <sm translate="no"/>, which may end in a later segment
        self._file = None
        for unit in root.iter("{*}trans-unit", "{*}segment"):
            self._claims.claim(unit.iterchildren("{*}source", "{*}seg-source", "{*}target"), "", reason=None)
            source = unit.find("{*}seg-source")
            source = unit.find("{*}source") if source is None else source
            if source is not None:
                self._add_unit(unit, source)
        self.audit(self._claims.regions(root, ""))

    def _add_unit(self, unit: Any, source: Any) -> None:
        place, segments, targets = f"line {unit.sourceline}", {}, _targets(unit, source)
        for part, target in zip(_segments(source), targets, strict=True):
            message, content = None, self._content(part)
            if not _is_to_translate(unit):
                self._claims.claim([part], place, reason=Reason.CODE)
            elif _is_translated(unit, part, target):
                self._claims.claim([part], place, reason=Reason.TRANSLATED)
            else:
                if not len(part) and not self._protected:
                    message = Message(
                        part.text or "" if _keeps_lines(part) else re.sub("[\r\n]+", " ", part.text or "")
                    )
                file = next(unit.iterancestors("{*}file"), None)
                passage = self.add(place, message.content if message else content, file is not self._file)
                self._claims.claim([part], place, [passage], Reason.CODE)
                self._file, segments[part] = file, _Segment(passage, message)
        self._units.append((unit, source, segments))

    def _content(self, element: Any, depth: int = 0) -> list[Node]:
        return nested(list(self._parts(element, depth)))

    def _parts(self, element: Any, depth: int) -> Iterator[Node | Mark]:
        """Yield the nodes within an element. Those from an <sm translate="no"/> to its <em/> are one object."""
        keeps_lines = _keeps_lines(element)
        kept: list[Any] = []
        within: list[Any] = [element.text or "", *(part for child in element for part in (child, child.tail or ""))]
        for own in within:
            name = "" if isinstance(own, str) else local_name(own)
            if name == "sm" and own.get("translate") == "no":
                self._protected.add(own.get("id"))
            if self._protected:
                kept.append(own)
                self._protected.discard(own.get("startRef") if name == "em" else None)
                continue
            yield from [Item(kept, Role.OBJECT)] * bool(kept)
            kept = []
            if isinstance(own, str):
                yield from with_breaks(own) if keeps_lines else [own]
            else:
                yield self._code(own, name, depth)
        yield from [Item(kept, Role.OBJECT)] * bool(kept)

    def _code(self, code: Any, name: str, depth: int) -> Node | Mark:
        is_protected = code.get("translate") == "no" or code.get("mtype") == "protected"
        kind = code.get("ctype") or code.get("subType") or ""
        native = f"{kind} {code.get('dispStart', '')} {code.text if name == 'bpt' else ''}".lower()
        set_off = SetOff[str(look.lastgroup)] if (look := _SET_OFF.search(native)) else None
        if name in _CONTAINERS and not is_protected and depth < MOST_NESTING:
            return Span(code, self._content(code, depth + 1), set_off)
        if name in _OPENINGS or name in _CLOSINGS:
            partner = code.get("startRef") or code.get("rid") or code.get("id")
            return Mark(code, ((_OPENINGS | _CLOSINGS)[name], partner), name in _OPENINGS, set_off)
        if name == "it" or kind in _BREAK_TYPES:
            return Item(code, Role.BREAK)
        return Item(code, Role.OBJECT if name else Role.POINT)

    def written(self, target: Target) -> bytes:
        root = self._tree.getroot()
        for unit, source, segments in self._units:
            new = {part: nodes for part, segment in segments.items() if (nodes := self._nodes(segment, target))}
            if new:
                self._add_target(unit, source, new)
        holders = root.iter("{*}file") if self._is_first_version else [root]
        for holder in holders:
            name = "target-language" if self._is_first_version else "trgLang"
            holder.set(name, holder.get(name) or target.tag)
        return serialised(self._tree)

    def _nodes(self, segment: _Segment, target: Target) -> list[Node] | None:
        passage, message = segment
        if message is None or passage.translation is None:
            return passage.translation
        if (text := message.written(passage.translation, target)) is None:
            self.skip(passage.place, Reason.UNFIT, message.text)
        return [text] if text else None

    def _add_target(self, unit: Any, source: Any, new: dict[Any, list[Node]]) -> None:
        """Write a unit's target, with the `new` translations of some segments and what the others had."""
        target, earlier = copy.deepcopy(source), unit.find("{*}target")
        target.tag = source.tag.removesuffix(local_name(source)) + "target"
        target.attrib.pop(f"{_XML}lang", None)
        for part, own, had in zip(_segments(source), _segments(target), _targets(unit, source), strict=True):
            if part in new:
                own.text, own[:] = None, []
                _fill(own, new[part])
            elif had is not None and local_name(had) == "mrk":
                own.text, own[:] = had.text, list(had)
                own.attrib.update(had.attrib)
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


def _keeps_lines(element: Any) -> bool:
    return any(own.get(f"{_XML}space") == "preserve" for own in (element, *element.iterancestors()))


def _text(element: Any) -> str:
    """Return the words within an element, without the native code in its inline codes."""
    texts = [element.text or ""]
    for child in element:
        texts += [_text(child) if local_name(child) in _CONTAINERS else "", child.tail or ""]
    return "".join(texts)


def _is_translated(unit: Any, source: Any, target: Any) -> bool:
    """Return whether a segment's target has words other than a tool's copy of the source that nobody has confirmed."""
    if target is None or not (text := _text(target).strip()):
        return False
    state = unit.find("{*}target").get("state") or unit.get("state")
    is_confirmed = unit.get("approved") == "yes" or state not in (None, "initial", "new", "needs-translation")
    is_of_whole_unit = local_name(source) == "mrk" != local_name(target)
    return is_confirmed or is_of_whole_unit or text != _text(source).strip()


def _segments(source: Any) -> list[Any]:
    """Return the segments that a tool has marked within a source or a target, or else the whole of it."""
    marks = [mark for mark in source.iter("{*}mrk") if mark.get("mtype") == "seg"]
    return [mark for mark in marks if all(own.get("mtype") != "seg" for own in mark.iterancestors())] or [source]


def _targets(unit: Any, source: Any) -> list[Any]:
    """Return the target of each segment of a source, or None. A target that is not segmented alike stands for all."""
    target, parts = unit.find("{*}target"), _segments(source)
    if target is None:
        return [None] * len(parts)
    by_id = {mark.get("mid"): mark for mark in _segments(target) if mark is not target}
    matched = [by_id.get(part.get("mid")) if part is not source else None for part in parts]
    words = "".join(_text(mark) for mark in dict.fromkeys(matched) if mark is not None)
    if sum(map(str.isalnum, words)) == sum(map(str.isalnum, _text(target))):
        return matched
    return [None if parts != [source] and _text(target) == _text(source) else target] * len(parts)


def _fill(parent: Any, nodes: list[Node]) -> None:
    for node in nodes:
        if isinstance(node, Span) and isinstance(node.payload, tuple):
            _fill(parent, [Item(node.payload[0], Role.POINT), *node.children, Item(node.payload[1], Role.POINT)])
        elif isinstance(node, Span):
            parent.append(parent.makeelement(node.payload.tag, node.payload.attrib))
            _fill(parent[-1], node.children)
        elif isinstance(node, Item) and isinstance(node.payload, list):
            _fill(parent, [Item(own, Role.POINT) for own in node.payload])
        elif isinstance(node, Item) and not isinstance(node.payload, str):
            parent.append(copy.deepcopy(node.payload))
            parent[-1].tail = None
        else:
            text = xml_text(node if isinstance(node, str) else node.payload)
            if (last := next(parent.iterchildren(reversed=True), None)) is not None:
                last.tail = (last.tail or "") + text
            else:
                parent.text = (parent.text or "") + text
