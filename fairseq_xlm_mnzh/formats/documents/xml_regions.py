"""Divides the text of an XML tree into regions, for the formats that are built on XML."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from ..markup import local_name
from .document import Passage, Reason, Region

# These name fonts, styles, people and marks, which no reader takes for a part of the text.
_NAMING_ELEMENTS = frozenset(
    "author bookmarkStart buFont cellStyle creator cs ea font lastModifiedBy latin name pStyle rFont rFonts "
    "rStyle styleLink sym tblStyle".split()
)
_NAMING_ATTRIBUTES = frozenset(["anchor", "author", "id", "initials", "style", "userName"])
_NAMED_SHAPES = frozenset(["cNvPr", "docPr"])  # Office calls each one "Picture 1", in its own language


class Claims:
    """The regions that a reader has made of elements. One within another is no part of that."""

    def __init__(self) -> None:
        self._regions: dict[Any, Region] = {}

    def claim(
        self,
        elements: Iterable[Any],
        place: str,
        passages: Sequence[Passage] = (),
        reason: Reason | None = Reason.MARKUP,
    ) -> None:
        """Make one region of some elements, with their attributes and all within them."""
        self._regions.update(dict.fromkeys(elements, Region(place, reason, passages)))

    def regions(self, root: Any, place: str, reason: Reason = Reason.MARKUP) -> Iterator[Region]:
        """Yield the regions of a tree with their texts. Any other element with text is one, in `place` or on a line."""
        found: dict[Region, None] = {}
        for element, text in _texts(root):
            region = self._regions.get(element)
            around = element
            while region is None and (around := around.getparent()) is not None:
                region = self._regions.get(around)
            region = region or Region(place or f"line {element.sourceline}", reason)
            region.texts.append(text)
            found[region] = None
        return iter(found)


def _texts(root: Any) -> Iterator[tuple[Any, str]]:
    """Yield every text of a tree that may hold words, with the element that it belongs to."""
    for element in root.iter():
        if element.tail and not element.tail.isspace() and element is not root:
            yield element.getparent(), element.tail
        if (text := element.text) and not text.isdigit() and local_name(element) not in _NAMING_ELEMENTS:
            yield element, text
        if "".join(element.values()).isascii() or (name := local_name(element)) in _NAMING_ELEMENTS:
            continue
        for key, value in element.items():
            is_name = key.rpartition("}")[2] in _NAMING_ATTRIBUTES or (key == "name" and name in _NAMED_SHAPES)
            if not is_name and not value.isascii():
                yield element, value
