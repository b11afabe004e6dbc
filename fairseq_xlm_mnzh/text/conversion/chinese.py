"""Converts Chinese between simplified and traditional characters, by OpenCC."""

import functools
from collections.abc import Callable

from ..languages import is_traditional_chinese, subtags
from ..protecting.literals import LITERAL

CHARACTERS_BY_REGION = {"tw": "s2tw", "hk": "s2hk", "mo": "s2hk"}


def in_characters_of(code: str, text: str) -> str:
    """Return a text in the characters that a code such as zh-Hant or zh-CN names. Addresses and code stay."""
    convert, parts, index = _converter(code), [], 0
    for literal in LITERAL.finditer(text):
        parts += [convert(text[index : literal.start()]), literal[0]]
        index = literal.end()
    return "".join(parts) + convert(text[index:])


@functools.cache
def _converter(code: str) -> Callable[[str], str]:
    import opencc

    regional = next((CHARACTERS_BY_REGION[tag] for tag in subtags(code) if tag in CHARACTERS_BY_REGION), "s2t")
    return opencc.OpenCC(regional if is_traditional_chinese(code) else "t2s").convert
