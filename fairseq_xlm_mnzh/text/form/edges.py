"""Takes the closing mark and any enclosing quotes off a sentence, and puts their equivalents around its translation."""

import re
from typing import NamedTuple

from ..languages import is_chinese
from ..scripts import TRADITIONAL, main_script

PAIRS = dict(zip('“‘«„「『《〈（(【["', '”’»“」』》〉）)】]"', strict=True))
_OPENERS_BY_CLOSER = {closer: opener for opener, closer in PAIRS.items() if closer != "“"}
STOP, COMMA = ".", ","
# Each closing mark in its ASCII form, which is the one that `Edges` holds.
_TO_ASCII = str.maketrans("。｡᠃᠉᠅．！？，、᠂᠈；：᠄᠁", "......!?,,,,;::…")
_MARKS = ".。｡᠃᠉᠅．!！?？,，、᠂᠈;；:：᠄…᠁"
_CHINESE = str.maketrans(".!?,;:()«»„", "。！？，；：（）“”“")
_NOT_CHINESE = str.maketrans("（）【】「」『』", "()[]“”“”")
_CYRILLIC = str.maketrans("《》〈〉", "«»«»")
_TRADITIONAL = str.maketrans(".,", "᠃᠂")
_ENDS_SENTENCE = re.compile(f"[.!?。！？᠃][{re.escape(''.join(_OPENERS_BY_CLOSER))}]+$")
_MOST_ENCLOSURES = 4


class Edges(NamedTuple):
    """The punctuation at the two ends of a sentence."""

    opening: str = ""  # quotes and brackets
    mark: str = ""  # such as a stop, a question mark or a comma, in ASCII
    closing: str = ""

    @property
    def ends_sentence(self) -> bool:
        """Whether the mark is one that closes a full sentence."""
        return self.mark == STOP or self.mark.endswith(("!", "?"))


def take_edges(text: str) -> tuple[str, Edges]:
    """Part a normalised sentence from its edges.

    A quote or bracket at either end goes too if it encloses the whole, or if its partner is in another sentence.
    """
    opening = closing = ""
    for _ in range(_MOST_ENCLOSURES):
        first, inner, last = text[:1], text[1:-1], text[-1:]
        if len(text) > 1 and PAIRS.get(first) == last and first not in inner and last not in inner:
            opening, text, closing = opening + first, inner.strip(" "), last + closing
        elif first in PAIRS and PAIRS[first] not in text[1:]:
            opening, text = opening + first, text[1:].lstrip(" ")
        elif last in _OPENERS_BY_CLOSER and _OPENERS_BY_CLOSER[last] not in text[:-1]:
            text, closing = text[:-1].rstrip(" "), last + closing
    words = without_closing_mark(text)
    return words, Edges(opening, text[len(words) :].replace(" ", "").translate(_TO_ASCII), closing)


def without_closing_mark(text: str) -> str:
    """Return a text without the punctuation that closes it."""
    return text.rstrip(_MARKS + " ")


def _ends_in_quoted_stop(text: str) -> bool:
    """Tell whether a text ends with a quotation that has its own stop, after which no other is written."""
    return _ENDS_SENTENCE.search(text[-_MOST_ENCLOSURES - 1 :]) is not None


def closing_mark_for_model(words: str, edges: Edges, language: str) -> str:
    """Return the mark that makes a full sentence of some `words`: their own if that is one, and otherwise a stop."""
    if not words or _ends_in_quoted_stop(words):
        return ""
    return in_punctuation_of(edges.mark[-1] if edges.ends_sentence else STOP, words, language)


def with_edges(text: str, words: str, edges: Edges, language: str) -> str:
    """Put a source's punctuation around `text`, which is the `words` of its translation with any markup among them."""
    mark = "" if edges.ends_sentence and _ends_in_quoted_stop(words) else edges.mark
    opening, closing = (in_punctuation_of(marks, words, language) for marks in (edges.opening, mark + edges.closing))
    return opening + text + closing


def in_punctuation_of(marks: str, text: str, language: str) -> str:
    """Return marks as they are written beside a text in a language."""
    if is_chinese(language):
        return marks if ".." in marks else marks.translate(_CHINESE)
    marks = marks.translate(_NOT_CHINESE).replace("……", "…")
    if main_script(text) == TRADITIONAL:
        return marks if ".." in marks else marks.translate(_TRADITIONAL)
    return marks.translate(_CYRILLIC)
