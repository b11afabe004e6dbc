"""What a language code means for the handling of its text."""

import functools
import re

from ..errors import UserError

_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def is_chinese(code: str) -> bool:
    return subtags(code)[0] == "zh"


def is_mongolian(code: str) -> bool:
    return subtags(code)[0] == "mn"


def is_traditional_chinese(code: str) -> bool:
    return is_chinese(code) and not {"hant", "tw", "hk", "mo"}.isdisjoint(subtags(code))


@functools.cache
def subtags(code: str) -> tuple[str, ...]:
    return tuple(re.split("[_-]", code.lower()))


def parse_languages(text: str) -> list[str]:
    """Read a list such as "mn,zh"."""
    codes = [code.strip() for code in text.split(",")]
    if not all(_CODE.fullmatch(code) for code in codes) or len(set(map(str.lower, codes))) < len(codes):
        raise UserError(
            f"'{text}' is not a list of languages. Give distinct codes of letters, digits, _ and -, "
            "joined by commas, such as mn,zh."
        )
    return codes
