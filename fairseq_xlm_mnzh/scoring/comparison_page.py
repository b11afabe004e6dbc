"""Writes a page that sets two systems' translations side by side, with the largest differences first."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2
from rapidfuzz.distance import Indel

from ..text.scripts import HAN_LETTERS, TRADITIONAL, main_script
from .scorer import Scorer

MOST_ROWS = 5000  # a browser is slow with more
_TEMPLATE = Path(__file__).with_name("comparison.html")
_UNIT = re.compile(rf"[{HAN_LETTERS}]|(?:[^\W{HAN_LETTERS}]|[\u180b-\u180f\u202f])+|.", re.DOTALL)


class System(NamedTuple):
    """A system's translations, under the name of their file."""

    name: str
    lines: Sequence[str]


class _PageCell(NamedTuple):
    stretches: list[tuple[str, bool]]  # each with whether the other system lacks it
    is_vertical: bool
    score: float | None = None


class _PageRow(NamedTuple):
    number: int
    difference: float
    cells: list[_PageCell]


def comparison_page(
    first: System,
    second: System,
    references: Sequence[Sequence[str]],
    sources: Sequence[str] | None,
    language: str,
    summary: Sequence[str],
) -> str:
    """Return the page, which needs no other file. `summary` has the lines that mnzh score prints."""
    scores = [Scorer(language).sentence_scores(system.lines, *references) for system in (first, second)]
    differences = [own - other for own, other in zip(*scores, strict=True)]
    differing = [
        index for index, (own, other) in enumerate(zip(first.lines, second.lines, strict=True)) if own != other
    ]
    differing.sort(key=lambda index: -abs(differences[index]))
    given = [*([sources] if sources else []), *references]
    rows = []
    for index in differing[:MOST_ROWS]:
        own, other = first.lines[index], second.lines[index]
        cells = [_PageCell([(lines[index], False)], _is_vertical(lines[index])) for lines in given]
        cells.append(_PageCell(_stretches(own, other), _is_vertical(own), scores[0][index]))
        cells.append(_PageCell(_stretches(other, own), _is_vertical(other), scores[1][index]))
        rows.append(_PageRow(index + 1, differences[index], cells))
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return environment.from_string(_TEMPLATE.read_text(encoding="utf-8")).render(
        first=first.name,
        second=second.name,
        summary=summary,
        titles=[*(["Source"] if sources else []), *("Reference" for _ in references), first.name, second.name],
        rows=rows,
        better=sum(difference > 0 for difference in differences),
        worse=sum(difference < 0 for difference in differences),
        level=sum(differences[index] == 0 for index in differing),
        same=len(differences) - len(differing),
        left_out=len(differing) - len(rows),
    )


def _is_vertical(text: str) -> bool:
    return main_script(text) == TRADITIONAL


def _stretches(text: str, other: str) -> list[tuple[str, bool]]:
    """Cut a text into stretches of words or Chinese characters, each marked if the other text lacks it."""
    units = _UNIT.findall(text)
    changes = Indel.opcodes(units, _UNIT.findall(other))
    stretches = [("".join(units[own.src_start : own.src_end]), own.tag != "equal") for own in changes]
    return [stretch for stretch in stretches if stretch[0]]
