"""HTML, whole or a fragment. The tokenizer only finds the text, so all around it stays byte for byte."""

import bisect
import html
import itertools
import re
from collections.abc import Iterator, Sequence

from turbohtml import TokenType

from ...text.languages import subtags
from ...text.scripts import MENKSOFT_LETTERS
from ..limits import UNLIMITED, Allowance
from .document import Passage, Reason, Target
from .html_tokens import INLINE, INLINE_CODE, MASK, READINGS, Token, masked, tokens_of, value_places
from .nodes import Item, Mark, Node, Role, as_source, nested, with_breaks
from .text_document import Replacement, TextDocument, spliced

EXTENSIONS = (".html", ".htm", ".xhtml")
_WORDED_ATTRIBUTES = ("alt", "title", "placeholder", "label", "aria-label", "aria-description")
_WORDED_METADATA = ("description", "keywords", "og:title", "og:description", "twitter:title", "twitter:description")
_SPACES = " \t\r\n\f"
_COLLAPSED = re.compile(f"[{_SPACES}]+")
_WORD = re.compile(f"[\\w{MENKSOFT_LETTERS}]")
_TEXT_OR_CODE = re.compile(f"(?P<code>{MASK}+)|[^{MASK}]+")
_PRINTS_A_VALUE = re.compile(r"\{\{|<[?%]=|<\?php\s+(?:echo|print)\b")
_MENU_SEPARATOR = re.compile(r"\s*[|/>›»→·•]\s*")
_FONTS = "font-family: 'Noto Sans Mongolian', 'Mongolian Baiti', sans-serif"
_VERTICAL = f"writing-mode: vertical-lr; {_FONTS}"
_MONGOLIAN_COLUMNS = re.compile(r"(?<=writing-mode:)\s*(?:vertical|tb)-lr")
_META = '<meta charset="utf-8"/>'

_Stretch = tuple[int, int]
_Part = tuple[Token, list[Node | Mark]]  # a token within a passage, and what it is there


class Html(TextDocument):
    """Code, scripts and whatever has translate="no" are left alone. Titles and other attributes with words are not."""

    can_be_vertical = True

    def __init__(self, text: str, name: str = "", allowance: Allowance = UNLIMITED, first_line: int = 1) -> None:
        super().__init__(text, name, allowance, first_line)
        self._masked = masked(text)
        self._tokens = tokens_of(self._masked)
        self._tags: list[Token] = []  # those that may be changed
        self._attributes: dict[Token, dict[str, Passage]] = {}
        self._options: dict[Token, Passage] = {}  # those that have no value
        self._stretches: list[tuple[int, int, Passage]] = []
        self._edits: list[Replacement] = []
        run: list[_Part] = []
        index, before = 0, None
        while index < len(self._tokens):
            token = self._tokens[index]
            is_whole = token.is_left_alone or (token.opens and token.name in READINGS)
            parts = self._whole_element(token) if is_whole else self._parts(token)
            if parts is None:
                self._end_run(run, before)
                run, before = [], token
            else:
                run.append((token, parts))
            index = 1 + (token.last if is_whole else index)
        self._end_run(run, before)
        self.audit(self.regions())

    def _whole_element(self, tag: Token) -> list[Node | Mark] | None:
        """Return an element that is left alone as an item, or None if it ends a passage."""
        tag.end = self._tokens[tag.last].end  # from here on, the token stands for all of it
        stretch = tag.start, tag.end
        self.claim(*stretch, reason=Reason.MARKUP if tag.name in READINGS else Reason.CODE)
        if tag.name in READINGS or tag.name == "img":
            return [Item(stretch, Role.POINT)]
        return [Item(stretch, Role.OBJECT)] if INLINE.fullmatch(tag.name) or tag.name in INLINE_CODE else None

    def _parts(self, token: Token) -> list[Node | Mark] | None:
        """Return what a token is within a passage, or None if it ends one."""
        stretch = token.start, token.end
        if token.kind is TokenType.TEXT:
            return list(self._text_nodes(*stretch, token.keeps_lines))
        if token.opens:
            self._tags.append(token)
            self._add_attributes(token)
        if token.kind is TokenType.COMMENT or token.name in ("wbr", "img"):
            return [Item(stretch, Role.POINT)]
        if not INLINE.fullmatch(token.name) or token.is_hidden:  # no visible word may move into a hidden element
            return None
        return [Item(stretch, Role.OBJECT) if token.is_empty else Mark(stretch, token.name, token.opens, token.set_off)]

    def _text_nodes(self, start: int, end: int, keeps_lines: bool = False) -> Iterator[Node]:
        for part in _TEXT_OR_CODE.finditer(self._masked, start, end):
            if part["code"]:
                yield Item(part.span(), Role.OBJECT if _PRINTS_A_VALUE.match(self.text, part.start()) else Role.BREAK)
            elif keeps_lines:
                yield from with_breaks(html.unescape(part[0]))
            else:
                yield _COLLAPSED.sub(" ", html.unescape(part[0]))

    def _add_attributes(self, tag: Token) -> None:
        names, given = list(_WORDED_ATTRIBUTES), tag.attributes
        if tag.name == "meta" and (given.get("name") or given.get("property", "")).lower() in _WORDED_METADATA:
            names.append("content")
        if tag.name == "input" and given.get("type") in ("button", "submit", "reset") and "name" not in given:
            names.append("value")  # with a name, it is also what the form sends
        names = [name for name in names if given.get(name, "").strip()]
        for name, (start, end) in value_places(self._masked, tag).items() if names else ():
            if name in names:
                quotes = self.text[start] in "\"'"
                content = list(self._text_nodes(start + quotes, end - quotes, keeps_lines=name == "title"))
                self._attributes.setdefault(tag, {})[name] = passage = self.add(self.place(start), content)
                self.claim(start, end, [passage])

    def _end_run(self, run: list[_Part], before: Token | None) -> None:
        """Add the passage of some tokens, which follow the tag `before`. Each link of a menu is a passage."""
        if not run:
            return
        runs = [run]
        if is_menu([part for _, parts in run for part in parts], run[0][0].is_in_menu):
            by_link = itertools.groupby(run, lambda part: part[0].name == "a" and isinstance(part[1][0], Mark))
            runs = [list(own) for is_link_tag, own in by_link if not is_link_tag]
        for own in runs:
            parts = [part for _, its_parts in own for part in its_parts]
            if any(isinstance(part, str) and _WORD.search(part) for part in parts):
                start, end = own[0][0].start, own[-1][0].end
                typed = self.text[start:end]  # the file's indentation stays, though it shows as one space
                first = start + len(typed) - len(typed.lstrip(_SPACES))
                passage = self.add(self.place(first), nested(parts))
                self._stretches.append((first, start + len(typed.rstrip(_SPACES)), passage))
                self.claim(start, end, [passage])
                if before and before.opens and before.name == "option" and "value" not in before.attributes:
                    self._options[before] = passage

    def written(self, target: Target) -> bytes:
        return self.as_text(target).encode()

    def as_text(self, target: Target) -> str:
        """Return the document with its translations."""
        is_changed = any(passage.change for passage in self.passages)
        self._edits = [edit for tag in self._tags for edit in self._edits_of(tag, target, is_changed)]
        self._edits = sorted([*self._edits, *self._page_edits(target)], key=lambda edit: edit[:2])
        parts, position = [], 0
        for start, end, passage in self._stretches:
            if change := passage.change:
                text = as_source(change, _escaped, self._source).strip(_SPACES)
                parts += [self._source((position, start), is_outer=True), text]
                position = end
        text = "".join([*parts, self._source((position, len(self.text)), is_outer=True)])
        if is_changed and not target.is_traditional:
            text = _MONGOLIAN_COLUMNS.sub(" horizontal-tb", text) if "mong" in subtags(target.source) else text
        return text

    def _source(self, payload: _Stretch | str, is_outer: bool = False) -> str:
        """Return a stretch with its edits. An insertion at its very edge belongs to it only if it `is_outer`."""
        if isinstance(payload, str):
            return payload
        start, end = payload
        first = bisect.bisect_left(self._edits, start + (not is_outer), key=lambda edit: edit[0])
        last = bisect.bisect_left(self._edits, end + is_outer, key=lambda edit: edit[0])
        return spliced(self.text[start:end], ((a - start, b - start, new) for a, b, new in self._edits[first:last]))

    def _edits_of(self, tag: Token, target: Target, is_changed: bool) -> Iterator[Replacement]:
        """Yield the changes to a tag: its translated attributes, its language and its encoding."""
        given, values = tag.attributes, {}
        for name, passage in self._attributes.get(tag, {}).items():
            if change := passage.change:
                values[name] = as_source(change, _quoted, self._source)
        if tag in self._options and self._options[tag].change:  # with no value, a form sends the option's text
            values["value"] = as_source(self._options[tag].content, _quoted, self._source).strip(" ")
        for name in ("lang", "xml:lang"):
            is_of_source = subtags(given.get(name, ""))[0] == subtags(target.source)[0]
            if is_changed and given.get(name) and (tag.name in ("html", "body") or is_of_source):
                values[name] = target.tag
        if tag.name == "html" and target.is_vertical:
            style = "; ".join(filter(None, [given.get("style"), _VERTICAL]))
            values |= {"lang": target.tag, "style": _quoted(style)}
        if tag.name == "meta" and given.get("charset", "utf-8").lower() != "utf-8":
            values["charset"] = "utf-8"
        if _declares_content_type(tag) and "utf-8" not in given["content"].lower():
            values["content"] = "text/html; charset=utf-8"
        places = value_places(self._masked, tag) if values else {}
        after_name = tag.start + 1 + len(tag.name)
        for name, value in values.items():
            yield (*places[name], f'"{value}"') if name in places else (after_name, after_name, f' {name}="{value}"')

    def _page_edits(self, target: Target) -> Iterator[Replacement]:
        """Yield the changes to the page as a whole: that it is in UTF-8 now, and the columns of one with no root."""
        ends = {tag.name: tag.end for tag in reversed(self._tags)}  # of the first tag of each name
        prologue = [token for token in self._tokens[:20] if _is_prologue(token, self.text)]
        top = prologue[-1].end if prologue else 0
        if declared := re.match(r"""<\?xml[^>]*encoding=["'](?!(?i:utf-8))([\w-]+)""", self.text):
            yield (*declared.span(1), "UTF-8")
        # A fragment from a pipe or a request goes into some page that has its own declaration.
        is_page = prologue or ends.keys() & {"html", "head", "body"} or self.name.lower().endswith(EXTENSIONS)
        metas = (tag for tag in self._tags if tag.name == "meta")
        if is_page and not any("charset" in tag.attributes or _declares_content_type(tag) for tag in metas):
            yield (position := ends.get("head") or ends.get("html") or top), position, _META
        if target.is_vertical and "html" not in ends:
            yield top, top, f'<div lang="{target.tag}" style="{_VERTICAL}">'
            yield len(self.text), len(self.text), "</div>"


def is_menu(parts: Sequence[Node | Mark], is_in_menu: bool = False) -> bool:
    """Return whether the links among some parts stand side by side, rather than in one sentence."""
    gaps: list[list[str]] = [[]]  # the texts before, between and after the links
    is_inside = False
    for part in parts:
        if isinstance(part, Mark) and part.name == "a":
            is_inside = part.opens
            gaps += [[]] * part.opens
        elif isinstance(part, str) and not is_inside:
            gaps[-1].append(part)
    texts = ["".join(gap) for gap in gaps]
    has_no_words = not any(map(str.isalpha, "".join(texts)))
    return len(texts) > 2 and (is_in_menu or has_no_words or all(map(_MENU_SEPARATOR.fullmatch, texts[1:-1])))


def _is_prologue(token: Token, text: str) -> bool:
    return token.kind is TokenType.DOCTYPE or text.startswith("<?xml", token.start)


def _declares_content_type(tag: Token) -> bool:
    is_content_type = tag.attributes.get("http-equiv", "").lower() == "content-type"
    return tag.name == "meta" and is_content_type and "content" in tag.attributes


def _escaped(text: str) -> str:
    return html.escape(text, quote=False)


def _quoted(text: str) -> str:
    return _escaped(text).replace('"', "&quot;")
