"""A repair to text, with the name under which it is counted."""

import re
from collections.abc import Callable
from typing import NamedTuple


class Rule(NamedTuple):
    name: str
    apply: Callable[[str], str]


def replacing(name: str, pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Rule:
    substitute = re.compile(pattern).sub
    return Rule(name, lambda text: substitute(replacement, text))


def translating(name: str, table: dict[str, str]) -> Rule:
    return replacing(name, f"[{re.escape(''.join(table))}]", lambda match: table[match[0]])
