"""The interface of every document format: passages to translate, and the file with their translations in it."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

MOST_NESTING = 40  # of inline formatting


class Role(Enum):
    """How something that is not text stands among the words of a passage."""

    OBJECT = auto()  # as a noun does: a formula, a field, a piece of code
    POINT = auto()  # beside a word: a bookmark, a footnote's mark
    BREAK = auto()  # between two parts that are translated apart: a tab, a line break


@dataclass(eq=False)
class Item:
    """Something among the words that is kept as it is. The `payload` is the format's own."""

    payload: Any
    role: Role


@dataclass(eq=False)
class Span:
    """Formatting around some words, such as bold type or a link. The `payload` is the format's own."""

    payload: Any
    children: list["Node"] = field(default_factory=list)


Node = str | Item | Span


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
        is_same = self.translation is None or _shape(self.translation) == _shape(self.content)
        return None if is_same else self.translation


class Target(NamedTuple):
    """What a document is translated into."""

    tag: str  # the language, as BCP 47 names it
    is_traditional: bool = False  # it is written in traditional Mongolian script
    is_vertical: bool = False  # the user wants that set in columns


class Document(ABC):
    """An open document.

    Attributes:
        passages: What there is to translate, in reading order.
        notes: Counts, by description, of what is left alone or changed besides.
        declared_target: The language that a bilingual file says it is to be translated into, or "".
    """

    is_binary = False
    can_be_vertical = False

    def __init__(self) -> None:
        self.passages: list[Passage] = []
        self.notes: Counter[str] = Counter()
        self.declared_target = ""

    def add(self, place: str, content: list[Node], stands_alone: bool = False) -> Passage:
        """Add a passage, and return it."""
        self.passages.append(Passage(place, content, stands_alone))
        return self.passages[-1]

    @abstractmethod
    def written(self, target: Target) -> bytes:
        """Return the file with the translations of its passages in it. Text is in UTF-8. Call this only once."""


def plain_text(nodes: Iterable[Node]) -> str:
    """Return the text among some nodes."""
    return "".join(node if isinstance(node, str) else plain_text(getattr(node, "children", ())) for node in nodes)


def with_breaks(text: str) -> list[Node]:
    """Return a text with each of its line ends as an item, whose payload is that line end."""
    nodes: list[Node] = []
    for line in text.splitlines(keepends=True):
        (words,) = line.splitlines()
        nodes += [words, Item(line[len(words) :], Role.BREAK)] if words != line else [words]
    return nodes


def as_source(nodes: Iterable[Node], escape: Any = str) -> str:
    """Write nodes whose payloads are source text: a string for an item, and a span's opening and closing."""
    parts = []
    for node in nodes:
        if isinstance(node, Span):
            parts += [node.payload[0], as_source(node.children, escape), node.payload[1]]
        else:
            parts.append(escape(node) if isinstance(node, str) else node.payload)
    return "".join(parts)


def spliced(text: str, replacements: Iterable[tuple[int, int, str]]) -> str:
    """Return a text in which each (start, end) is replaced. They must not overlap."""
    parts, place = [], 0
    for start, end, replacement in sorted(replacements, key=lambda one: one[:2]):
        parts += [text[place:start], replacement]
        place = end
    return "".join([*parts, text[place:]])


class Mark(NamedTuple):
    """One end of a span, in a format that writes the two ends apart."""

    payload: Any
    name: Any  # which its other end shares
    opens: bool


def nested(parts: Sequence[Node | Mark]) -> list[Node]:
    """Make a span of each two marks that match, with both their payloads. A mark left over is a break."""
    partners: dict[int, int] = {}
    waiting: list[tuple[int, Any]] = []
    for place, part in enumerate(parts):
        if not isinstance(part, Mark):
            continue
        if part.opens and len(waiting) < MOST_NESTING:
            waiting.append((place, part.name))
        elif not part.opens and any(name == part.name for _, name in waiting):
            while (opened := waiting.pop())[1] != part.name:
                pass
            partners[opened[0]] = place
    levels: list[list[Node]] = [[]]
    ends = set(partners.values())
    for place, part in enumerate(parts):
        if place in ends:
            levels.pop()
        elif place in partners:
            span = Span(tuple(getattr(parts[end], "payload", None) for end in (place, partners[place])))
            levels[-1].append(span)
            levels.append(span.children)
        else:
            levels[-1].append(Item(part.payload, Role.BREAK) if isinstance(part, Mark) else part)
    return levels[0]


def _shape(nodes: Iterable[Node]) -> list[Any]:
    return list(_flattened(nodes))


def _flattened(nodes: Iterable[Node]) -> Iterator[Any]:
    for node in nodes:
        if isinstance(node, str):
            yield from node
        elif isinstance(node, Item):
            yield id(node.payload)
        else:
            yield from (id(node.payload), *_flattened(node.children), None)
