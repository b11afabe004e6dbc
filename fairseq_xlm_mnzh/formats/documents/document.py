"""The interface of every document format: passages to translate, and the file with their translations in it.

A format divides all the text of its file into regions, and says which passages it drew from each. Whatever a region
holds beyond its passages is counted as skipped, so text that a reader overlooks cannot go unreported.
"""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from enum import Enum
from typing import NamedTuple

from ...text.scripts import LATIN_LETTERS, MENKSOFT_LETTERS
from ..limits import UNLIMITED, Allowance
from .nodes import Node, are_alike, walked

# The syntax of every format is in Latin letters, so any other letter is a part of the user's text.
_NATIVE_WORD = re.compile(rf"(?:[^\W\d_{LATIN_LETTERS}]|[{MENKSOFT_LETTERS}])+")


class Reason(Enum):
    """Why a text is left as it is. A value describes several such texts."""

    OTHER_LANGUAGE = "passages in another language"
    TRANSLATED = "messages that have a translation"
    CODE = "pieces of code, and texts marked as not for translation"
    FORMULA = "formulas and fields"
    READ_BY_FORMULA = "cells that a formula, a filter, a pivot table or a list of choices reads"
    HIDDEN = "hidden or deleted texts"
    CHART = "labels in the data of charts"
    EMBEDDED = "embedded files"
    UNFIT = "texts whose translation would not be valid in their place"
    MARKUP = "addresses, names, notes and other texts within the markup"


class Skipped(NamedTuple):
    """A text that is left as it is. An embedded file is not read, so its `text` is empty."""

    place: str
    reason: Reason
    text: str


@dataclass(eq=False)
class Passage:
    """A paragraph, a cell or a message: text that is translated as a whole.

    Attributes:
        place: Where it is, for messages, such as "line 4".
        content: Its text and formatting.
        stands_alone: Whether it has nothing to do with the passage before it, so that document memory starts anew.
        translation: The same items and spans around the translated words, or None if there were none to translate.
    """

    place: str
    content: list[Node]
    stands_alone: bool = False
    translation: list[Node] | None = None

    @property
    def change(self) -> list[Node] | None:
        """The translation, unless it is just what the passage had."""
        return None if self.translation is None or are_alike(self.translation, self.content) else self.translation


@dataclass(eq=False)
class Region:
    """A part of a file, with the `texts` that it holds and the `passages` that were drawn from them.

    What the passages lack is skipped for the `reason`. A region with no reason has nothing to translate.
    """

    place: str
    reason: Reason | None = Reason.MARKUP
    passages: Sequence[Passage] = ()
    texts: list[str] = field(default_factory=list)

    def rest(self) -> str:
        """Return the text that is in none of the passages."""
        held = " ".join(self.texts)
        if not self.passages and self.reason is not Reason.MARKUP:
            return held if any(map(str.isalpha, held)) else ""
        nodes = (node for passage in self.passages for node in walked(passage.content))
        words = _NATIVE_WORD.findall(held)
        handed = _NATIVE_WORD.findall(" ".join(node for node in nodes if isinstance(node, str)))
        if sum(map(len, words)) <= sum(map(len, handed)):
            return ""
        return " ".join((Counter(words) - Counter(handed)).elements())


class Target(NamedTuple):
    """What a document is translated into."""

    tag: str  # the language, as BCP 47 names it
    is_traditional: bool = False  # it is written in traditional Mongolian script
    is_vertical: bool = False  # the user wants that set in columns
    source: str = ""  # the language that it is translated from
    font: str = "Mongolian Baiti"  # of traditional script

    @property
    def is_chinese(self) -> bool:
        """Whether the language is Chinese."""
        return self.tag.startswith("zh")


class Document(ABC):
    """An open document. `name` is what messages call its file.

    Attributes:
        passages: What there is to translate, in reading order.
        skipped: All the text of the file that is in no passage, or whose translation could not be written.
        notes: Counts, by description, of what is changed besides the text.
        declared_target: The language that a bilingual file says it is to be translated into, or "".
    """

    can_be_vertical = False

    def __init__(self, name: str, allowance: Allowance = UNLIMITED) -> None:
        self.name, self.allowance = name, allowance
        self.passages: list[Passage] = []
        self.notes: Counter[str] = Counter()
        self.declared_target = ""
        self.skipped: list[Skipped] = []

    def add(self, place: str, content: list[Node], stands_alone: bool = False) -> Passage:
        """Add a passage, and return it."""
        self.allowance.check_passages(self.name, len(self.passages) + 1)
        self.passages.append(Passage(place, content, stands_alone))
        return self.passages[-1]

    def skip(self, place: str, reason: Reason, text: str) -> None:
        """Record that a text is left as it is, where the regions cannot show that."""
        self.skipped.append(Skipped(place, reason, text))

    def audit(self, regions: Iterable[Region]) -> None:
        """Record what the regions of the whole file hold beyond their passages. A reader calls this last."""
        for region in regions:
            if region.reason is not None and (rest := region.rest()):
                self.skip(region.place, region.reason, rest)

    @abstractmethod
    def written(self, target: Target) -> bytes:
        """Return the file with the translations of its passages in it. Text is in UTF-8. Call this only once."""
