"""Takes list markers, tags, Markdown's marks and emoji out of a sentence. The model sees none of them."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import regex

from ..protecting.literals import CODE, TAG, URL
from ..scripts import HAN, has_script

BLOCK_ELEMENTS = (
    "address|article|aside|blockquote|body|br|caption|dd|details|div|dl|dt|figcaption|figure|footer|form|h[1-6]|head"
    "|header|hr|html|legend|li|main|nav|ol|option|p|section|summary|table|tbody|td|tfoot|th|thead|title|tr|ul"
)
_INLINE_ELEMENTS = (
    "a|abbr|b|bdi|bdo|big|button|cite|del|dfn|em|font|g|i|ins|label|mark|mrk|pc|q|s|small|span|strike|strong|sub|sup"
    "|time|u|wbr"
)
# A tag with one of these names formats text, even if its partner is in another sentence. OmegaT's have a number.
_FORMATTING = regex.compile(f"{BLOCK_ELEMENTS}|{_INLINE_ELEMENTS}|[a-z]?[0-9]+")
_DEEPEST = 50  # pairs within more than so many are placed as two single marks
_BREAKS = ("br", "hr", "wbr")
_OBJECTS = ("img", "input")  # they have no closing tag, and stand in a sentence as a noun does

_PICTURE = (
    r"(?:(?![©®™‼⁉↔-↙▶◀](?!\ufe0f))\p{Extended_Pictographic}|\p{Regional_Indicator}{2}|[0-9#*]\ufe0f?\u20e3)"
    r"[\ufe0e\ufe0f\p{Emoji_Modifier}\U000e0020-\U000e007f]*+"
)
EMOJI = rf"{_PICTURE}(?:\u200d?{_PICTURE})*+"
_LINK_TARGET = r"\]\((?:[^()\s]|\([^()\s]*+\)){0,2000}+(?: \"[^\"]{0,200}\")?\)"
_TOKEN = regex.compile(
    rf"(?P<opaque>{CODE}|{URL})|(?P<tag>{TAG})|(?P<point><!--.{{0,2000}}?-->|{EMOJI})"
    rf"|(?P<link>!?\[(?=[^\[\]]{{1,500}}+{_LINK_TARGET}))|(?P<link_end>{_LINK_TARGET})|(?P<emphasis>\*{{1,3}}+|~~)"
)
_MAY_HAVE_CODES = regex.compile(r"[<\[*~\u20e3\p{Extended_Pictographic}\p{Regional_Indicator}]").search

_ORDINAL = "[0-9０-９]{1,3}|[一二三四五六七八九十]{1,3}|[ivx]{1,4}|[IVX]{1,4}|[A-Za-zА-Яа-я]"
MARKER = regex.compile(
    r"(?:[-*+–—>·]|#{1,6}|\[[ xX]\]|[0-9]{1,2}(?:\.[0-9]{1,2}){2,4}(?<!^[0-9]{2}\.[0-9]{2}\.[0-9]{2}))(?=\s)"
    r"|[•◦▪▫●○■□◆◇‣⁃※☐①-⒛㈠-㈩]|(?:[-*]|#{1,6})(?=\p{Han})(?![^*#]*[*#])"
    rf"|[(（]?(?:{_ORDINAL})[)）](?! ?[0-9]{{2,4}}[ -]?[0-9]{{2}})"  # but not the area code of a telephone number
    r"|(?:[0-9０-９]{1,3}(?:\.[0-9]{1,2}){0,4})[.．](?![0-9０-９A-Za-z])"
    r"|(?:[0-9０-９]{1,3}|[一二三四五六七八九十]{1,3})、(?![0-9一二三四五六七八九十])"
    r"|(?:[ivx]{1,4}|[IVX]{2,4}|[A-Za-zа-я])\.(?=\s|\p{Han})(?! *(?:[A-Za-z]|\p{L}\.))"  # but not an initial
)
_SPACES = regex.compile(r"[^\S\u202f]*+")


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

    front: str  # what stands before all its words, as it was typed: markers, emoji, and tags that enclose the whole
    text: str
    codes: list[Code]  # the outermost of those among its words, in order
    back: str


@dataclass
class _Token:
    start: int
    end: int
    name: str = ""  # which its partner shares
    opens: bool = False
    closes: bool = False
    is_code_alone: bool = True  # without a partner, it would otherwise be a part of the text
    partner: "_Token | None" = None


def take_codes(raw: str, elements: Collection[str] = ()) -> Marked:
    """Part a raw sentence from its codes.

    A tag that stands for something, such as <x id="1"/> or <username>, stays in the text. `elements` names the tags
    that have a partner elsewhere in the line, and so are not of that kind.
    """
    tokens = _paired(_tokens(raw, elements)) if _MAY_HAVE_CODES(raw) else []
    start, end = _body(raw, tokens)
    text, place = "", start
    outermost = Code("", "", 0, 0)
    open_codes = [outermost]
    for token in tokens:
        if not start <= token.start < end:
            continue
        text += raw[place : token.start]
        place, typed = token.end, raw[token.start : token.end]
        if token.partner is not None and token.partner.start < token.start:
            code = open_codes.pop()
            code.closing, code.end = typed, len(text)
            continue
        if token.partner is not None and len(open_codes) > _DEEPEST:
            token.partner.partner = None
            token.partner = None
        code = Code(typed, "", len(text), len(text), is_half=token.partner is None and (token.opens or token.closes))
        open_codes[-1].children.append(code)
        if token.partner is not None:
            open_codes.append(code)
        elif not code.is_half and _parts_words(text[-1:], raw[place : place + 1]):
            text += " "
    return Marked(raw[:start], text + raw[place:end], outermost.children, raw[end:])


def closed_elements(line: str) -> frozenset[str]:
    """Return the names of the closing tags of a line."""
    return frozenset(name.lower() for name in regex.findall(r"</([A-Za-z][A-Za-z0-9:_.-]{0,40}+)", line))


def _parts_words(before: str, after: str) -> bool:
    """Tell whether a single mark is all that stands between two words."""
    return before.isalnum() and after.isalnum() and not has_script(before + after, HAN)


def _tokens(raw: str, elements: Collection[str]) -> list[_Token]:
    tokens = []
    for match in _TOKEN.finditer(raw):
        start, end = match.span()
        if match["point"]:
            tokens.append(_Token(start, end))
        elif match["tag"]:
            name = match["name"].lower()
            if name in _BREAKS:
                tokens.append(_Token(start, end))
            elif not match["empty"] and name not in _OBJECTS:
                closes = bool(match["closes"])
                formats = closes or name in elements or bool(match["attributes"] or _FORMATTING.fullmatch(name))
                tokens.append(_Token(start, end, name, not closes, closes, is_code_alone=formats))
        elif match["link"] or match["link_end"]:
            tokens.append(_Token(start, end, "[", bool(match["link"]), bool(match["link_end"]), is_code_alone=False))
        elif match["emphasis"]:
            before, after = raw[start - 1 : start], raw[end : end + 1]
            if match[0] == "*" and (after == "." or (before + after).isdigit()):
                continue  # as in *.png and 3*4
            opens, closes = bool(after.strip()), bool(before.strip())
            tokens.append(_Token(start, end, match[0], opens, closes, is_code_alone=False))
    return tokens


def _paired(tokens: list[_Token]) -> list[_Token]:
    """Give each closing mark the nearest open one of its name as its partner. Pairs therefore never cross."""
    waiting: list[_Token] = []
    counts: dict[str, int] = {}  # of the waiting ones, by name
    for token in tokens:
        if token.closes and counts.get(token.name):
            while token.partner is None:
                candidate = waiting.pop()
                counts[candidate.name] -= 1
                if candidate.name == token.name:
                    token.partner, candidate.partner = candidate, token
        elif token.opens:
            waiting.append(token)
            counts[token.name] = counts.get(token.name, 0) + 1
    return [token for token in tokens if token.partner is not None or token.is_code_alone]


def _body(raw: str, tokens: list[_Token]) -> tuple[int, int]:
    """Return where the sentence starts and ends, without the markers and codes that belong to the whole of it."""
    by_start, by_end = {token.start: token for token in tokens}, {token.end: token for token in tokens}
    start = _SPACES.match(raw).end()
    while True:
        if start in by_start:
            following = by_start[start].end
        elif marker := MARKER.match(raw, start):
            following = marker.end()
        else:
            break
        start = _SPACES.match(raw, following).end()
    end = len(raw)
    while end > start and (end in by_end or raw[end - 1].isspace()):
        end = by_end[end].start if end in by_end else end - 1
    # A pair with one mark at an edge and the other among the words is among the words, with all that it holds.
    is_settled = False
    while not is_settled:
        is_settled = True
        for token in tokens:
            if token.partner is not None and start <= token.start < end and not start <= token.partner.start < end:
                start, end, is_settled = min(start, token.partner.start), max(end, token.partner.end), False
    return start, end
