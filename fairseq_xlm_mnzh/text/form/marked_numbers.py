"""Decides what a mark does to the numbers and words beside it, which would run together once it is taken out.

A pair around a part of a number, as in 10<sup>6</sup> or <b>1</b>00, stays in the text and is copied with the number.
"""

import itertools
from typing import NamedTuple

import regex

from ..protecting.magnitudes import amounts
from .marks import SQUARE_BRACKET, Mark

_RAISED = ("sup", "sub")
_STRUCK = ("del", "s", "strike", "~~")
_REACH = 6  # characters on each side of a mark
_LONGEST_WORDLESS = 60
_HAS_WORD = regex.compile(r"[\p{L}--\p{Latin}]|\p{Latin}{3}", regex.VERSION1).search
_IS_INDEX = regex.compile(r"[а-пс-я]").fullmatch  # a raised р is the ending of an ordinal
_FOOTNOTE = regex.compile(r"[0-9][-–0-9,， ]*").fullmatch
# In these patterns a line feed, which no sentence has, stands for the mark.
_GAP = r"(?=.{0,3}\n)(?:[-–—~～_'’./:,+−*^\n]{1,3}|[-–\n]?\s[-–−\n]{0,2}(?:\s\n?)?)"
_BETWEEN_NUMBERS = regex.compile(
    rf"[\d%‰℃²³\p{{Sc}}万亿萬億千百]{_GAP}(?<=\n.{{0,3}})[\d\p{{Sc}}]", regex.DOTALL
).search
_WITHIN_NUMBER = regex.compile(r"\d[.,]?\n[.,]?\d|\d(?:\n[ \u00a0\u202f]|[ \u00a0\u202f]\n)0\d\d").search
_WITHIN_CODE = regex.compile(r"\d\n\p{Latin}|[\p{Latin}\p{Lu}](?:-?\n|\n-)\d").search
_BEARS_INDEX = regex.compile(r"(?:[\d\p{Latin}\p{Greek})]|\d\s?[ксдм]?м)\n|\n[\d\p{Latin}]").search
_BETWEEN_WORDS = regex.compile(r"[^\W\p{Han}](?: ?\n|\n )[^\W\p{Han}]").search


class Sorted(NamedTuple):
    """The marks of a sentence, by what becomes of them."""

    taken: list[Mark]  # those to take out, in order, with each footnote's number and its marks as one
    copied: list[tuple[int, int]]  # the spans that stay in the text, marks and all
    parting: set[int]  # the starts of those that part two numbers or words


def sort_marks(raw: str, marks: list[Mark]) -> Sorted:
    """Sort the marks of a raw sentence."""
    ends = [0, *(mark.end for mark in marks)]
    stretches = [raw[end : mark.start] for end, mark in zip(ends, marks, strict=False)]
    place_of = dict(zip((mark.start for mark in marks), itertools.accumulate(map(len, stretches)), strict=True))
    plain = "".join(stretches) + raw[ends[-1] :]
    found = [amount for language in ("zh", "mn") for amount in amounts(plain, language)] if marks else []
    in_amounts = {place for amount in found for place in range(amount.start + 1, amount.end)}

    def around(mark: Mark) -> str:
        place = place_of[mark.start]
        return f"{plain[max(0, place - _REACH) : place]}\n{plain[place : place + _REACH]}"

    result, passed = Sorted([], [], set()), 0
    for mark, following in itertools.zip_longest(marks, marks[1:]):
        if mark.start < passed:
            continue
        last = mark.partner or mark
        start, end = place_of[mark.start], place_of[last.start]
        is_whole = last.start > mark.start or not (mark.opens or mark.closes)
        held = plain[start : min(end, start + _LONGEST_WORDLESS + 1)]
        is_wordless = not _HAS_WORD(held) or (mark.name in _RAISED and _IS_INDEX(held))
        if is_whole and len(held) <= _LONGEST_WORDLESS and is_wordless:
            edges = around(mark), around(last)
            if mark.name in _RAISED:
                is_copied = bool(_BEARS_INDEX(edges[0].partition("\n")[0] + "\n" + edges[1].partition("\n")[2]))
            else:  # An amount is rewritten, so no mark can stay within one.
                is_copied = any(_BETWEEN_NUMBERS(edge) or _WITHIN_CODE(edge) for edge in edges) and (
                    mark.name in _STRUCK or in_amounts.isdisjoint((start, end))
                )
            is_footnote = mark.name in _RAISED or (mark.name == SQUARE_BRACKET and _FOOTNOTE(held))
            if is_copied:
                result.copied.append((mark.start, last.end))
            elif is_footnote:
                result.taken.append(Mark(mark.start, last.end))
            if is_copied or is_footnote:
                passed = last.end
                continue
        result.taken.append(mark)
        if _parts(mark, following, around(mark), start in in_amounts):
            result.parting.add(mark.start)
    return result


def _parts(mark: Mark, following: Mark | None, around: str, is_in_amount: bool) -> bool:
    if _BETWEEN_NUMBERS(around):
        is_in_range = is_in_amount and regex.search(r"\d(?:\n ?[-–—~～]|[-–—~～] ?\n)", around)
        return not (mark.is_style and (_WITHIN_NUMBER(around) or is_in_range))
    meets_another = mark.closes and following is not None and following.opens and following.start == mark.end
    is_apart = mark.name in _RAISED + _STRUCK or mark.is_bracket or (meets_another and not mark.is_style)
    return is_apart and not is_in_amount and _BETWEEN_WORDS(around) is not None
