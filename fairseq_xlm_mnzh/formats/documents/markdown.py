"""Markdown, as CommonMark with the common extensions. Only the text of paragraphs, headings and cells is replaced."""

import re
import urllib.parse
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..limits import UNLIMITED, Allowance
from .document import Passage, Reason, Target
from .html import Html, is_menu
from .html_tokens import INLINE, tokens_of
from .markdown_syntax import parser
from .nodes import Item, Mark, Node, Role, SetOff, Span, as_source, nested
from .text_document import LINE_END, Replacement, TextDocument, spliced

# The plugin for front matter knows only YAML's, and would take any text between two rules for it.
_FRONT_MATTER = re.compile(r"(---|\+\+\+)[ \t]*\r?\n(?=\S).*?\r?\n(?:\1|\.\.\.)[ \t]*(?:\r?\n|\Z)", re.DOTALL)
# The parser takes these for text, but other programs read them at the start of a paragraph, or at its end.
_OPENING_SYNTAX = re.compile(r"\[[ xX]\] +|\[![\w-]+\][-+]?\s*")  # the box of a task, and the kind of an alert
_CLOSING_SYNTAX = re.compile(r"\s?\{[#:.][^{}\n]*\}\Z")  # attributes, such as a heading's {#id}
_TEMPLATE_CODE = re.compile(r"(\{\{[^{}\n]*\}\}|\{%[^{}\n]*%\}|\[\[[^\[\]\n]*\]\])")  # and the links of wikis
_CONTAINER_TITLE = re.compile(r"\s*[\w-]+[ \[]+([^\s{][^\]{]*)")
_OPENS_BLOCK = re.compile(r"[0-9]{1,9}(?=[.)](?:\s|$))|(?=[-+*:](?:\s|$)|#{1,6}(?:\s|$)|>|:::|!!!|[-=_*]{3})")
_FRAGMENT = re.compile(r"""(?<=[(<"'\s])#([^\s)>"']+)""")
_AS_HTML = {"*": "em", "_": "em", "**": "strong", "__": "strong", "~~": "s"}
_CODE_BLOCKS = dict.fromkeys(("fence", "code_block"), Reason.CODE)
_CODE_BLOCKS |= dict.fromkeys(("math_block", "math_block_label", "amsmath"), Reason.FORMULA)


class _Paragraph(NamedTuple):
    """The words of a paragraph, a heading or a cell, from `start` to `end` of the file."""

    start: int
    end: int
    passage: Passage
    typed: str
    holder: str  # the type of the token that opens what it stands in


class _HtmlBlock(NamedTuple):
    start: int
    end: int
    document: Html
    line_end: str  # with what opens the next line within a list or a quotation


class Markdown(TextDocument):
    """Code, formulas, addresses and front matter are left alone. A translated paragraph takes one line."""

    def __init__(self, text: str, name: str, allowance: Allowance = UNLIMITED) -> None:
        super().__init__(text, name, allowance)
        self._environment: dict[str, Any] = {}  # it gathers the definitions of links
        self._paragraphs: list[_Paragraph] = []
        self._html: list[_HtmlBlock] = []
        self._definitions: list[tuple[int, int]] = []
        self._position = 0  # all before this has been read
        tokens = _parsed(text, self._environment)
        self._anchors = _anchors(tokens)
        for holder, token in zip(tokens[-1:] + tokens, tokens, strict=False):
            if token.type == "inline":
                self._add_paragraph(token.content, token.map[0], holder.type)
            elif token.type == "container_any_open" and (title := _CONTAINER_TITLE.match(token.info)):
                self._add_paragraph(title[1], token.map[0], token.type)
            elif token.type == "html_block":
                self._add_html(token)
            elif token.type == "definition":
                self._definitions.append(self._lines(*token.map))
            elif token.type in _CODE_BLOCKS:
                self.claim(*self._lines(*token.map), reason=_CODE_BLOCKS[token.type])
        self.audit(self.regions())

    def _lines(self, first: int, after: int) -> tuple[int, int]:
        """Return the stretch of some lines, which are counted from 0."""
        start, end = (self.line_starts[line] if line < len(self.line_starts) else None for line in (first, after))
        return (len(self.text) if start is None else start), (len(self.text) if end is None else end)

    def _found(self, content: str, first: int, is_cell: bool = False) -> tuple[int, int, str] | None:
        """Return where a block's content starts and ends in the file, and how it goes on to its next line."""
        lines = [line.strip(" \t") for line in (content.replace("|", "\\|") if is_cell else content).split("\n")]
        start, end = self._lines(first, first + 1)
        # Other content than a cell's ends its line, and the marks before it may hold the same letters.
        start = (self.text.find if is_cell else self.text.rfind)(lines[0], max(start, self._position), end)
        last = start if len(lines) == 1 else self.text.rfind(lines[-1], *self._lines(*_nth(first, len(lines) - 1)))
        if min(start, last) < 0:
            return None
        line_end = "\n"
        if len(lines) > 1:
            second = self.text.rfind(lines[1], *self._lines(*_nth(first, 1)))
            line_end = "\r\n" if self.text.endswith("\r\n", 0, end) else "\n"
            line_end += self.text[end : max(end, second)].rstrip("\r\n")
        self._position = last + len(lines[-1])
        return start, self._position, line_end

    def _add_paragraph(self, content: str, line: int, holder: str) -> None:
        """Add the words of a block. Those that cannot be found in the file stay, and the audit counts them."""
        if opening := _OPENING_SYNTAX.match(content):
            content, line = content[opening.end() :], line + opening[0].count("\n")
        content = _CLOSING_SYNTAX.sub("", content).strip()
        is_of_kind = holder == "admonition_title_open" and '"' not in self.text[slice(*self._lines(*_nth(line, 0)))]
        if not content or is_of_kind or not (found := self._found(content, line, holder in ("td_open", "th_open"))):
            return
        start, end, line_end = found
        parts = list(_parts(self._inline(content), line_end))
        if is_menu(parts):
            parts = [Item(part.payload, Role.BREAK) if _is_link(part) else part for part in parts]  # type: ignore[union-attr]
        passage = self.add(self.place(start), _without_code(nested(parts)))
        self._paragraphs.append(_Paragraph(start, end, passage, content, holder))
        self.claim(start, end, [passage])

    def _add_html(self, token: Any) -> None:
        if found := self._found(content := token.content.strip(), token.map[0]):
            start, end, line_end = found
            # Only the marks of a quotation would be taken for text. Indentation may stay.
            is_quoted = ">" in line_end
            document = Html(content if is_quoted else self.text[start:end], "", first_line=token.map[0] + 1)
            self._html.append(_HtmlBlock(start, end, document, line_end if is_quoted else ""))
            self.passages += document.passages
            self.skipped += document.skipped
            self.allowance.check_passages(self.name, len(self.passages))
            self.claim(start, end, reason=None)

    def _inline(self, text: str) -> list[Any]:
        return parser().parseInline(text, self._environment)[0].children or []

    def written(self, target: Target) -> bytes:
        text = spliced(self.text, self._replacements(target, str))
        if self._anchors and _FRAGMENT.search(text):
            # A heading's anchor is made of its words, so the links to it must follow their translation.
            renamed = dict(zip(self._anchors, _anchors(_parsed(text, {})), strict=False))

            def retargeted(source: str) -> str:
                return _FRAGMENT.sub(lambda link: "#" + renamed.get(_unquoted(link[1]), link[1]), source)

            text = spliced(self.text, self._replacements(target, retargeted))
        return text.encode()

    def _replacements(self, target: Target, retargeted: Callable[[str], str]) -> Iterator[Replacement]:
        def source(payload: str) -> str:
            return retargeted(payload) if payload.startswith(("]", "<a ")) else payload

        for start, end in self._definitions:
            yield start, end, retargeted(self.text[start:end])
        for start, end, document, line_end in self._html:
            text = retargeted(document.as_text(target))
            yield start, end, LINE_END.sub(lambda _: line_end, text) if line_end else text  # noqa: B023
        for paragraph in self._paragraphs:
            content, change = paragraph.passage.content, paragraph.passage.change
            if change or as_source(content, source=source) != as_source(content):
                text = self._as_markdown(change or content, paragraph, source)
                yield paragraph.start, paragraph.end, text

    def _as_markdown(self, nodes: list[Node], paragraph: _Paragraph, source: Callable[[str], str]) -> str:
        """Write a translation so that it parses as its source did.

        Emphasis depends on its neighbours: beside Chinese, _ never works, and * not always. Tags always do.
        """
        kinds = _kinds(self._inline(paragraph.typed))
        text = as_source(nodes, source=source).strip(" ")
        if _kinds(self._inline(text)) != kinds:
            text = as_source(_restyled(nodes, lambda mark: (mark.replace("_", "*"),) * 2), _escaped, source)
        if _kinds(self._inline(text)) != kinds:
            text = as_source(_restyled(nodes, _as_tags), _escaped, source)
        text = text.strip(" ") or "&nbsp;"  # with no words, there would be no block
        if paragraph.holder in ("td_open", "th_open"):
            return text.replace("|", "\\|")
        if paragraph.holder == "admonition_title_open":
            return text.replace('"', "&quot;")
        if paragraph.holder == "paragraph_open" and not _is_one_paragraph(text):
            opening = _OPENS_BLOCK.match(text)
            return f"{opening[0]}\\{text[opening.end() :]}" if opening else f"&#8203;{text}"
        return text


def _parsed(text: str, environment: dict[str, Any]) -> list[Any]:
    if front_matter := _FRONT_MATTER.match(text):
        text = "\n" * front_matter[0].count("\n") + text[front_matter.end() :]
    return parser().parse(text, environment)


def _nth(first: int, line: int) -> tuple[int, int]:
    return first + line, first + line + 1


def _anchors(tokens: list[Any]) -> list[str]:
    return [token.attrGet("id") or "" for token in tokens if token.type == "heading_open"]


def _unquoted(fragment: str) -> str:
    return urllib.parse.unquote(fragment).lower()


def _is_one_paragraph(text: str) -> bool:
    tokens: list[Any] = []
    parser().block.parse(LINE_END.split(text, maxsplit=1)[0], parser(), {}, tokens)
    return [token.type for token in tokens[:1]] == ["paragraph_open"]


def _is_link(part: Node | Mark) -> bool:
    return isinstance(part, Mark) and part.name == "a"


def _parts(tokens: list[Any], line_end: str) -> Iterator[Node | Mark]:
    """Yield the parts of a paragraph, each with its source."""
    for before, token, after in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        typed = token.meta.get("typed", token.markup)
        if token.type == "text":
            if not (before and before.type == "link_open" and before.markup == "autolink"):
                yield from _text_parts(token.content)
        elif token.type == "hardbreak":
            yield Item(("\\" if typed.startswith("\\") else "  ") + line_end, Role.BREAK)
        elif token.type == "softbreak":
            is_beside_code = before and before.content.endswith(("}}", "%}"))
            is_beside_code = is_beside_code or (after and after.content.startswith(("{{", "{%")))
            yield Item(line_end, Role.BREAK) if is_beside_code else " "
        elif token.markup == "autolink":
            yield from [Item(typed, Role.OBJECT)] * (token.type == "link_close")
        elif token.type == "link_open":
            yield Mark("[", "a", opens=True)
        elif token.type == "link_close":
            # The words of a link such as [name] are also its label, which must stay.
            closing = f"][{token.meta['words']}]" if typed in ("]", "][]") else typed
            yield Mark(closing.replace("\n", " "), "a", opens=False)
        elif token.nesting:
            yield Mark(typed, token.markup, token.nesting > 0, SetOff.STRUCK if token.tag == "s" else None)
        elif token.type == "html_inline":
            yield _html_part(typed.replace("\n", " "))
        elif token.type == "text_special" and token.content.isalpha():
            yield token.content
        else:
            is_point = token.type in ("image", "footnote_ref") or token.content.isspace()
            yield Item(typed.replace("\n", " "), Role.POINT if is_point else Role.OBJECT)


def _text_parts(text: str) -> Iterator[Node]:
    for index, part in enumerate(_TEMPLATE_CODE.split(text)):
        yield Item(part, Role.BREAK if part.startswith(("{%", "{{<", "{{%")) else Role.OBJECT) if index % 2 else part


def _html_part(typed: str) -> Item | Mark:
    tag = tokens_of(typed)[0]
    if not tag.name or tag.name in ("img", "wbr"):
        return Item(typed, Role.POINT)
    if tag.is_empty or tag.is_hidden:
        return Item(typed, Role.OBJECT if tag.is_empty and INLINE.fullmatch(tag.name) else Role.BREAK)
    return Mark(typed, tag.name, tag.opens, tag.set_off)


def _without_code(nodes: list[Node]) -> list[Node]:
    """Make an object of each element of HTML that is left alone, such as <kbd>."""
    for index, node in enumerate(nodes):
        if isinstance(node, Span) and node.payload[0].startswith("<") and tokens_of(node.payload[0])[0].is_left_alone:
            nodes[index] = Item(as_source([node]), Role.OBJECT)
        elif isinstance(node, Span):
            _without_code(node.children)
    return nodes


def _kinds(tokens: list[Any]) -> Counter[str]:
    return Counter(token.type for token in tokens if token.type not in ("text", "text_special", "softbreak"))


def _escaped(text: str) -> str:
    return re.sub(r"[*_`\[\]<~$!(:\\]", r"\\\g<0>", text)


def _as_tags(mark: str) -> tuple[str, str]:
    return f"<{_AS_HTML[mark]}>", f"</{_AS_HTML[mark]}>"


def _restyled(nodes: list[Node], marks: Callable[[str], tuple[str, str]]) -> list[Node]:
    """Return the nodes with other `marks` for each emphasis."""
    return [
        Span(marks(node.payload[0]) if node.payload[0] in _AS_HTML else node.payload, _restyled(node.children, marks))
        if isinstance(node, Span)
        else node
        for node in nodes
    ]
