"""Holds the rules that normalise Chinese: its spaces, its punctuation and its traditional characters."""

import functools
import re
import string
from collections.abc import Callable

from ..scripts import HAN_LETTERS
from .rules import Rule, replacing, translating

# Chinese characters and Chinese punctuation, as the inside of a character class.
_WIDE = f"{HAN_LETTERS}\u3001-\u3003\u3008-\u3011\u3014-\u301b！（），：；？"
_QUOTES = "“”‘’…—·"  # Latin text uses these too
_TO_WIDE_MARKS = str.maketrans(",?!;:", "，？！；：", " ")  # this also deletes the spaces among them
_STARTS_CHINESE = re.compile(f"[{_WIDE}]")
_ENDS_CHINESE = re.compile(f"[{_WIDE}][”’]?$")
_NEEDLESS_SPACE = (
    "[ \u202f](?<![ \u202f].)"  # the first space of a run, which is either
    f"(?:(?<=[{_WIDE}].)[ \u202f]*"  # after Chinese,
    f"|[ \u202f]*(?=[{_WIDE}])"  # or before Chinese,
    f"|(?<=[{_QUOTES}].)(?=[{_QUOTES}]))"  # or alone between two quotes or dashes
)
# An entity such as &amp; is matched whole, so that its semicolon is not taken for punctuation.
_ENTITY_OR_MARKS = "&#?[A-Za-z0-9]{1,10};|[,?!;:][,?!;: ]*"
# A full stop after Chinese, unless what follows makes it part of an ellipsis, a file name or a placeholder.
_FULL_STOP = rf"\.(?<=[{HAN_LETTERS}）》”].)(?![.A-Za-z0-9_/%{{$*])"
_BRACKETED_CHINESE = rf"\((?=[^()]*[{HAN_LETTERS}])([^()]*)\)"
_FULLWIDTH_OFFSET = 0xFEE0  # from an ASCII character to its fullwidth form
TO_NARROW = {chr(ord(narrow) + _FULLWIDTH_OFFSET): narrow for narrow in string.digits + string.ascii_letters}

# OpenCC would change these, but simplified text has them too, in names and in words of their own: 乾安, 昇腾, 哪吒.
_ALSO_SIMPLIFIED = frozenset("乾昇陞袷氾釐脩扞祕勣蒐谿劄吒徵夥剋麽摺薹拚捱菸醣榘暐訢坏")


@functools.cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


def _simplified(text: str) -> str:
    """Simplify a text only if it has a character that simplified text never has."""
    converted = _simplifier()(text)
    if converted == text or len(converted) != len(text):
        return converted
    changed = {given for given, simple in zip(text, converted, strict=True) if given != simple}
    return text if changed <= _ALSO_SIMPLIFIED else converted


def _wide_marks(match: re.Match[str]) -> str:
    """Widen a run of ASCII marks that touches Chinese, unless it belongs to an entity or a URL."""
    text = match.string
    start, end = match.span()
    is_beside_chinese = _ENDS_CHINESE.search(text[max(0, start - 2) : start]) or _STARTS_CHINESE.match(text, end)
    is_markup = match[0].startswith("&") or text.startswith("//", end)
    if is_beside_chinese and not is_markup:
        return match[0].translate(_TO_WIDE_MARKS)
    return match[0]


SPACES_AND_MARKS = (
    translating("wide digits or Latin letters", TO_NARROW),
    replacing("spaces beside Chinese", _NEEDLESS_SPACE, ""),
    replacing("ASCII punctuation beside Chinese", _ENTITY_OR_MARKS, _wide_marks),
    replacing("ASCII punctuation beside Chinese", _FULL_STOP, "。"),
    replacing("ASCII brackets around Chinese", _BRACKETED_CHINESE, r"（\1）"),
)
SIMPLIFYING = Rule("traditional characters", _simplified)
SIMPLIFYING_EVERYTHING = Rule(SIMPLIFYING.name, lambda text: _simplifier()(text))  # as version 1 of the rules does
