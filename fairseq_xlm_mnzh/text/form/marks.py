"""Finds and pairs the tags, Markdown's marks, brackets and emoji of a sentence, and decides which to take out.

The numbers and words beside a mark may run together once it is gone. So a pair around a part of a number, as in
10<sup>6</sup> or <b>1</b>00, stays in the text and is copied with the number.
"""

import itertools
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import regex

from ..protecting.literals import CODE, LITERAL, TAG, URL
from ..protecting.magnitudes import amounts
from .numbering import ITEM_NUMBER
from .punctuation import ROUND

BLOCK_ELEMENTS = (
    "address|article|aside|blockquote|body|br|caption|center|col|colgroup|dd|details|dialog|div|dl|dt|fieldset"
    "|figcaption|figure|footer|form|h[1-6]|head|header|hgroup|hr|html|legend|li|main|menu|nav|noscript|ol|optgroup"
    "|option|p|pre|section|select|summary|table|tbody|td|textarea|tfoot|th|thead|title|tr|ul"
)
# These change only the look of their text. OmegaT's tags and our documents' have a number.
_STYLES = regex.compile(r"b|big|em|font|g|i|mark|mrk|pc|small|span|strong|u|(?!h[1-6])[a-z]?[0-9]+|\*+")
# A tag with one of these names formats text, even if its partner is in another sentence.
_FORMATTING = regex.compile(
    f"{BLOCK_ELEMENTS}|{_STYLES.pattern}|a|abbr|bdi|bdo|button|cite|del|dfn|ins|label|q|s|strike|sub|sup|time"
)
_BREAKS = ("br", "hr")
_OBJECTS = ("img", "input")  # they have no closing tag, and stand in a sentence as a noun does
LINK, ROUND_BRACKET, SQUARE_BRACKET, INVISIBLE = "[](", "()", "[]", "<!--"  # the names of marks that are no tags

_PICTURE = (
    r"(?:(?![©®™‼⁉↔-↙▶◀](?!\ufe0f))\p{Extended_Pictographic}|\p{Regional_Indicator}{2}|[0-9#*]\ufe0f?\u20e3)"
    r"[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
)
EMOJI = rf"{_PICTURE}(?:\u200d?{_PICTURE})*+"
_LINK_TARGET = r"\]\((?:[^()\s]++|\([^()\s]*+\)){0,20}+(?: \"[^\"]{0,200}+\")?\)"
_MARK = regex.compile(
    rf"(?P<opaque>{CODE}|{URL})|(?P<tag>{TAG})|(?P<comment><!--(?:(?!<!--).)*?-->)|(?P<emoji>{EMOJI})"
    rf"|(?P<link>!?\[(?=[^\[\]]{{1,500}}+{_LINK_TARGET}))|(?P<link_end>{_LINK_TARGET})|(?P<emphasis>\*{{1,3}}+|~~)"
    r"|(?P<bracket>[()（）\[\]【】〔〕])"
)
_MAY_HAVE_MARKS = regex.compile(r"[<\[*~(（【〔\u20e3\p{Extended_Pictographic}\p{Regional_Indicator}]").search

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


@dataclass
class Mark:
    """A tag or the like, from `start` to `end` of a raw sentence."""

    start: int
    end: int
    name: str = ""  # which its partner shares
    opens: bool = False
    closes: bool = False
    is_code_alone: bool = True  # without a partner, it would otherwise be a part of the text
    partner: "Mark | None" = None

    @property
    def is_style(self) -> bool:
        """Whether it changes only how its text looks, and so may stand within a word or a number."""
        return self.name == INVISIBLE or _STYLES.fullmatch(self.name) is not None

    @property
    def is_bracket(self) -> bool:
        """Whether it is punctuation, and no markup."""
        return self.name in (ROUND_BRACKET, SQUARE_BRACKET)


def find_marks(raw: str, elements: Collection[str] = (), brackets: str = "") -> list[Mark]:
    """Return the marks of a raw sentence, in order. Pairs never cross.

    A tag that stands for something, such as <x id="1"/> or <username>, is no mark. `elements` names the tags that have
    a partner elsewhere in the line, and so are not of that kind. Of brackets, only pairs of the `brackets` count.
    """
    return _paired(list(_marks(raw, elements, brackets))) if _MAY_HAVE_MARKS(raw) else []


def closed_elements(line: str) -> frozenset[str]:
    """Return the names of the closing tags of a line."""
    return frozenset(name.lower() for name in regex.findall(r"</([A-Za-z][A-Za-z0-9:_.-]{0,40}+)", line))


def _marks(raw: str, elements: Collection[str], brackets: str) -> Iterator[Mark]:
    in_literals: set[int] = set()
    if any(bracket in raw for bracket in brackets):
        literals = (match for pattern in (LITERAL, ITEM_NUMBER) for match in pattern.finditer(raw))
        in_literals = {position for match in literals for position in range(*match.span())}
    for match in _MARK.finditer(raw):
        start, end = match.span()
        if match["emoji"] or match["comment"]:
            yield Mark(start, end, INVISIBLE if match["comment"] else "")
        elif match["tag"]:
            name = match["name"].lower()
            if name in _BREAKS or name == "wbr":
                yield Mark(start, end, INVISIBLE if name == "wbr" else "")
            elif not match["empty"] and name not in _OBJECTS:
                closes = bool(match["closes"])
                formats = closes or name in elements or bool(match["attributes"] or _FORMATTING.fullmatch(name))
                yield Mark(start, end, name, not closes, closes, is_code_alone=formats)
        elif match["link"] or match["link_end"]:
            yield Mark(start, end, LINK, bool(match["link"]), bool(match["link_end"]), is_code_alone=False)
        elif match["emphasis"]:
            before, after = raw[start - 1 : start], raw[end : end + 1]
            if match[0] != "*" or not (after == "." or (before + after).isdigit()):  # as in *.png and 3*4
                yield Mark(start, end, match[0], bool(after.strip()), bool(before.strip()), is_code_alone=False)
        elif match["bracket"] and match[0] in brackets and start not in in_literals:
            opens = brackets.index(match[0]) % 2 == 0
            name = ROUND_BRACKET if match[0] in ROUND else SQUARE_BRACKET
            yield Mark(start, end, name, opens, not opens, is_code_alone=False)


def _paired(marks: list[Mark]) -> list[Mark]:
    """Give each closing mark the nearest open one of its name as its partner. A bracket never cuts a pair of tags."""
    waiting: list[Mark] = []
    counts: dict[str, int] = {}  # of the waiting ones, by name
    for mark in marks:
        if mark.closes and counts.get(mark.name) and (not mark.is_bracket or waiting[-1].name == mark.name):
            while mark.partner is None:
                candidate = waiting.pop()
                counts[candidate.name] -= 1
                if candidate.name == mark.name:
                    mark.partner, candidate.partner = candidate, mark
        elif mark.opens:
            waiting.append(mark)
            counts[mark.name] = counts.get(mark.name, 0) + 1
    return [mark for mark in marks if mark.partner is not None or mark.is_code_alone]


class SortedMarks(NamedTuple):
    """The marks of a sentence, by what becomes of them."""

    taken: list[Mark]  # those to take out, in order, with each footnote's number and its marks as one
    copied: list[tuple[int, int]]  # the spans that stay in the text, marks and all
    parting: set[int]  # the starts of those that part two numbers or words


def sort_marks(raw: str, marks: list[Mark]) -> SortedMarks:
    """Sort the marks of a raw sentence."""
    ends = [0, *(mark.end for mark in marks)]
    stretches = [raw[end : mark.start] for end, mark in zip(ends, marks, strict=False)]
    position_of = dict(zip((mark.start for mark in marks), itertools.accumulate(map(len, stretches)), strict=True))
    plain = "".join(stretches) + raw[ends[-1] :]
    found = [amount for language in ("zh", "mn") for amount in amounts(plain, language)] if marks else []
    in_amounts = {position for amount in found for position in range(amount.start + 1, amount.end)}

    def around(mark: Mark) -> str:
        position = position_of[mark.start]
        return f"{plain[max(0, position - _REACH) : position]}\n{plain[position : position + _REACH]}"

    result, passed = SortedMarks([], [], set()), 0
    for mark, following in itertools.zip_longest(marks, marks[1:]):
        if mark.start < passed:
            continue
        last = mark.partner or mark
        start, end = position_of[mark.start], position_of[last.start]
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
