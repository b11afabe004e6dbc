"""Markdown, as CommonMark with tables. Only the text of paragraphs, headings and cells is replaced."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from .document import Document, Item, Mark, Node, Passage, Role, Span, Target, as_source, nested, spliced
from .html import Html

_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?=\S).*?\r?\n(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL)
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)?")
_LINK_END = re.compile(
    r"""\](?:\(\s*(?:<[^>]*>|(?:\\.|[^\s()\\]|\([^\s()]*\))*)(?:\s+(?:"[^"]*"|'[^']*'|\([^()]*\)))?\s*\)|\[[^\]]*\])?"""
)
_LINE_BREAK = re.compile(r"[ \t]*\\?\n[ \t]*")
# CommonMark takes these for text: formulas, and the marks of footnotes and of alerts.
_NOT_PROSE = re.compile(r"(\$\$[^$]+\$\$|\$[^\s$](?:[^$]*[^\s$])?\$(?![0-9])|\[[\^!][^\]\s]+\]:?)")
_FORMULA_BLOCK = re.compile(r"\$\$.*\$\$|\\begin\{.*\}", re.DOTALL)
_OPENS_BLOCK = re.compile(r"(?:[0-9]{1,9}(?=[.)](?:\s|$))|(?=[-+*](?:\s|$)|#{1,6}(?:\s|$)|>))")
_HTML_TAG = re.compile(r"<(/?)([A-Za-z][\w-]*)[^>]*(?<!/)>")
_AS_HTML = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}


class Markdown(Document):
    """Code, formulas, addresses and front matter are left alone. A translated paragraph takes one line."""

    def __init__(self, text: str) -> None:
        from markdown_it import MarkdownIt

        super().__init__()
        self._text = text
        self._parser = MarkdownIt("commonmark").enable(["table", "strikethrough"]).disable("text_join")
        self._environment: dict[str, Any] = {}  # it gathers the definitions of links
        self._places: list[tuple[int, int, Passage, Any, bool]] = []
        self._html: list[tuple[int, int, Html]] = []
        front_matter = _FRONT_MATTER.match(text)
        skipped = front_matter[0].count("\n") if front_matter else 0
        self._starts = [line.start() for line in _LINE.finditer(text)] + [len(text)]
        tokens = self._parser.parse("\n" * skipped + text[self._starts[skipped] :], self._environment)
        place = 0
        for before, token in zip([None, *tokens], tokens, strict=False):
            if token.type == "html_block" and token.map and token.level == 0:
                start, place = (self._starts[line] for line in token.map)
                self._html.append((start, place, Html(text[start:place], token.map[0] + 1)))
                self.passages += self._html[-1][2].passages
            elif token.type == "inline" and token.content.strip() and not _FORMULA_BLOCK.fullmatch(token.content):
                place = self._add_inline(token, place, is_cell=before is not None and before.tag in ("td", "th"))

    def _add_inline(self, token: Any, place: int, is_cell: bool) -> int:
        """Find a paragraph's text in the file, after `place`, and return where it ends."""
        lines = [line.strip() for line in (token.content.replace("|", "\\|") if is_cell else token.content).split("\n")]
        first = token.map[0]
        start = self._text.find(lines[0], max(place, self._starts[first]), self._starts[first + 1])
        last_start = max(start, self._starts[first + len(lines) - 1])
        end = self._text.find(lines[-1], last_start, self._starts[first + len(lines)]) + len(lines[-1])
        try:
            if start < 0 or end < len(lines[-1]):
                raise ValueError(token.content)
            second_line = self._text[self._starts[first + 1] : self._starts[first + 2]] if len(lines) > 1 else ""
            line_end = "\r\n" if second_line.endswith("\r\n") else "\n"
            parts = list(_parts(token, line_end + second_line[: max(0, second_line.find(lines[1 % len(lines)]))]))
        except ValueError:
            self.notes["paragraphs whose Markdown could not be traced, left as they are"] += 1
            return place
        self._places.append((start, end, self.add(f"line {first + 1}", nested(parts)), token, is_cell))
        return end

    def written(self, target: Target) -> bytes:
        replacements = [(start, end, document.as_text(target)) for start, end, document in self._html]
        for start, end, passage, token, is_cell in self._places:
            if change := passage.change:
                text = self._as_markdown(change, token)
                replacements.append((start, end, text.replace("|", "\\|") if is_cell else text))
        return spliced(self._text, replacements).encode()

    def _as_markdown(self, nodes: list[Node], token: Any) -> str:
        """Write a translation so that it parses as its source did.

        Emphasis depends on its neighbours: beside Chinese, _ never works, and * not always. Tags always do.
        """
        text = as_source(nodes)
        if _kinds(self._parser.parseInline(text, self._environment)[0]) != _kinds(token):
            text = as_source(_restyled(nodes, lambda mark: (mark.replace("_", "*"),) * 2), _escaped)
        if _kinds(self._parser.parseInline(text, self._environment)[0]) != _kinds(token):
            text = as_source(_restyled(nodes, lambda mark: (f"<{_AS_HTML[mark]}>", f"</{_AS_HTML[mark]}>")), _escaped)
        opening = _OPENS_BLOCK.match(text)
        if opening and not _OPENS_BLOCK.match(token.content):
            return f"{opening[0]}\\{text[opening.end() :]}"
        return text


def _parts(inline: Any, new_line: str) -> Iterator[Node | Mark]:
    """Yield the parts of a paragraph with their source, which is found by following its tokens through its text."""
    text, place, link_start = inline.content, 0, 0
    tokens = iter(inline.children)
    for token in tokens:
        start = place
        if token.type == "text":
            place = text.index(token.content, place) + len(token.content)
            for index, part in enumerate(_NOT_PROSE.split(text[start:place])):
                yield Item(part, Role.OBJECT if part[0] == "$" else Role.POINT) if index % 2 else part
        elif token.type in ("softbreak", "hardbreak"):
            place = _matched(_LINE_BREAK, text, place)
            yield " " if token.type == "softbreak" else Item(text[start:place].split("\n")[0] + new_line, Role.BREAK)
        elif token.type == "code_inline":
            place = _matched(re.compile(f"(?s){token.markup}.*?(?<!`){token.markup}(?!`)"), text, place)
            yield Item(text[start:place].replace("\n", " "), Role.OBJECT)
        elif token.type == "image":
            place = _matched(_LINK_END, text, text.index(f"{token.content}]", place + 2) + len(token.content))
            yield Item(text[start:place].replace("\n", " "), Role.POINT)
        elif token.type == "link_open" and token.markup == "autolink":
            place, _ = text.index(">", place) + 1, (next(tokens), next(tokens))
            yield Item(text[start:place], Role.OBJECT)
        elif token.type == "link_open":
            place = link_start = place + 1
            yield Mark("[", "link", opens=True)
        elif token.type == "link_close":
            place = _matched(_LINK_END, text, place)
            closing = text[start:place].replace("\n", " ")
            # The words of a link such as [name] are also its label, which must stay.
            yield Mark(f"][{text[link_start:start]}]" if closing in ("]", "][]") else closing, "link", opens=False)
        else:
            typed = token.content if token.type == "html_inline" else token.markup
            place = text.index(typed, place) + len(typed)
            yield _mark_or_item(token, typed)


def _mark_or_item(token: Any, typed: str) -> Node | Mark:
    if token.nesting:
        return Mark(typed, token.tag, opens=token.nesting > 0)
    if token.type == "html_inline":
        tag = _HTML_TAG.fullmatch(typed)
        return Mark(typed, f"<{tag[2].lower()}", opens=not tag[1]) if tag else Item(typed, Role.POINT)
    return Item(typed, Role.POINT if token.content.isspace() else Role.OBJECT)  # an escape or an entity


def _matched(pattern: re.Pattern[str], text: str, place: int) -> int:
    match = pattern.match(text, place)
    if match is None:
        raise ValueError(text)
    return match.end()


def _kinds(inline: Any) -> Counter[str]:
    return Counter(token.type for token in inline.children if token.type not in ("text", "text_special", "softbreak"))


def _escaped(text: str) -> str:
    return re.sub(r"[*_`\[\]<~]", r"\\\g<0>", text)


def _restyled(nodes: list[Node], marks: Any) -> list[Node]:
    """Return the nodes with other `marks` for each emphasis."""
    return [
        Span(marks(node.payload[0]) if node.payload[0] in _AS_HTML else node.payload, _restyled(node.children, marks))
        if isinstance(node, Span)
        else node
        for node in nodes
    ]
