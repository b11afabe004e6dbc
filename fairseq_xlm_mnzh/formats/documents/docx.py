"""Word documents. A paragraph is translated whole, and its runs are made anew around the translated words."""

import copy
import itertools
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from ...errors import UserError
from ..limits import UNLIMITED, Allowance
from ..markup import local_name, xml_text
from .document import Passage, Reason, Target
from .docx_styles import Styles, describe, renumber, set_direction, value
from .nodes import MOST_NESTING, Item, Mark, Node, Role, nested
from .office import XML_SPACE, Package
from .runs import Format, Run, formatted, usual_run

_PARTS = ("document", "footnotes", "endnotes", "header", "footer", "comments")
_CONTAINERS = ("hyperlink", "ins", "moveTo", "smartTag", "sdt", "customXml", "dir", "bdo")
_BREAKS, _FORMULAS = ("tab", "ptab", "br", "cr"), ("fldSimple", "oMath", "oMathPara")
_OBJECTS = ("sym", "object", *_FORMULAS, *_CONTAINERS)  # a container is one only where it is nested too deeply
_CHARACTERS = {"noBreakHyphen": "\u2011", "softHyphen": "", "lastRenderedPageBreak": "", "rPr": ""}
_TYPED_FIELD = re.compile(r"\s*(?:HYPERLINK|FORMTEXT)\b", re.IGNORECASE)  # a person, and not Word, wrote its text
# With some fonts, LibreOffice leaves these blank in a run that is marked as traditional script.
_DIGITS = re.compile("([0-9]+(?:[-.,:/][0-9]+)*)")

_Atom = Run | Item | Mark


class _Kept(NamedTuple):
    """An element that stays as it is. One from within a run gets a run of its own, with these `properties`."""

    element: Any
    is_in_run: bool = False
    properties: Any = None


class _Container(NamedTuple):
    """The payload of a span that is an element around runs, such as a link."""

    kept: _Kept
    inside: Any  # the element that holds the runs


class Docx(Package):
    """The body, tables, text boxes, notes, headers and comments are translated. Fields, formulas and code are not."""

    can_be_vertical = True

    def __init__(self, content: bytes, name: str, allowance: Allowance = UNLIMITED) -> None:
        super().__init__(content, name, "a docx file", allowance)
        if not self.parts(r"word/document\d*\.xml"):
            raise UserError(f"{name} is not a Word document. Open it in Word and save it as docx.")
        self._styles = Styles(next(map(self.root, self.parts(r"word/styles\.xml")), None))
        self._paragraphs: list[tuple[Any, Passage, Run]] = []
        self._roots = []
        for kind in _PARTS:
            for part in sorted(self.parts(rf"word/{kind}\d*\.xml")):
                self._roots.append(root := self.root(part))
                paragraphs = (one for one in root.iter("{*}p") if "wordprocessingml" in one.tag)
                for number, paragraph in enumerate(paragraphs, 1):
                    place = f"paragraph {number}" if kind == "document" else f"{part[5:-4]}, paragraph {number}"
                    self._add_paragraph(paragraph, place, is_first=number == 1)
        self.finish()

    def _add_paragraph(self, paragraph: Any, place: str, is_first: bool) -> None:
        if not len(paragraph):
            return
        style = paragraph.find("{*}pPr/{*}pStyle")
        if self._styles.is_code(style):
            self.claims.claim([paragraph], place, reason=Reason.CODE)
            return
        atoms = _Reader(self, self._styles, place, value(style)).atoms(paragraph)
        passages = []
        if usual := usual_run(atoms):
            passages.append(self.add(place, nested(formatted(atoms, usual)), is_first))
            self._paragraphs.append((paragraph, passages[0], usual))
        self.claims.claim([paragraph], place, passages)

    def written(self, target: Target) -> bytes:
        changed = [(paragraph, change, usual) for paragraph, own, usual in self._paragraphs if (change := own.change)]
        for paragraph, change, usual in changed:
            self._unbind(paragraph)
            _Writer(paragraph, target).fill(paragraph, change, usual.properties)
        for root in self._roots if changed or target.is_vertical else ():
            set_direction(root, target)
        for part in self.parts(r"word/numbering\.xml") if changed and not target.is_chinese else ():
            renumber(self.root(part))
        return super().written(target)

    def _unbind(self, paragraph: Any) -> None:
        """Word fills a bound control from the file's data when it opens it, which would undo the translation."""
        for control in [*paragraph.iterancestors("{*}sdt"), *paragraph.iter("{*}sdt")]:
            for binding in control.findall("{*}sdtPr/{*}dataBinding"):
                binding.getparent().remove(binding)
                self.notes["content controls that are no longer bound to the file's data"] += 1


class _Reader:
    """Reads one paragraph, which is at `place` and has the `style`, and claims what is left alone in it."""

    def __init__(self, package: Package, styles: Styles, place: str, style: str) -> None:
        self._claims, self._styles, self._place, self._style = package.claims, styles, place, style
        self._elements: dict[int, Any] = {}  # that each run's text came from, by the run's id

    def atoms(self, paragraph: Any) -> list[_Atom]:
        """Return its runs, its items and the ends of its containers. Marks that stand together are one item."""
        atoms: list[_Atom] = []
        for is_point, own in itertools.groupby(self._with_fields(list(self._within(paragraph, 0))), _is_point):
            group = list(own)
            atoms += [Item([kept for one in group for kept in _as_kept(one)], Role.POINT)] if is_point else group
        return atoms

    def _within(self, parent: Any, depth: int) -> Iterator[_Atom]:
        for child in parent:
            name = local_name(child)
            is_typed_field = name == "fldSimple" and _TYPED_FIELD.match(value(child, "instr"))
            if name == "r":
                yield from self._of_run(child, depth)
            elif (name in _CONTAINERS or is_typed_field) and depth < MOST_NESTING // 2:
                yield from self._of_container(_Kept(child), child.find("{*}sdtContent"), depth)
            elif not name.endswith("Pr") and name != "proofErr":  # the marks of the old words' spelling go
                if name in ("del", "moveFrom", *_FORMULAS):
                    self._claims.claim(
                        [child], self._place, reason=Reason.FORMULA if name in _FORMULAS else Reason.HIDDEN
                    )
                yield Item([_Kept(child)], Role.OBJECT if name in _OBJECTS else Role.POINT)

    def _of_container(self, kept: _Kept, inside: Any, depth: int) -> Iterator[_Atom]:
        inside = kept.element if inside is None else inside
        yield Mark(_Container(kept, inside), kept.element, opens=True)
        yield from self._within(inside, depth + 1)
        yield Mark([], kept.element, opens=False)

    def _of_run(self, run: Any, depth: int) -> Iterator[_Atom]:
        properties = run.find("{*}rPr")
        if self._styles.is_code(run.find("{*}rPr/{*}rStyle")):
            self._claims.claim([run], self._place, reason=Reason.CODE)
            yield Item([_Kept(run)], Role.OBJECT)
            return
        look = self._styles.look(properties, self._style)
        if look.is_hidden:
            self._claims.claim([run], self._place, reason=Reason.HIDDEN)
        for child in run:
            name, kept = local_name(child), _Kept(child, True, properties)
            text = (child.text or "") if name == "t" else _CHARACTERS.get(name)
            if look.is_hidden and text != "":
                yield Item([kept], Role.POINT)
            elif text:
                yield (own := Run(text, properties, look.key, look.set_off))
                self._elements[id(own)] = child
            elif name == "ruby" and depth < MOST_NESTING // 2 and (base := child.find("{*}rubyBase")) is not None:
                yield from self._of_container(kept, base, depth)
            elif text is None:
                yield Item([kept], Role.BREAK if name in _BREAKS else Role.OBJECT if name in _OBJECTS else Role.POINT)

    def _with_fields(self, atoms: list[_Atom]) -> Iterator[_Atom]:
        """Make one object of each field whose text Word computes, and a span of one that a person typed.

        A field that runs over several paragraphs, as a table of contents does, keeps its marks in their order.
        """
        ends, waiting = {}, []
        for index, atom in enumerate(atoms):
            if _field_character(atom) == "begin":
                waiting.append(index)
            elif _field_character(atom) == "end" and waiting:
                start = waiting.pop()
                ends.update({start: index} if len(waiting) < MOST_NESTING // 4 else {})
        index = 0
        while index < len(atoms):
            atom, field = atoms[index], atoms[index : ends.get(index, index) + 1]
            codes = [_element(one) for one in field if _element_name(one) == "instrText"]
            is_typed = _TYPED_FIELD.match("".join(code.text or "" for code in codes))
            if len(field) > 1 and not is_typed and not any(isinstance(one, Mark) for one in field):
                results = [self._elements[id(one)] for one in field if isinstance(one, Run)]
                self._claims.claim([*codes, *results], self._place, reason=Reason.FORMULA)
                yield Item([kept for one in field for kept in _as_kept(one)], Role.OBJECT if results else Role.POINT)
                index += len(field)
                continue
            if len(field) > 1 and "separate" in (characters := list(map(_field_character, field))):
                opening = field[: characters.index("separate") + 1]
                if all(isinstance(one, Item) for one in opening):
                    atoms[ends[index]] = Mark(_as_kept(field[-1]), index, opens=False)
                    yield Mark([kept for one in opening for kept in _as_kept(one)], index, opens=True)
                    index += len(opening)
                    continue
            yield Item(_as_kept(atom), Role.BREAK) if _element_name(atom) in ("fldChar", "instrText") else atom
            index += 1


def _is_point(atom: _Atom) -> bool:
    return isinstance(atom, Item) and atom.role is Role.POINT


def _element(atom: _Atom) -> Any:
    return atom.payload[0].element if isinstance(atom, Item) else None


def _element_name(atom: _Atom) -> str:
    return local_name(_element(atom)) if isinstance(atom, Item) else ""


def _field_character(atom: _Atom) -> str:
    return value(_element(atom), "fldCharType") if _element_name(atom) == "fldChar" else ""


def _as_kept(atom: _Atom) -> list[Any]:
    return [atom] if isinstance(atom, Run) else atom.payload


class _Writer:
    """Makes the runs of a translated paragraph."""

    def __init__(self, paragraph: Any, target: Target) -> None:
        self._namespace, self._target = paragraph.tag.removesuffix("p"), target

    def fill(self, parent: Any, nodes: list[Node], properties: Any) -> None:
        """Replace all within a paragraph or a container but its own properties."""
        parent[:] = [child for child in parent if local_name(child).endswith("Pr")]
        self._append(parent, nodes, properties)

    def _append(self, parent: Any, nodes: list[Node], properties: Any) -> None:
        for node in nodes:
            if isinstance(node, str):
                for index, text in enumerate(_DIGITS.split(node) if self._target.is_traditional else [node]):
                    if text:
                        describe(self._text_run(parent, text, properties), self._target, is_in_script=index % 2 == 0)
            elif isinstance(node, Item) and isinstance(node.payload, _Container):  # a field ends within it
                self._keep(parent, [node.payload.kept])
                self.fill(node.payload.inside, [], properties)
            elif isinstance(node, Item):
                self._keep(parent, node.payload)
            elif isinstance(node.payload, Format):
                self._append(parent, node.children, node.payload.properties)
            elif isinstance(node.payload[0], _Container):
                self._keep(parent, [node.payload[0].kept])
                self.fill(node.payload[0].inside, node.children, properties)
            else:  # a field
                self._keep(parent, node.payload[0])
                self._append(parent, node.children, properties)
                self._keep(parent, node.payload[1])

    def _keep(self, parent: Any, payload: list[_Kept | Run]) -> None:
        for kept in payload:
            if isinstance(kept, Run):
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
