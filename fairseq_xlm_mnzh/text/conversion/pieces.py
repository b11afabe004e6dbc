"""What both directions of conversion cut a text into: words to respell, and text that is finished already."""

from collections.abc import Iterator
from typing import NamedTuple

import regex

from ..protecting.literals import LITERAL
from ..scripts import HAN_LETTERS, LATIN_LETTERS

# Names for the counts of what a conversion met.
CONVERTED, LISTED = "words spelled by the model", "words spelled by your list"
COMMON = "words spelled by the list of common words and names"
HYPHENATED = "lines with soft hyphens or other invisible marks in their words, which were removed"
UNSPELLED = "abbreviations, initials and words in foreign letters, left as they are"

_LATIN_WORD = f"[{LATIN_LETTERS}]++(?!\\p{{Cyrillic}})"
# Chinese and Latin text keep the punctuation that lies within them.
_FOREIGN = (
    f"[{HAN_LETTERS}][{HAN_LETTERS}\u3001\u3002！（），：；？]*+"
    f"|(?<![\\p{{Cyrillic}}{LATIN_LETTERS}]){_LATIN_WORD}(?:[.,:]? ?{_LATIN_WORD})*+"
)
_KEPT = regex.compile(f"{LITERAL.pattern}|{_FOREIGN}")


class WordToSpell(NamedTuple):
    """A word for a model to respell.

    Attributes:
        spelling: As the model reads it, with any suffixes.
        stem: For traditional script, that spelling without its suffixes.
        suffixes: For traditional script, each in the form that `letters.with_suffix` takes.
        has_capital: Whether it has one in Cyrillic.
    """

    spelling: str
    stem: str = ""
    suffixes: tuple[str, ...] = ()
    has_capital: bool = False


Piece = str | WordToSpell


def stretches(text: str) -> Iterator[tuple[str, str]]:
    """Yield each stretch of prose after what must stay before it: a number, an address, a tag or foreign text."""
    kept, index = "", 0
    for match in _KEPT.finditer(text):
        yield kept, text[index : match.start()]
        kept, index = match[0], match.end()
    yield kept, text[index:]


def prose_of(text: str) -> str:
    """Return a text without its numbers, addresses and tags, which say nothing of its script."""
    return LITERAL.sub(" ", text)
