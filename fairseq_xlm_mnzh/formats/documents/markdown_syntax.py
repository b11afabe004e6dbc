"""The Markdown parser, with the common extensions, whose inline tokens each carry the source that they came from."""

import functools
import re
from collections.abc import Callable
from typing import Any

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from mdit_py_plugins.admon import admon_plugin
from mdit_py_plugins.amsmath import amsmath_plugin
from mdit_py_plugins.anchors import anchors_plugin
from mdit_py_plugins.container import container_plugin
from mdit_py_plugins.deflist import deflist_plugin
from mdit_py_plugins.dollarmath import dollarmath_plugin
from mdit_py_plugins.footnote import footnote_plugin

from .nodes import MOST_NESTING

_FOOTNOTE_MARK = re.compile(r"\[\^[^\s\[\]]+\]")
_Rule = Callable[[StateInline, bool], bool]


@functools.cache
def parser() -> MarkdownIt:
    """Return the parser. An inline token that is no text or emphasis has its source in meta["typed"]."""
    made = MarkdownIt("commonmark", {"inline_definitions": True, "maxNesting": MOST_NESTING})
    made.enable(["table", "strikethrough"]).disable("text_join")
    made.use(footnote_plugin, inline=False, move_to_end=False)
    made.use(dollarmath_plugin, allow_space=False, allow_digits=False, allow_blank_lines=False, double_inline=True)
    made.use(container_plugin, "any", validate=lambda *_: True)
    made.use(admon_plugin).use(amsmath_plugin).use(deflist_plugin).use(anchors_plugin, max_level=6)
    ruler = made.inline.ruler
    ruler.at("footnote_ref", _footnote_mark)
    for name, rule in zip(ruler.get_active_rules(), ruler.getRules(""), strict=True):
        if name not in ("text", "emphasis", "strikethrough"):
            ruler.at(name, functools.partial(_recording, rule))
    return made


def _footnote_mark(state: StateInline, silent: bool) -> bool:
    """Read a mark such as [^1]. The plugin's own rule takes quadratic time where no bracket closes."""
    if mark := _FOOTNOTE_MARK.match(state.src, state.pos, state.posMax):
        if not silent:
            state.push("footnote_ref", "", 0)
        state.pos = mark.end()
    return mark is not None


def _recording(rule: _Rule, state: StateInline, silent: bool) -> bool:
    """Run an inline rule, and give its tokens their source."""
    start, count = state.pos, len(state.tokens)
    has_matched = rule(state, silent)
    if has_matched and not silent and len(state.tokens) > count:
        last: Any = state.tokens[-1]
        if last.type == "link_close" and last.markup != "autolink":
            end_of_words = state.md.helpers.parseLinkLabel(state, start, False)
            last.meta["words"], start = state.src[start + 1 : end_of_words], end_of_words
        last.meta["typed"] = state.src[start : state.pos]
    return has_matched
