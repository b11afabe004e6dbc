"""Repairs to Chinese."""

import functools
import re
from collections.abc import Callable

from ..scripts import HAN_LETTERS
from .rules import Rule, replacing, translating

_WIDE = f"{HAN_LETTERS}\u3001-\u3003\u3008-\u3011\u3014-\u301b！（），：；？"
_QUOTES = "“”‘’…—·"  # Latin text uses these too
_MARKS = str.maketrans(",?!;:", "，？！；：", " ")
_STARTS_CHINESE = re.compile(f"[{_WIDE}]")
_ENDS_CHINESE = re.compile(f"[{_WIDE}][”’]?$")
_NEEDLESS_SPACE = (
    f"[ \u202f](?<![ \u202f].)(?:(?<=[{_WIDE}].)[ \u202f]*|[ \u202f]*(?=[{_WIDE}])|(?<=[{_QUOTES}].)(?=[{_QUOTES}]))"
)
_NARROW = {chr(code): chr(code - 0xFEE0) for code in range(0xFF10, 0xFF5B) if chr(code - 0xFEE0).isalnum()}


@functools.cache
def _simplifier() -> Callable[[str], str]:
    import opencc

    return opencc.OpenCC("t2s").convert


def _wide_marks(match: re.Match[str]) -> str:
    text, (start, end) = match.string, match.span()
    beside_chinese = _ENDS_CHINESE.search(text[max(0, start - 2) : start]) or _STARTS_CHINESE.match(text, end)
    is_markup = match[0].startswith("&") or text.startswith("//", end)
    return match[0].translate(_MARKS) if beside_chinese and not is_markup else match[0]


SPACES_AND_MARKS = (
    translating("wide digits or Latin letters", _NARROW),
    replacing("spaces beside Chinese", _NEEDLESS_SPACE, ""),
    replacing("ASCII punctuation beside Chinese", "&#?[A-Za-z0-9]{1,10};|[,?!;:][,?!;: ]*", _wide_marks),
    # A full stop may also be part of an ellipsis or a file name.
    replacing("ASCII punctuation beside Chinese", rf"\.(?<=[{HAN_LETTERS}）》”].)(?![.A-Za-z0-9_/%{{$*])", "。"),
    replacing("ASCII brackets around Chinese", rf"\((?=[^()]*[{HAN_LETTERS}])([^()]*)\)", r"（\1）"),
)
SIMPLIFYING = Rule("traditional characters", lambda text: _simplifier()(text))
