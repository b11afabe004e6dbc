"""Writes found pairs as a table for mnzh prepare, and as a page on which to review the doubtful ones."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import jinja2

from ..text.scripts import TRADITIONAL, main_script
from .evidence import DOUBTFUL_BELOW
from .finding import Found, Pair
from .reading import Sentence

MOST_REVIEWED = 3000  # a browser is slow with more
_PAGE, _SCRIPT = (Path(__file__).with_name(name) for name in ("review.html", "review.js"))
_LIKE_A_FORMULA = re.compile(r'(?=[-=+@＝＋－＠"])')
_SPACE_AFTER = re.compile(r"[!-~]\Z")


def _joined(sentences: Sequence[Sentence], is_spaced: bool) -> str:
    """Chinese has a space between sentences only after an ASCII mark or word."""
    return "".join(own.text + " " * bool(is_spaced or _SPACE_AFTER.search(own.text)) for own in sentences).rstrip(" ")


def _place(sentences: Sequence[Sentence]) -> str:
    return f"{sentences[0].document}, {sentences[0].place}" if sentences else ""


def table_lines(found: Found, languages: Sequence[str]) -> list[str]:
    """Return a header, and a line for each pair.

    A cell that opens like a formula or a quotation gets a space before it. A spreadsheet then shows it as text, and
    mnzh prepare takes the space away.
    """
    lines = ["\t".join([*languages, "score", "document", "first place", "second place"])]
    for pair in (pair for pairs in found.documents for pair in pairs if pair.is_whole):
        cells = [_joined(pair.mongolian, True), _joined(pair.chinese, False), f"{pair.score:.3f}"]
        cells += [pair.mongolian[0].document, _place(pair.mongolian), _place(pair.chinese)]
        lines.append("\t".join(f" {cell}" if _LIKE_A_FORMULA.match(cell) else cell for cell in cells))
    return lines


class _Row(NamedTuple):
    line: int | None  # in the table, of a doubtful pair
    score: float | None
    texts: tuple[str, str]
    places: tuple[str, str]
    is_vertical: bool
    follows_gap: bool


def review_page(found: Found, lines: Sequence[str], name: str, summary: Sequence[str]) -> str:
    """Return the page, which needs no other file. `lines` and `name` are those of the table."""
    everything = [(number, pair) for number, pairs in enumerate(found.documents) for pair in pairs]
    in_doubt = [place for place, (_, pair) in enumerate(everything) if pair.score < DOUBTFUL_BELOW]
    # Doubtful pairs come before unpaired sentences, since only they can harm training.
    worst = sorted(in_doubt, key=lambda place: (not everything[place][1].is_whole, everything[place][1].score))
    reviewed = set(worst[:MOST_REVIEWED])

    rows, line, last = [], 0, (-1, -1)
    for place, (document, pair) in enumerate(everything):
        line += pair.is_whole
        near = (own for own in (place - 1, place, place + 1) if own in reviewed)
        if any(everything[own][0] == document for own in near):
            rows.append(_row(pair, line if place in reviewed else None, last != (document, place - 1)))
            last = document, place

    script = _SCRIPT.read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return environment.from_string(_PAGE.read_text(encoding="utf-8")).render(
        name=name,
        summary=summary,
        rows=rows,
        lines=list(lines),
        unmatched=[*found.unmatched[0], *found.unmatched[1]],
        left_out=len(in_doubt) - len(reviewed),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _row(pair: Pair, line: int | None, follows_gap: bool) -> _Row:
    texts = _joined(pair.mongolian, True), _joined(pair.chinese, False)
    line, score = (line, pair.score) if pair.is_whole else (None, None)
    places = _place(pair.mongolian), _place(pair.chinese)
    return _Row(line, score, texts, places, main_script(texts[0]) == TRADITIONAL, follows_gap)
