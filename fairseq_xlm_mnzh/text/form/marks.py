"""Finds the tags, Markdown's marks, brackets and emoji of a sentence, and pairs those that open and close."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import regex

from ..protecting.literals import CODE, LITERAL, TAG, URL
from .brackets import ROUND
from .numbering import ITEM_NUMBER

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
        in_literals = {place for match in literals for place in range(*match.span())}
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
