"""What docx and xlsx share: a zip archive of XML parts, and the shapes, charts and diagrams in it."""

import copy
import io
import posixpath
import re
import zipfile
import zlib
from collections.abc import Iterator
from typing import Any

from ...errors import UserError
from .. import limits
from ..markup import local_name, parsed, recovered, serialised, xml_text
from .document import Document, Passage, Reason, Region, Target
from .nodes import Item, Role, SetOff, as_source, nested, with_breaks
from .runs import Run, as_runs, formatted, usual_run
from .xml_regions import Claims

XML_SPACE = "{http://www.w3.org/XML/1998/namespace}space"
_DRAWINGS = r"\w+/(?:drawings/drawing|charts/chart|diagrams/data|diagrams/drawing)\w*\.xml"
_EMBEDDED = r"\w+/embeddings/[^/]+|word/[^/]+\.(?:m?html?|mht|rtf|docx)"
# These hold the names of fonts, styles and people, in the language of the program that saved the file.
_WITHOUT_TEXT = re.compile(r"/(?:theme|persons)/|docProps/app|word/.*(?:fontTable|styles|ettings|people)\w*\.xml")
_UNSEEN_PROPERTIES = ("lang", "altLang", "dirty", "err", "smtClean", "noProof")


class Package(Document):
    """An Office file. `kind` is what messages call its format. A subclass reads its own parts, then calls `finish`."""

    def __init__(self, content: bytes, name: str, kind: str, allowance: limits.Allowance) -> None:
        super().__init__(name, allowance)
        self.claims = Claims()
        self._trees: dict[str, Any] = {}
        self._shapes: list[tuple[Any, Passage, Run]] = []
        self._attributes: list[tuple[Any, str, Passage]] = []
        try:
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                size = sum(member.file_size for member in archive.infolist())
                allowance.check_size(name, size)
                limits.check_expansion(name, len(content), size)
                self._members = {member.filename: (member, archive.read(member)) for member in archive.infolist()}
        except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OSError):
            raise UserError(
                f"{name} is damaged, has a password, or is not {kind}. Open it and save it again, with no password."
            ) from None

    def parts(self, pattern: str) -> list[str]:
        """Return the names of the parts that match a pattern."""
        return [name for name in self._members if re.fullmatch(pattern, name)]

    def root(self, part: str) -> Any:
        """Return the root element of a part. Any changes to it are written."""
        if part not in self._trees:
            self._trees[part] = parsed(self._members[part][1], f"{self.name}, part {part}")
        return self._trees[part].getroot()

    def related(self, part: str) -> dict[str, str]:
        """Return the parts that a part refers to, by their ids."""
        folder, name = posixpath.split(part)
        listing = f"{folder}/_rels/{name}.rels"
        links = (
            parsed(self._members[listing][1], f"{self.name}, part {listing}").getroot()
            if listing in self._members
            else []
        )
        paths = {
            link.get("Id"): posixpath.normpath(posixpath.join("/", folder, link.get("Target", ""))) for link in links
        }
        return {key: path[1:] for key, path in paths.items() if path[1:] in self._members}

    def finish(self) -> None:
        """Add the text of shapes, charts and diagrams, and count all that the file holds beyond its passages."""
        for part in self.parts(_DRAWINGS):
            self.root(part)
        for part, tree in self._trees.items():
            place = posixpath.basename(part).removesuffix(".xml")
            for element in tree.iter("{*}p", "{*}docPr", "{*}cNvPr"):
                if local_name(element) != "p":
                    self._add_description(element, f"{place}, the description of a picture")
                elif "drawingml" in element.tag:
                    self._add_shape_text(element, f"{place}, a shape or a title")
        for part in self.parts(_EMBEDDED):
            self.skip(f"part {part}", Reason.EMBEDDED, "")
        self.audit(self._regions())

    def _regions(self) -> Iterator[Region]:
        for part in self.parts(r".+\.(?:xml|rels|vml)"):
            content = self._members[part][1]
            if _WITHOUT_TEXT.search(part) or (part not in self._trees and content.isascii() and b"&#" not in content):
                continue
            if (root := self.root(part) if part in self._trees else recovered(content)) is not None:
                for labels in root.iter("{*}strCache", "{*}strLit", "{*}multiLvlStrCache"):
                    self.claims.claim([labels], f"part {part}", reason=Reason.CHART)
                yield from self.claims.regions(root, f"part {part}")

    def _add_description(self, shape: Any, place: str) -> None:
        passages = {
            name: self.add(place, with_breaks(text), True) for name in ("title", "descr") if (text := shape.get(name))
        }
        self._attributes += [(shape, name, passage) for name, passage in passages.items()]
        self.claims.claim([shape], place, list(passages.values()))

    def _add_shape_text(self, paragraph: Any, place: str) -> None:
        atoms = [_shape_atom(child) for child in paragraph if not local_name(child).endswith("Pr")]
        if usual := usual_run(atoms):
            passage = self.add(place, nested(formatted(atoms, usual)), stands_alone=True)
            self._shapes.append((paragraph, passage, usual))
            self.claims.claim([paragraph], place, [passage], Reason.FORMULA)

    def written(self, target: Target) -> bytes:
        """Return the archive, with its members in their order. A subclass changes its own parts first."""
        for paragraph, passage, usual in self._shapes:
            if change := passage.change:
                _fill_shape(paragraph, list(as_runs(change, usual.properties)), target)
        for element, name, passage in self._attributes:
            if change := passage.change:
                element.set(name, xml_text(as_source(change)))
        content = io.BytesIO()
        with zipfile.ZipFile(content, "w") as archive:
            for name, (member, given) in self._members.items():
                archive.writestr(member, serialised(self._trees[name]) if name in self._trees else given)
        return content.getvalue()


def locale_of(target: Target) -> str:
    """Return the name that Office has for a language."""
    if target.is_chinese:
        return "zh-TW" if target.tag in ("zh-Hant", "zh-TW") else "zh-CN"
    if target.is_traditional:
        return "mn-Mong-CN"
    return "mn-MN" if target.tag.startswith("mn") else target.tag


def shifted(amount: str | None) -> SetOff | None:
    """Return how a run is set off by its vertical alignment, which is a name or a distance."""
    if amount in (None, "", "0", "baseline"):
        return None
    return SetOff.LOWERED if str(amount).startswith(("sub", "-")) else SetOff.RAISED


def look_of(properties: Any) -> str:
    """Return a text that is equal for the properties of two runs if they show alike."""
    own = [] if properties is None else properties.iter()
    values = ((one.tag, sorted(item for item in one.items() if item[0] not in _UNSEEN_PROPERTIES)) for one in own)
    return "".join(f"{tag}{items}" for index, (tag, items) in enumerate(values) if index or items)


def _shape_atom(child: Any) -> Run | Item:
    if local_name(child) != "r":
        return Item(child, Role.BREAK if local_name(child) == "br" else Role.OBJECT)
    properties = child.find("{*}rPr")
    given = {} if properties is None else properties.attrib
    set_off = SetOff.STRUCK if given.get("strike", "noStrike") != "noStrike" else None
    set_off = shifted(given.get("baseline", "")) or set_off
    return Run(child.findtext("{*}t") or "", properties, look_of(properties), set_off)


def _fill_shape(paragraph: Any, atoms: list[Any], target: Target) -> None:
    namespace = paragraph.tag.removesuffix("p")
    children = []
    for atom in atoms:
        if isinstance(atom, Run):
            properties = paragraph.makeelement(f"{namespace}rPr") if atom.properties is None else atom.properties
            run = paragraph.makeelement(f"{namespace}r")
            run.extend([copy.deepcopy(properties), run.makeelement(f"{namespace}t")])
            run[0].set("lang", locale_of(target))
            run[1].text = xml_text(atom.text)
        children.append(run if isinstance(atom, Run) else atom)
    paragraph[:] = [*paragraph.iterfind("{*}pPr"), *children, *paragraph.iterfind("{*}endParaRPr")]
