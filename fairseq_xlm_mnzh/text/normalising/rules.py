"""Defines a normalising rule, and the two usual ways to make one.

A pattern here often matches a character and only then looks behind it: `x(?<=a.)` means `(?<=a)x`. The meaning is the
same, but the search is much faster, since it can skip straight to the next x.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

# The version of the rules for normalising and for keys. A model keeps the version that it was trained with.
# Version 2 leaves simplified Chinese alone, and knows every particle of Unicode Technical Note 57.
LATEST_RULES = 2


class Rule(NamedTuple):
    """One repair to text, with the name under which reports count it."""

    name: str
    apply: Callable[[str], str]


def replacing(name: str, pattern: str, replacement: str | Callable[[re.Match[str]], str]) -> Rule:
    """Make a rule that replaces each match of a pattern, as `re.sub` does."""
    substitute = re.compile(pattern).sub
    return Rule(name, lambda text: substitute(replacement, text))


def translating(name: str, table: dict[str, str]) -> Rule:
    """Make a rule that replaces single characters by a table."""
    return replacing(name, f"[{re.escape(''.join(table))}]", lambda match: table[match[0]])
