"""Writes found pairs as a table for mnzh prepare, and as a page on which to review them."""

import base64
import hashlib
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jinja2

from ..text.scripts import TRADITIONAL, main_script
from .evidence import DOUBTFUL_BELOW
from .finding import Pair, PairingResult
from .reading import LocatedSentence

_PAGE, _SCRIPT = (Path(__file__).with_name(name) for name in ("review.html", "review.js"))
_LIKE_A_FORMULA = re.compile(r'(?=[-=+@＝＋－＠"])')
_SPACE_AFTER = re.compile(r"[!-~]\Z")


def _joined(sentences: Sequence[LocatedSentence], is_spaced: bool) -> str:
    """Chinese has a space between sentences only after an ASCII mark or word."""
    return "".join(own.text + " " * bool(is_spaced or _SPACE_AFTER.search(own.text)) for own in sentences).rstrip(" ")


def _place(sentences: Sequence[LocatedSentence]) -> str:
    return f"{sentences[0].document}, {sentences[0].place}" if sentences else ""


def table_lines(found: PairingResult, languages: Sequence[str]) -> list[str]:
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


def review_page(found: PairingResult, lines: Sequence[str], name: str, summary: Sequence[str]) -> str:
    """Return the page, which needs no other file. `lines` and `name` are those of the table."""
    header, *others = lines
    remaining = iter(others)
    rows = [
        _row(pair, document, next(remaining) if pair.is_whole else "")
        for document, pairs in enumerate(found.documents)
        for pair in pairs
    ]
    script = _SCRIPT.read_text(encoding="utf-8")
    environment = jinja2.Environment(autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False}
    return environment.from_string(_PAGE.read_text(encoding="utf-8")).render(
        name=name,
        summary=summary,
        pairs={"header": header, "rows": rows},
        unmatched=[*found.unmatched[0], *found.unmatched[1]],
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )


def _row(pair: Pair, document: int, line: str) -> dict[str, Any]:
    """Describe a pair to the page's script. `line` is its line of the table, if it has one."""
    texts = _joined(pair.mongolian, True), _joined(pair.chinese, False)
    return {
        "texts": texts,
        "places": (_place(pair.mongolian), _place(pair.chinese)),
        "score": round(pair.score, 3) if pair.is_whole else None,
        "other_cells": "\t".join(line.split("\t")[2:]),
        "document": document,
        "is_doubtful": pair.score < DOUBTFUL_BELOW,
        "is_vertical": main_script(texts[0]) == TRADITIONAL,
    }
