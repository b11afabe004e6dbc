"""HTML, whole or a fragment. The parser only finds the text, so all around it stays byte for byte."""

import html
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from html.parser import HTMLParser

from .document import Document, Item, Mark, Node, Passage, Role, Span, Target, nested, spliced

_INLINE = re.compile(
    "a|abbr|b|bd[io]|big|cite|data|del|dfn|em|font|i|ins|mark|q|s|small|span|strike|strong|su[bp]|time|u|[a-z][0-9]+|g"
)
_VOID = re.compile("area|base|br|col|embed|hr|img|input|link|meta|source|track|wbr")
_INLINE_CODE = re.compile("code|kbd|samp|tt|var|math|svg|ruby")
_BLOCK_CODE = re.compile("script|style|pre|textarea|xmp|noscript")
_WORDED_ATTRIBUTES = ("alt", "title", "placeholder", "aria-label")
_WORDED_METADATA = ("description", "keywords", "og:title", "og:description")
_ATTRIBUTE = re.compile(r"""([^\s"'<>/=]+)\s*=\s*("[^"]*"|'[^']*'|[^\s>]+)""")
_SPACES = " \t\r\n\f"
_COLLAPSED = re.compile(f"[{_SPACES}]+")
_VERTICAL = "writing-mode: vertical-lr; font-family: 'Noto Sans Mongolian', 'Mongolian Baiti', sans-serif"


@dataclass
class _Token:
    """A tag, a text, or anything else, from `start` to the next token."""

    kind: str  # start, end, text or other
    start: int
    name: str = ""
    attributes: dict[str, str | None] = field(default_factory=dict)
    is_empty: bool = False
    end: int = 0
    line: int = 0
    worded: dict[str, Passage] = field(default_factory=dict)  # the attributes that are translated


class _Tokenizer(HTMLParser):
    def __init__(self, text: str) -> None:
        super().__init__()
        self.tokens: list[_Token] = []
        self._line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
        self.feed(text)
        self.close()
        for token, end in zip(self.tokens, [*(token.start for token in self.tokens[1:]), len(text)], strict=False):
            token.end = end

    def _add(self, kind: str, name: str = "") -> _Token:
        line, column = self.getpos()
        self.tokens.append(_Token(kind, self._line_starts[line - 1] + column, name, line=line))
        return self.tokens[-1]

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        token = self._add("start", tag)
        token.attributes, token.is_empty = dict(attrs), bool(_VOID.fullmatch(tag))

    def handle_startendtag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.handle_starttag(tag, attrs)
        self.tokens[-1].is_empty = True

    def handle_endtag(self, tag: str) -> None:
        self._add("end", tag)

    def handle_data(self, data: str) -> None:
        self._add("text")

    def handle_comment(self, data: str) -> None:
        self._add("other")

    handle_decl = handle_pi = unknown_decl = handle_comment  # type: ignore[assignment]


class Html(Document):
    """Code, scripts and whatever has translate="no" are left alone. Titles and other attributes with words are not."""

    can_be_vertical = True

    def __init__(self, text: str, first_line: int = 1) -> None:
        super().__init__()
        self._text, self._first_line = text, first_line
        self._blocks: list[tuple[list[_Token], Passage | None]] = []  # the whole file, in order
        tokens, place = _Tokenizer(text).tokens, 0
        self._run: list[_Token] = []
        self._parts: list[Node | Mark] = []
        while place < len(tokens):
            token = tokens[place]
            if token.kind == "start" and not token.is_empty and _is_left_alone(token):
                place = _end_of_element(tokens, place)
                is_inline = _INLINE.fullmatch(token.name) or _INLINE_CODE.fullmatch(token.name)
                whole = _Token("other", token.start, end=tokens[place].end, line=token.line)
                self._take(whole, Item(whole, Role.OBJECT) if is_inline else None)
            else:
                self._find_worded_attributes(token)
                self._take(token, self._part(token))
            place += 1
        self._end_run()

    def _place(self, token: _Token) -> str:
        return f"line {self._first_line + token.line - 1}"

    def _find_worded_attributes(self, token: _Token) -> None:
        names, given = list(_WORDED_ATTRIBUTES), token.attributes
        if token.name == "meta" and (given.get("name") or given.get("property")) in _WORDED_METADATA:
            names.append("content")
        if token.name == "input" and given.get("type") in ("button", "submit", "reset") and "name" not in given:
            names.append("value")  # with a name, it is also what the form sends
        for name in names:
            if (value := given.get(name)) and not _is_left_alone(token):
                token.worded[name] = self.add(self._place(token), [value])

    def _part(self, token: _Token) -> Node | Mark | None:
        """Return what a token is within a passage, or None if it ends one."""
        if token.kind == "text":
            return _COLLAPSED.sub(" ", html.unescape(self._text[token.start : token.end]))
        if token.kind == "other" or token.name in ("wbr", "img"):
            return Item(token, Role.POINT)
        if not _INLINE.fullmatch(token.name) and token.name != "x":
            return None
        return Item(token, Role.OBJECT) if token.is_empty else Mark(token, token.name, token.kind == "start")

    def _take(self, token: _Token, part: Node | Mark | None) -> None:
        if part is None:
            self._end_run()
            self._blocks.append(([token], None))
        else:
            self._run.append(token)
            self._parts.append(part)

    def _end_run(self) -> None:
        if self._run:
            has_words = any(isinstance(part, str) and part.strip() for part in self._parts)
            passage = self.add(self._place(self._run[0]), nested(self._parts)) if has_words else None
            self._blocks.append((self._run, passage))
        self._run, self._parts = [], []

    def written(self, target: Target) -> bytes:
        return self.as_text(target).encode()

    def as_text(self, target: Target) -> str:
        """Return the document with its translations."""
        is_changed = any(passage.change for passage in self.passages)

        def source(token: _Token) -> str:
            return self._source(token, target, is_changed)

        parts = [self._text[: self._blocks[0][0][0].start]] if self._blocks else [self._text]
        for tokens, passage in self._blocks:
            typed = "".join(map(source, tokens))
            if passage and (change := passage.change):  # the file's indentation stays, though it shows as one space
                typed = typed.replace(typed.strip(_SPACES), _as_html(change, source).strip(" "), 1)
            parts.append(typed)
        has_root = any(tokens[0].name == "html" for tokens, _ in self._blocks)
        if target.is_vertical and not has_root:
            doctype = 2 if len(parts) > 1 and parts[1].lower().startswith("<!doctype") else 0
            parts.insert(doctype, f'<div lang="{target.tag}" style="{_VERTICAL}">')
            parts.append("</div>")
        return "".join(parts)

    def _source(self, token: _Token, target: Target, is_changed: bool) -> str:
        """Return a token as it was typed, but with any translated attributes, and the new language and encoding."""
        typed, given = self._text[token.start : token.end], token.attributes
        values = {name: "".join(map(str, change)) for name, own in token.worded.items() if (change := own.change)}
        if token.kind == "start" and token.name in ("html", "body") and is_changed:
            values |= {name: target.tag for name in ("lang", "xml:lang") if name in given}
        if token.kind == "start" and token.name == "html" and target.is_vertical:
            values |= {"lang": target.tag, "style": "; ".join(filter(None, [given.get("style"), _VERTICAL]))}
        if token.name == "meta" and (given.get("charset") or "utf-8").lower() != "utf-8":
            values["charset"] = "utf-8"
        if token.name == "meta" and (given.get("http-equiv") or "").lower() == "content-type":
            values["content"] = re.sub(r"(?i)(charset=)(?!utf-8)[\w-]+", r"\1utf-8", given.get("content") or "")
        if typed.startswith("<?xml"):
            return re.sub(r"""(?i)(encoding=["'])(?!utf-8)[\w-]+""", r"\1UTF-8", typed)
        return _with_attributes(typed, {name: value for name, value in values.items() if value != given.get(name)})


def _is_left_alone(token: _Token) -> bool:
    is_marked = (
        token.attributes.get("translate") == "no" or "notranslate" in (token.attributes.get("class") or "").split()
    )
    is_marked = is_marked and token.name not in ("html", "body")  # there it only turns off a browser's own offer
    return is_marked or bool(_INLINE_CODE.fullmatch(token.name) or _BLOCK_CODE.fullmatch(token.name))


def _end_of_element(tokens: list[_Token], start: int) -> int:
    """Return the place of an element's last token. One with no end tag ends with the element around it."""
    name = tokens[start].name
    open_names: list[str] = []
    for place in range(start + 1, len(tokens)):
        token = tokens[place]
        if token.kind == "start" and token.name == name and name in ("p", "li", "td", "th") and not open_names:
            return place - 1
        if token.kind == "start" and not token.is_empty:
            open_names.append(token.name)
        elif token.kind == "end" and token.name in open_names:
            while open_names.pop() != token.name:
                pass
        elif token.kind == "end":
            return place if token.name == name else place - 1
    return len(tokens) - 1


def _as_html(nodes: list[Node], source: Callable[[_Token], str]) -> str:
    parts = []
    for node in nodes:
        if isinstance(node, Span):
            parts += [source(node.payload[0]), _as_html(node.children, source), source(node.payload[1])]
        else:
            parts.append(html.escape(node, quote=False) if isinstance(node, str) else source(node.payload))
    return "".join(parts)


def _with_attributes(tag: str, values: dict[str, str]) -> str:
    if not values:
        return tag
    places = {match[1].lower(): match.span(2) for match in _ATTRIBUTE.finditer(tag)}
    replacements, end = [], tag.rindex(">")
    for name, value in values.items():
        quoted = '"' + html.escape(value, quote=False).replace('"', "&quot;") + '"'
        replacements.append((*places[name], quoted) if name in places else (end, end, f" {name}={quoted}"))
    return spliced(tag, replacements)
