"""Office formats cut text into runs, each with its own properties. This turns runs into nodes, and nodes into runs."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from .nodes import Item, Mark, Node, SetOff, Span


class Run(NamedTuple):
    """A stretch of text with one look."""

    text: str
    properties: Any  # its rPr element, or None
    look: str = ""  # equal for properties that show alike
    set_off: SetOff | None = None


class Format(NamedTuple):
    """The payload of a span whose runs have other properties than most of the paragraph's."""

    properties: Any


def usual_run(atoms: Iterable[Run | Item | Mark]) -> Run | None:
    """Return a run with the look of most of a paragraph, which its translation takes. It is None without words."""
    runs = [atom for atom in atoms if isinstance(atom, Run)]
    if not any(run.text.strip() for run in runs):
        return None
    lengths: Counter[str] = Counter()
    for run in runs:
        lengths[run.look] += len(run.text)
    return max(runs, key=lambda run: (run.set_off is None and not run.text.isspace(), lengths[run.look]))


def formatted(atoms: Sequence[Run | Item | Mark], usual: Run) -> list[Node | Mark]:
    """Put each stretch of text that does not have the usual look into a span."""
    parts: list[Any] = []
    for before, atom in zip([None, *atoms], atoms, strict=False):
        if not isinstance(atom, Run):
            parts.append(atom)
        elif atom.look == usual.look:
            parts.append(atom.text)
        elif isinstance(before, Run) and before.look == atom.look:
            parts[-1].children.append(atom.text)
        else:
            parts.append(Span(Format(atom.properties), [atom.text], atom.set_off))
    return parts


def as_runs(nodes: Iterable[Node], properties: Any) -> Iterator[Run | Any]:
    """Yield the runs of nodes whose spans are all formats, and among them the payload of each item."""
    for node in nodes:
        if isinstance(node, Span):
            yield from as_runs(node.children, node.payload.properties)
        else:
            yield Run(node, properties) if isinstance(node, str) else node.payload
