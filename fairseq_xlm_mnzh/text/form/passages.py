"""Cuts text where two things stand side by side that are no one sentence: links of a menu, a label, items of a list."""

import itertools

import regex

from ..protecting.literals import LITERAL
from .marks import LINK, Mark, find_marks
from .numbering import ITEM_NUMBER, MARKER

_WITHIN_SENTENCE = ("del", "ins", "s", "strike", "~~", "sub", "sup", "abbr", "q")
# A bracket before a new sentence names its speaker or its kind. In Chinese, it does unless some words follow.
_LABEL = regex.compile(
    rf"(?:(?:{MARKER.pattern})\s*+){{0,5}}+(?:\[[^\[\]]{{1,60}}+\](?![(\[])|【[^【】]{{1,60}}+】|[(（][^()（）]{{1,30}}+[)）])"
    r"(?:[:：]|(?=\s*+(?:[\p{Lu}\p{Mongolian}\d«“\"\[【]|(?![的是和与或键里中]|按钮|菜单|选项|按键)\p{Han})))(?!\u202f)"
    r"|\[\p{Ll}[^\[\]]{0,60}+\](?= \p{L})"  # as in a transcript that has no capitals
)
_BEFORE_ITEM = regex.compile(
    rf"(?<=[：；])(?={ITEM_NUMBER.pattern}|[一二三四五六七八九十]{{1,3}}、)(?={MARKER.pattern})"
)


def menu_items(text: str) -> list[str]:
    """Return the elements of a text that has no word outside them, in turn with what stands between them.

    These are links, buttons and the like. Any other text comes back whole.
    """
    pairs: list[tuple[Mark, Mark]] = []
    for mark in find_marks(text):
        is_item = not mark.is_style and mark.name not in _WITHIN_SENTENCE
        if is_item and mark.partner and mark.start < mark.partner.start:
            if len(pairs) == 1 and pairs[0][1].start > mark.start and pairs[0][0].name not in ("a", LINK):
                pairs.pop()  # it only holds the items
            if not pairs or pairs[-1][1].start < mark.start:
                pairs.append((mark, mark.partner))
    cuts = [0, *(place for opening, closing in pairs for place in (opening.start, closing.end)), len(text)]
    parts = [text[start:end] for start, end in itertools.pairwise(cuts)]
    if len(pairs) < 2 or any(map(str.isalpha, LITERAL.sub("", "".join(parts[::2])))):
        return [text]
    return ["", *parts, ""]


def labelled_parts(sentence: str) -> list[str]:
    """Return a sentence's label, such as [Багш], and each numbered item within it, in turn with the spaces between."""
    parts = []
    if label := _LABEL.match(sentence):
        rest = sentence[label.end() :].lstrip(" ")
        parts, sentence = [label[0], sentence[label.end() : len(sentence) - len(rest)]], rest
    first, *items = _BEFORE_ITEM.split(sentence)
    return [*parts, first, *(part for item in items for part in ("", item))]
