"""Takes list markers, tags, Markdown's marks and emoji out of a sentence. The model sees none of them."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from ..scripts import HAN, has_script
from .marks import INVISIBLE, Mark, find_marks, sort_marks
from .numbering import MARKER, renumbered
from .punctuation import bracket_of

_DEEPEST = 50  # pairs within more than so many are placed as two single marks
_SPACES = regex.compile(r"[^\S\u202f]*+")
# A tab parts two numbers where a space would only group their digits. Normalising then makes a space of it.
_APART = "\t"


@dataclass
class Code:
    """A pair of marks around the words from `start` to `end` of the plain text, or a single mark at `start`."""

    opening: str
    closing: str  # empty for a single mark
    start: int
    end: int
    children: list["Code"] = field(default_factory=list)
    is_half: bool = False  # a tag whose partner is not in the sentence, and which no other code may pass


class Marked(NamedTuple):
    """A sentence, parted from its codes."""

    front: str  # what stands before all its words: markers, emoji, and tags that enclose the whole
    text: str
    codes: list[Code]  # the outermost of those among its words, in order
    back: str
    copied: Sequence[tuple[int, int]] = ()  # the spans of the text that keep their marks, as parts of numbers


def take_codes(
    raw: str, elements: Collection[str] = (), brackets: str = "", target: str | None = None, has_markers: bool = True
) -> Marked:
    """Part a raw sentence from its codes. `find_marks` describes `elements` and `brackets`.

    Given a `target`, brackets and numbering become that language's. Unless the sentence `has_markers`, a number or a #
    at its start is one of its words.
    """
    marks = find_marks(raw, elements, brackets)
    taken, copied, parting = sort_marks(raw, marks)
    start, end, markers = _body(raw, taken, has_markers)
    in_markers = {position for marker in markers for position in range(*marker)}
    if target is not None and (own := {mark.start for mark in marks if mark.is_bracket} - in_markers):
        raw = "".join(bracket_of(sign, target) if position in own else sign for position, sign in enumerate(raw))
    # A marker within a pair goes in front, or it would follow the pair's words into the middle of the translation.
    is_free = in_markers.isdisjoint(mark.start for mark in marks)
    markers = [marker for marker in markers if marker[0] >= start and is_free]
    front = raw[:start] + "".join(raw[first:last] for first, last in markers)
    front = front if target is None or not front else renumbered(front, target)
    steps: list[tuple[int, int, Mark | None]] = [
        (mark.start, mark.end, mark) for mark in taken if start <= mark.start < end
    ]
    steps += [(*span, None) for span in (*copied, *markers) if start <= span[0] < end]

    parts, length, position = [""], 0, start
    spans: list[tuple[int, int]] = []
    outermost, is_copied = Code("", "", 0, 0), set(copied)
    open_codes = [outermost]

    def add(text: str) -> None:
        nonlocal length
        if text and not text == _APART == parts[-1]:
            parts.append(text)
            length += len(text)

    for first, last, mark in sorted(steps, key=lambda step: step[0]):
        add(raw[position:first])
        position, typed = last, raw[first:last]
        if mark is None:
            if (first, last) in is_copied:
                spans.append((length, length + len(typed)))
                add(typed)
            continue
        gap = _APART if first in parting else ""
        if mark.partner is not None and mark.partner.start < first:
            code = open_codes.pop()
            code.closing, code.end = typed, length
            add(gap)
            continue
        if mark.partner is not None and len(open_codes) > _DEEPEST:
            mark.partner.partner = None
            mark.partner = None
        add(gap)
        code = Code(typed, "", length, length, is_half=mark.partner is None and (mark.opens or mark.closes))
        open_codes[-1].children.append(code)
        if mark.partner is not None:
            open_codes.append(code)
        elif not code.is_half and mark.name != INVISIBLE and _parts_words(parts[-1][-1:], raw[last : last + 1]):
            add(" ")
    return Marked(front, "".join(parts) + raw[position:end], outermost.children, raw[end:], tuple(spans))


def _parts_words(before: str, after: str) -> bool:
    """Tell whether a single mark is all that stands between two words."""
    return before.isalnum() and after.isalnum() and not has_script(before + after, HAN)


def _body(raw: str, marks: list[Mark], has_markers: bool) -> tuple[int, int, list[tuple[int, int]]]:
    """Return where the sentence starts and ends without what belongs to the whole of it, and its markers' spans."""
    by_start, by_end = {mark.start: mark for mark in marks}, {mark.end: mark for mark in marks}
    start, markers = _SPACES.match(raw).end(), []
    while True:
        mark = by_start.get(start)
        marker = MARKER.match(raw, start) if has_markers and (mark is None or mark.is_bracket) else None
        if marker:
            start = _SPACES.match(raw, marker.end()).end()
            markers.append((marker.start(), start))
        elif mark:
            start = _SPACES.match(raw, mark.end).end()
        else:
            break
    end = len(raw)
    while end > start and (end in by_end or raw[end - 1].isspace()):
        end = by_end[end].start if end in by_end else end - 1
    # A pair with one mark at an edge and the other among the words is among the words, with all that it holds.
    pairs = [(mark, mark.partner) for mark in marks if mark.partner is not None and mark.start < mark.partner.start]
    first, last = start, end
    for opening, closing in pairs:
        if (start <= opening.start < end) != (start <= closing.start < end):
            first, last = min(first, opening.start), max(last, closing.end)
    return first, last, markers
