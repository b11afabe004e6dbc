"""What a language code means for the handling of its text."""

import re

from ..errors import UserError

_CODE = re.compile(r"[A-Za-z][A-Za-z0-9_-]*")


def is_chinese(code: str) -> bool:
    return _primary(code) == "zh"


def is_mongolian(code: str) -> bool:
    return _primary(code) == "mn"


def _primary(code: str) -> str:
    return re.split("[_-]", code)[0].lower()


def parse_languages(text: str) -> list[str]:
    """Read a list such as "mn,zh"."""
    codes = [code.strip() for code in text.split(",")]
    if not all(_CODE.fullmatch(code) for code in codes) or len(set(map(str.lower, codes))) < len(codes):
        raise UserError(
            f"'{text}' is not a list of languages. Give distinct codes of letters, digits, _ and -, "
            "joined by commas, such as mn,zh."
        )
    return codes
