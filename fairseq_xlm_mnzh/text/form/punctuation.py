"""Carries a sentence's outer punctuation over to its translation, and makes the model's brackets and quotes match."""

import re
from collections.abc import Iterable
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

ROUND, SQUARE = "()（）", "[]【】〔〕"
_QUOTES = '“”„«»「」『』《》〈〉"'
_MATCHED_PAIRS = {opener: closer for opener, closer in PAIRS.items() if opener != "‘"} | {
    "〔": "〕"
}  # ’ is an apostrophe too
_KIND = {mark: kind for kind in (ROUND, SQUARE, _QUOTES) for mark in kind}
_BRACKET = f"[{re.escape(''.join(_KIND))}]"
_PAUSE = r"[,;](?=\s)|[，；᠂]"
_TO_CHINESE, _FROM_CHINESE = str.maketrans("()", "（）"), str.maketrans("（）【】〔〕", "()[][]")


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


def bracket_of(mark: str, language: str) -> str:
    """Return a bracket as a language writes it."""
    return mark.translate(_TO_CHINESE if is_chinese(language) else _FROM_CHINESE)


def with_matching_brackets(translation: str, source: str, copied: Iterable[str]) -> list[str]:
    """Return what each character of a translation becomes once its brackets and quotes match, but in `copied` text.

    A closing mark is made to suit its opening one, and goes if it has none. A lone opening mark is closed at the next
    pause if the source has marks of its kind, and otherwise goes. A kind that does not match in the source is left.
    """
    if not re.search(_BRACKET, translation):
        return list(translation)
    opaque = sorted({own for own in copied if re.search(_BRACKET, own)}, key=len, reverse=True)
    pattern = re.compile("|".join([*map(re.escape, opaque), f"(?P<mark>{_BRACKET})|(?P<pause>{_PAUSE})"]))
    source_pairs, source_lone = _paired(source, pattern)
    left, known = (
        {_KIND[source[position]] for position in source_lone},
        {_KIND[source[position]] for position in source_pairs},
    )
    pairs, lone = _paired(translation, pattern)
    written = list(translation)
    for opens, closes in pairs.items():
        written[closes] = _MATCHED_PAIRS[translation[opens]]
        for inner in (opens + 1, closes - 1):
            written[inner] = written[inner].strip(" ")
    stops = {len(translation), *pairs, *pairs.values(), *lone}
    stops |= {match.start() for match in pattern.finditer(translation) if match["pause"]}
    following = dict(zip(sorted(stops), sorted(stops)[1:], strict=False))
    for position in lone:
        mark, stop = translation[position], following[position]
        if _KIND[mark] in left:
            continue
        words = translation[position + 1 : stop].rstrip(" ")
        if mark in _MATCHED_PAIRS and _KIND[mark] in known and any(map(str.isalnum, words)):
            written[position + len(words)] += _MATCHED_PAIRS[mark]
        else:
            written[position] = ""
            if translation[position - 1 : position] in ("", " ") and translation[position + 1 : position + 2] == " ":
                written[position + 1] = ""
            elif position == len(translation) - 1:
                written[position - 1] = written[position - 1].strip(" ")
    return written


def _paired(text: str, pattern: re.Pattern[str]) -> tuple[dict[int, int], list[int]]:
    """Return the position of each pair's closing mark by that of its opening one, and those of the lone marks."""
    waiting: dict[str, list[int]] = {kind: [] for kind in (ROUND, SQUARE, _QUOTES)}
    pairs: dict[int, int] = {}
    lone: list[int] = []
    for match in pattern.finditer(text):
        if not (mark := match["mark"]):
            continue
        own = waiting[_KIND[mark]]
        if own and (mark not in _MATCHED_PAIRS or mark in ('"', _MATCHED_PAIRS[text[own[-1]]])):
            pairs[own.pop()] = match.start()
        else:
            (own if mark in _MATCHED_PAIRS else lone).append(match.start())
    return pairs, lone + [position for own in waiting.values() for position in own]
