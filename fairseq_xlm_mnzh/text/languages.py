"""Tells what a language code, such as mn, mn_Mong or zh-TW, means for the handling of its text."""

import functools
import re

from ..errors import UserError

_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")
_TRADITIONAL_CHINESE_SUBTAGS = frozenset({"hant", "tw", "hk", "mo"})


def is_chinese(code: str) -> bool:
    """Return whether a code names Chinese, in simplified or traditional characters."""
    return subtags(code)[0] == "zh"


def is_mongolian(code: str) -> bool:
    """Return whether a code names Mongolian, in any script."""
    return subtags(code)[0] == "mn"


def is_traditional_chinese(code: str) -> bool:
    """Return whether a code names Chinese in traditional characters, by its script or by its region."""
    return is_chinese(code) and not _TRADITIONAL_CHINESE_SUBTAGS.isdisjoint(subtags(code))


@functools.cache
def subtags(code: str) -> tuple[str, ...]:
    """Return the parts of a code in lower case: mn_Mong gives ("mn", "mong")."""
    return tuple(re.split("[_-]", code.lower()))


def parse_languages(text: str) -> list[str]:
    """Read a list of codes such as "mn,zh", and refuse it if one is malformed or repeated."""
    codes = [code.strip() for code in text.split(",")]
    has_repeats = len({code.lower() for code in codes}) < len(codes)
    if has_repeats or not all(_CODE.fullmatch(code) for code in codes):
        raise UserError(
            f"'{text}' is not a list of languages. Give distinct codes of letters, digits, _ and -, "
            "joined by commas, such as mn,zh."
        )
    return codes
