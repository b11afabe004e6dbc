"""Finds the tags and texts of HTML with their places in the source, and says what kind of element a tag opens."""

import re
from collections import Counter
from dataclasses import dataclass, field

import turbohtml
from turbohtml import TokenType

from .nodes import SetOff
from .text_document import line_starts

# The standard's phrasing elements that format words, and the numbered tags of OmegaT and XLIFF.
INLINE = re.compile(
    "a|abbr|acronym|b|bd[io]|big|cite|data|del|dfn|em|font|i|ins|mark|nobr|q|rb|ruby|s|small|span|strike|strong|su[bp]"
    "|time|u|g|x|(?!h[1-6]$)[a-z][0-9]+"
)
INLINE_CODE = frozenset(["code", "kbd", "samp", "tt", "var", "math", "svg"])
READINGS = frozenset(["rt", "rp", "rtc"])  # the small print of a ruby
_BLOCK_CODE = frozenset("iframe listing noembed noframes noscript plaintext pre script style textarea xmp".split())
_VOID = frozenset("area base br col embed hr img input link meta param source track wbr".split())
_SET_OFF = {"sup": SetOff.RAISED, "sub": SetOff.LOWERED} | dict.fromkeys(("del", "s", "strike"), SetOff.STRUCK)
# An element whose end tag is optional ends where one of these starts.
_ENDED_BY = {
    "p": "address article aside blockquote dd details div dl dt fieldset figure footer form h1 h2 h3 h4 h5 h6 header "
    "hr li main menu nav ol p pre section table td th tr ul",
    "li": "li",
    "option": "option optgroup",
    "tr": "tr tbody tfoot",
    **dict.fromkeys(("dt", "dd"), "dt dd"),
    **dict.fromkeys(("td", "th"), "td th tr tbody tfoot"),
    **dict.fromkeys(("rt", "rp"), "rb rt rp rtc"),
}
_ENDINGS = {(name, following) for name, names in _ENDED_BY.items() for following in names.split()}

MASK = "\ufdd0"  # a noncharacter
# A server runs these before any browser sees the page, so the tokenizer must not look into them.
_TEMPLATE_CODE = re.compile(
    r"<\?(?!xml).*?(?:\?>|\Z)|<%(?:(?!<%).)*?%>|<!\[CDATA\[(?:(?!<!\[CDATA\[).)*?\]\]>"
    r"|\{\{(?:(?!\{\{|<[/A-Za-z]).)*?\}\}+|\{%(?:(?!\{%|<[/A-Za-z]).)*?%\}",
    re.DOTALL,
)
# XHTML may close these in their start tags, after which a tokenizer of HTML would take the whole page for their text.
_CLOSED_RAW_TEXT = re.compile(r"<(?:script|style|title|textarea|iframe)\b[^<>]*/>")
# The tokenizer gives an attribute's value but not its place, so this follows the standard's states once more.
_ATTRIBUTE = re.compile(r"""([^\s/>][^\s/>=]*)(?:\s*=\s*("[^"]*"|'[^']*'|[^\s>]*))?""")


@dataclass(eq=False)
class Token:
    """A tag, a text, or anything else, from `start` to `end` of the source."""

    kind: TokenType
    start: int
    end: int = 0
    name: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    is_empty: bool = False
    last: int = 0  # the index of the last token of the element that it opens
    is_in_menu: bool = False
    keeps_lines: bool = False

    @property
    def opens(self) -> bool:
        """Whether it is a start tag."""
        return self.kind is TokenType.START_TAG

    @property
    def style(self) -> str:
        """Its style attribute, with no spaces or capitals."""
        return "".join(self.attributes.get("style", "").lower().split())

    @property
    def is_left_alone(self) -> bool:
        """Whether it opens code, or an element that is marked as not for translation."""
        is_marked = self.attributes.get("translate", "").lower() == "no"
        is_marked = is_marked or "notranslate" in self.attributes.get("class", "").split()
        is_marked = is_marked and self.name not in ("html", "body")  # there it only turns off a browser's own offer
        return self.opens and (is_marked or self.name in INLINE_CODE or self.name in _BLOCK_CODE)

    @property
    def is_hidden(self) -> bool:
        """Whether it opens an element that is not shown."""
        return "hidden" in self.attributes or "display:none" in self.style or "visibility:hidden" in self.style

    @property
    def set_off(self) -> SetOff | None:
        """How it sets its text off, by its name or its style."""
        if shift := re.search("vertical-align:(sup|sub)", self.style):
            return _SET_OFF[shift[1]]
        return SetOff.STRUCK if "line-through" in self.style else _SET_OFF.get(self.name)


def masked(text: str) -> str:
    """Return a page with a mask for each character of the templates' code in it."""
    if "xmlns" in text:
        text = _CLOSED_RAW_TEXT.sub(lambda tag: "<br".ljust(len(tag[0]) - 1) + ">", text)
    return _TEMPLATE_CODE.sub(lambda code: MASK * len(code[0]), text)


def tokens_of(text: str) -> list[Token]:
    """Return the tokens of a masked page. A tag that the page breaks off in is in none."""
    starts = line_starts(text)
    tokens: list[Token] = []
    for found in turbohtml.tokenize(text, capture_source=True):
        start, name = starts[found.line - 1] + found.col, found.tag or ""
        is_empty = found.self_closing or name in _VOID
        if tokens and not tokens[-1].end:
            tokens[-1].end = start
        end = start + len(found.source) if found.source else 0
        tokens.append(Token(found.type, start, end, name, dict(found.attrs or ()), is_empty, len(tokens)))
    if tokens and not tokens[-1].end:
        broken_off = re.compile("</?[A-Za-z]").search(text, tokens[-1].start)
        tokens[-1].end = broken_off.start() if broken_off else len(text)
    _find_elements(tokens)
    return tokens


def _find_elements(tokens: list[Token]) -> None:
    """Give each start tag the last token of its element, and each token what it inherits."""
    around: list[Token] = []
    counts: Counter[str] = Counter()

    def close(last: int) -> None:
        counts[around[-1].name] -= 1
        around.pop().last = last

    for index, token in enumerate(tokens):
        while token.opens and around and (around[-1].name, token.name) in _ENDINGS:
            close(index - 1)
        if token.kind is TokenType.END_TAG and counts[token.name]:
            while around[-1].name != token.name:
                close(index - 1)
            close(index)
        if around:
            token.is_in_menu, token.keeps_lines = around[-1].is_in_menu, around[-1].keeps_lines
        if token.opens and not token.is_empty:
            token.is_in_menu |= token.name in ("nav", "menu") or token.attributes.get("role") == "navigation"
            token.keeps_lines |= "white-space:pre" in token.style
            around.append(token)
            counts[token.name] += 1
    while around:
        close(len(tokens) - 1)


def value_places(text: str, tag: Token) -> dict[str, tuple[int, int]]:
    """Return where the value of each of a tag's attributes starts and ends in a masked page, with any quotes."""
    found = _ATTRIBUTE.finditer(text, tag.start + 1 + len(tag.name), tag.end)
    return {match[1].lower(): match.span(2) for match in reversed(list(found)) if match[2] is not None}


def declared_encoding(head: bytes) -> str | None:
    """Return the encoding that the start of a page declares, as a browser finds it."""
    page = turbohtml.parse(head)
    return page.encoding if page.encoding_confidence == "certain" else None
