"""The content of a passage: its text, the formatting around its words, and the items among them."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import Any, NamedTuple

MOST_NESTING = 40  # of inline formatting


class Role(Enum):
    """How something that is not text stands among the words of a passage."""

    OBJECT = auto()  # as a noun does: a formula, a field, a piece of code
    POINT = auto()  # beside a word: a bookmark, a footnote's mark
    BREAK = auto()  # between two parts that are translated apart: a tab, a line break


class SetOff(Enum):
    """Formatting that ends a word or a number: 10 with a raised 6 is not 106."""

    RAISED = auto()
    LOWERED = auto()
    STRUCK = auto()


@dataclass(eq=False)
class Item:
    """Something among the words that is kept as it is. The `payload` is the format's own."""

    payload: Any
    role: Role
    placeholder: str = ""  # how it is typed, if it is one such as %s, which a translation memory would hold as text


@dataclass(eq=False)
class Span:
    """Formatting around some words, such as bold type or a link. The `payload` is the format's own."""

    payload: Any
    children: list["Node"] = field(default_factory=list)
    set_off: SetOff | None = None


Node = str | Item | Span


class Mark(NamedTuple):
    """One end of a span, in a format that writes the two ends apart."""

    payload: Any
    name: Any  # which its other end shares
    opens: bool
    set_off: SetOff | None = None


def nested(parts: Sequence[Node | Mark]) -> list[Node]:
    """Make a span of each two marks that match, with both their payloads. A mark left over is a break."""
    partners: dict[int, int] = {}
    waiting: list[tuple[int, Any]] = []
    for index, part in enumerate(parts):
        if not isinstance(part, Mark):
            continue
        if part.opens and len(waiting) < MOST_NESTING:
            waiting.append((index, part.name))
        elif not part.opens and any(name == part.name for _, name in waiting):
            while (opened := waiting.pop())[1] != part.name:
                pass
            partners[opened[0]] = index
    levels: list[list[Node]] = [[]]
    ends = set(partners.values())
    for index, part in enumerate(parts):
        if not isinstance(part, Mark):
            levels[-1].append(part)
        elif index in ends:
            levels.pop()
        elif index in partners:
            span = Span((part.payload, getattr(parts[partners[index]], "payload", None)), [], part.set_off)
            levels[-1].append(span)
            levels.append(span.children)
        else:
            levels[-1].append(Item(part.payload, Role.BREAK))
    return levels[0]


def walked(nodes: Iterable[Node]) -> Iterator[Node]:
    """Yield the nodes, and after each span those within it."""
    for node in nodes:
        yield node
        if isinstance(node, Span):
            yield from walked(node.children)


def plain_text(nodes: Iterable[Node]) -> str:
    """Return the text among some nodes."""
    return "".join(node for node in walked(nodes) if isinstance(node, str))


def with_breaks(text: str) -> list[Node]:
    """Return a text with each of its line ends as an item, whose payload is that line end."""
    nodes: list[Node] = []
    for line in text.splitlines(keepends=True):
        (words,) = line.splitlines()
        nodes += [words, Item(line[len(words) :], Role.BREAK)] if words != line else [words]
    return nodes


def as_source(nodes: Iterable[Node], escape: Callable[[str], str] = str, source: Callable[[Any], str] = str) -> str:
    """Write nodes as text. `source` gives that of an item's payload, and of each of the two that a span has."""
    parts = []
    for node in nodes:
        if isinstance(node, Span):
            parts += [source(node.payload[0]), as_source(node.children, escape, source), source(node.payload[1])]
        else:
            parts.append(escape(node) if isinstance(node, str) else source(node.payload))
    return "".join(parts)


def are_alike(first: Sequence[Node], second: Sequence[Node]) -> bool:
    """Return whether two lists of nodes have the same text, with the same items and spans in the same places."""
    return plain_text(first) == plain_text(second) and list(_flattened(first)) == list(_flattened(second))


def _flattened(nodes: Iterable[Node]) -> Iterator[Any]:
    for node in nodes:
        if isinstance(node, str):
            yield from node
        elif isinstance(node, Item):
            yield id(node.payload)
        else:
            yield from (id(node.payload), *_flattened(node.children), None)
