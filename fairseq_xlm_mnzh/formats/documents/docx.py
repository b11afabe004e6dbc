"""Word documents. A paragraph is translated whole, and its runs are made anew around the translated words."""

import copy
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...errors import UserError
from ..markup import local_name, xml_text
from .document import Document, Item, Mark, Node, Passage, Role, Span, Target, nested
from .office import XML_SPACE, Package

_PARTS = ("document", "footnotes", "endnotes", "header", "footer", "comments")
_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "sdt", "customXml", "dir", "bdo")
_BREAKS, _OBJECTS = ("tab", "ptab", "br", "cr"), ("sym", "object", "ruby", "fldSimple", "oMath", "oMathPara")
_CHARACTERS = {"noBreakHyphen": "\u2011", "softHyphen": "", "lastRenderedPageBreak": "", "rPr": ""}
_CODE_STYLE = re.compile("code|verbatim|preformatted|sourcetext|htmltypewriter", re.IGNORECASE)
_TRADITIONAL_FONT = "Mongolian Baiti"
# The schema fixes the order of properties. These come after the ones that we add.
_AFTER_LANGUAGE = ("eastAsianLayout", "specVanish", "oMath", "rPrChange")
_AFTER_DIRECTION = ("bidi", "rtlGutter", "docGrid", "printerSettings", "sectPrChange")


class _Text(NamedTuple):
    text: str
    properties: Any  # the run's rPr, or None
    look: str  # equal for properties that show alike


class _Format(NamedTuple):
    """The payload of a span whose runs have other properties than most of the paragraph's."""

    properties: Any


class _Kept(NamedTuple):
    """An element that stays as it is. One from within a run gets a run of its own, with these `properties`."""

    element: Any
    is_in_run: bool = False
    properties: Any = None


class Docx(Document):
    """The body, tables, text boxes, notes, headers and comments are translated. Fields, formulas and code are not."""

    is_binary = can_be_vertical = True

    def __init__(self, content: bytes, name: str) -> None:
        super().__init__()
        self._package = Package(content, name, "a docx file")
        self.notes += self._package.untranslated()
        self._paragraphs: list[tuple[Any, Passage, Any]] = []
        if not self._package.names(r"word/document\d*\.xml"):
            raise UserError(f"{name} is not a Word document. Save it as docx, or name its format with --format.")
        for kind in _PARTS:
            for part in sorted(self._package.names(rf"word/{kind}\d*\.xml")):
                for number, paragraph in enumerate(self._package.root(part).iter("{*}p"), 1):
                    place = f"paragraph {number}" if kind == "document" else f"{part[5:-4]}, paragraph {number}"
                    self._add_paragraph(paragraph, place, is_first=number == 1)

    def _add_paragraph(self, paragraph: Any, place: str, is_first: bool) -> None:
        if "wordprocessingml" not in paragraph.tag:
            return
        if _CODE_STYLE.search(_value(paragraph.find("{*}pPr/{*}pStyle"))):
            self.notes["paragraphs of code, left as they are"] += 1
            return
        atoms = list(_with_fields(_atoms(paragraph)))
        texts = [atom for atom in atoms if isinstance(atom, _Text)]
        lengths: Counter[str] = Counter()
        for text in texts:
            lengths[text.look] += len(text.text)
        if any(text.text.strip() for text in texts):
            usual = next(text for text in texts if text.look == lengths.most_common(1)[0][0])
            passage = self.add(place, nested(_formatted(atoms, usual.look)), is_first)
            self._paragraphs.append((paragraph, passage, usual.properties))

    def written(self, target: Target) -> bytes:
        for paragraph, passage, properties in self._paragraphs:
            if change := passage.change:
                _Writer(paragraph, target).fill(paragraph, change, properties)
        if target.is_vertical:
            for part in self._package.names(r"word/document\d*\.xml"):
                for section in self._package.root(part).iter("{*}sectPr"):
                    _set(_property(section, "textDirection", _AFTER_DIRECTION), val="tbLrV")
        return self._package.written()


def _atoms(parent: Any) -> Iterator[Any]:
    """Yield the texts, the items and the ends of the containers within a paragraph."""
    for child in parent:
        name = local_name(child)
        if name == "r":
            yield from _run_atoms(child)
        elif name in _CONTAINERS or (name == "fldSimple" and "HYPERLINK" in str(child.attrib)):
            yield Mark(child, child, opens=True)
            yield from _atoms(_inside(child))
            yield Mark(None, child, opens=False)
        elif not name.endswith("Pr") and name != "proofErr":  # the marks of the old words' spelling go
            yield Item([_Kept(child)], Role.OBJECT if name in _OBJECTS else Role.POINT)


def _inside(container: Any) -> Any:
    content = container.find("{*}sdtContent")
    return container if content is None else content


def _run_atoms(run: Any) -> Iterator[Any]:
    properties = run.find("{*}rPr")
    if _CODE_STYLE.search(_value(run.find("{*}rPr/{*}rStyle"))):
        yield Item([_Kept(run)], Role.OBJECT)
        return
    for child in run:
        name = local_name(child)
        text = (child.text or "") if name == "t" else _CHARACTERS.get(name)
        if text:
            yield _Text(text, properties, _look(properties))
        elif text is None:
            role = Role.OBJECT if name in _OBJECTS else Role.POINT
            yield Item([_Kept(child, True, properties)], Role.BREAK if name in _BREAKS else role)


def _look(properties: Any) -> str:
    """Word cuts runs wherever the language or the font's hint changes, though nothing shows there."""
    own = []
    for child in [] if properties is None else properties:
        values = sorted((key, value) for key, value in child.attrib.items() if not key.endswith("}hint"))
        if local_name(child) not in ("lang", "noProof") and (values or local_name(child) != "rFonts"):
            own.append(f"{child.tag}{values}")
    return "".join(own)


def _field_character(atom: Any) -> str:
    if isinstance(atom, Item) and local_name(atom.payload[0].element) == "fldChar":
        return _value(atom.payload[0].element, "fldCharType")
    return ""


def _with_fields(given: Iterator[Any]) -> Iterator[Any]:
    """Make one object of each field, whose text Word computes. A link's own words are translated, though.

    A field that runs over several paragraphs, as a table of contents does, keeps its marks in their order.
    """
    atoms = list(given)
    ends, waiting = {}, []
    for place, atom in enumerate(atoms):
        if _field_character(atom) == "begin":
            waiting.append(place)
        elif _field_character(atom) == "end" and waiting:
            ends[waiting.pop()] = place
    place = 0
    while place < len(atoms):
        atom, field = atoms[place], atoms[place : ends.get(place, place) + 1]
        instruction = "".join(one.payload[0].element.text or "" for one in field if isinstance(one, Item))
        if len(field) > 1 and "HYPERLINK" not in instruction and not any(isinstance(one, Mark) for one in field):
            yield Item([kept for one in field for kept in _as_kept(one)], Role.OBJECT)
            place += len(field)
            continue
        if len(field) > 1 and "separate" in (characters := list(map(_field_character, field))):
            opening = field[: characters.index("separate") + 1]
            if all(isinstance(one, Item) for one in opening):
                atoms[ends[place]] = Mark(field[-1].payload, place, opens=False)
                yield Mark([kept for one in opening for kept in one.payload], place, opens=True)
                place += len(opening)
                continue
        is_of_field = isinstance(atom, Item) and local_name(atom.payload[0].element) in ("fldChar", "instrText")
        yield Item(atom.payload, Role.BREAK) if is_of_field else atom
        place += 1


def _as_kept(atom: Any) -> list[Any]:
    return [atom] if isinstance(atom, _Text) else atom.payload


def _formatted(atoms: list[Any], usual_look: str) -> list[Any]:
    """Put each stretch of text that does not have the paragraph's usual look into a span."""
    parts: list[Any] = []
    for before, atom in zip([None, *atoms], atoms, strict=False):
        if not isinstance(atom, _Text):
            parts.append(atom)
        elif atom.look == usual_look:
            parts.append(atom.text)
        elif isinstance(before, _Text) and before.look == atom.look:
            parts[-1].children.append(atom.text)
        else:
            parts.append(Span(_Format(atom.properties), [atom.text]))
    return parts


class _Writer:
    """Makes the runs of a translated paragraph."""

    def __init__(self, paragraph: Any, target: Target) -> None:
        self._namespace, self._target = paragraph.tag.removesuffix("p"), target

    def fill(self, parent: Any, nodes: list[Node], properties: Any) -> None:
        """Replace all within a paragraph or a container but its own properties."""
        for child in list(parent):
            if not local_name(child).endswith("Pr"):
                parent.remove(child)
        self._append(parent, nodes, properties)

    def _append(self, parent: Any, nodes: list[Node], properties: Any) -> None:
        for node in nodes:
            if isinstance(node, str):
                self._describe(self._text_run(parent, node, properties))
            elif isinstance(node, Item):
                self._keep(parent, node.payload)
            elif isinstance(node.payload, _Format):
                self._append(parent, node.children, node.payload.properties)
            elif isinstance(node.payload[0], list):  # a field
                self._keep(parent, node.payload[0])
                self._append(parent, node.children, properties)
                self._keep(parent, node.payload[1])
            else:
                parent.append(node.payload[0])
                self.fill(_inside(node.payload[0]), node.children, properties)

    def _keep(self, parent: Any, payload: Any) -> None:
        if not isinstance(payload, list):  # an end of a container that is nested too deeply, and is left out
            return
        for kept in payload:
            if isinstance(kept, _Text):
                self._text_run(parent, kept.text, kept.properties)
            else:
                (self._run(parent, kept.properties) if kept.is_in_run else parent).append(kept.element)

    def _run(self, parent: Any, properties: Any) -> Any:
        run = parent.makeelement(f"{self._namespace}r")
        parent.append(run)
        if properties is not None:
            run.append(copy.deepcopy(properties))
        return run

    def _text_run(self, parent: Any, text: str, properties: Any) -> Any:
        run = self._run(parent, properties)
        run.append(run.makeelement(f"{self._namespace}t", {XML_SPACE: "preserve"}))
        run[-1].text = xml_text(text)
        return run

    def _describe(self, run: Any) -> None:
        """Give a run its new language, so that Word spells and draws it rightly."""
        properties, tag = _property(run, "rPr", before=("t",)), self._target.tag
        language = _property(properties, "lang", _AFTER_LANGUAGE)
        if self._target.is_traditional:
            _set(language, val="mn-Mong-CN", bidi="mn-Mong-CN")
            fonts = _property(
                properties, "rFonts", [local_name(own) for own in properties if local_name(own) != "rStyle"]
            )
            fonts.attrib.clear()
            _set(fonts, **dict.fromkeys(("ascii", "hAnsi", "cs"), _TRADITIONAL_FONT))
            _repeat_for_complex_script(properties)
        elif tag.startswith("zh"):
            _set(language, eastAsia="zh-TW" if tag in ("zh-Hant", "zh-TW") else "zh-CN")
        else:
            _set(language, val="mn-MN" if tag.startswith("mn") else tag)


def _repeat_for_complex_script(properties: Any) -> None:
    """Traditional script is a complex one, which takes its weight, slant and size from properties of its own."""
    for name in ("b", "i", "sz"):
        own, earlier = properties.find(f"{{*}}{name}"), properties.find(f"{{*}}{name}Cs")
        if own is not None:
            if earlier is not None:
                properties.remove(earlier)
            own.addnext(own.makeelement(f"{own.tag}Cs", own.attrib))


def _namespace_of(element: Any) -> str:
    return element.tag[: element.tag.index("}") + 1]


def _value(element: Any, name: str = "val") -> str:
    return "" if element is None else element.get(_namespace_of(element) + name, "")


def _set(element: Any, **values: str) -> None:
    for name, value in values.items():
        element.set(_namespace_of(element) + name, value)


def _property(parent: Any, name: str, before: Any) -> Any:
    """Return a child of this name. A missing one is put `before` the first child that has any of some names."""
    found = parent.find(f"{{*}}{name}")
    if found is None:
        found = parent.makeelement(_namespace_of(parent) + name)
        parent.insert(
            next((place for place, own in enumerate(parent) if local_name(own) in before), len(parent)), found
        )
    return found
