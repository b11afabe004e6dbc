"""Groups a sentence's subword ids into whole words, which are what an aligned encoder gives a state to.

For such an encoder a slot shows what it stands for, as `<ph0> value <mask>`, so that its neighbours are read in their
true context. The three make one word.
"""

import codecs
import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from ..text.languages import is_chinese
from ..text.protecting.finding import find_protected
from ..text.tokenising.segmenters import shared_jieba
from ..text.tokenising.subwords import BYTE_PIECES, FIRST_SLOT, FIRST_TEXT_ID, MASK, UNK, join_pieces

PLAIN = UNK  # the symbol of a word that is only text. No text encodes to it.
LITERAL_TAG, MARK_TAG = "literal", "mark"

_STAND_IN = "X"  # for a slot that does not show its value
_UNIT = regex.compile(r"(?P<han>\p{Han}+)|-?[[\w\u202f\u180e]--\p{Han}]+|(?P<mark>\S)", regex.VERSION1)
_AMOUNTS_AS_IN = "zh"  # amounts are written one way in every language, so that those of a pair can be compared


class WordSpan(NamedTuple):
    """A word, a mark or a symbol of a sentence. It has the sentence's ids from `start` up to `end`."""

    start: int
    end: int
    text: str  # with any space before it
    symbol: int = PLAIN
    tag: str = ""  # LITERAL_TAG, MARK_TAG, or the part of speech that jieba gives a Chinese word
    value: str = ""  # of a literal


def is_slot(symbol: int) -> bool:
    """Tell whether an id is that of a slot."""
    return FIRST_SLOT <= symbol < FIRST_TEXT_ID


class WordSegmenter:
    """Cuts sentences into words, given the vocabulary's `pieces`. A word never ends inside a subword."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self._texts = [join_pieces([piece]) for piece in pieces]

    def __call__(self, ids: Sequence[int], language: str) -> list[WordSpan]:
        """Return the words of a sentence. Every id belongs to exactly one, and their texts join up to the sentence."""
        words: list[WordSpan] = []
        symbols = [index for index, token in enumerate(ids) if token < FIRST_TEXT_ID]
        start = 0
        for index, following in itertools.pairwise([*symbols, None]):
            if index is None or index < start:  # it has closed a slot's value
                continue
            before = self._token_texts(ids[start:index])
            spaces = len(list(itertools.takewhile(str.isspace, reversed(before))))
            words += _words_of_text(before[: len(before) - spaces], start, language)
            text, start = "".join(before[len(before) - spaces :]), index + 1
            if is_slot(ids[index]) and following is not None and ids[following] == MASK:
                text += "".join(self._token_texts(ids[start:following]))
                start = following + 1
            elif is_slot(ids[index]):
                text += _STAND_IN
            words.append(WordSpan(index - spaces, start, text, ids[index]))
        return words + _words_of_text(self._token_texts(ids[start:]), start, language)

    def _token_texts(self, ids: Sequence[int]) -> list[str]:
        """Return the text of each id. A character that is spelled in bytes belongs to the last of them."""
        texts = [self._texts[token] for token in ids]
        if ids and min(ids) < FIRST_TEXT_ID + len(BYTE_PIECES):
            decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
            for index, token in enumerate(ids):
                if token < FIRST_TEXT_ID + len(BYTE_PIECES):
                    texts[index] = decoder.decode(bytes([token - FIRST_TEXT_ID]))
        return texts


def _words_of_text(texts: list[str], first: int, language: str) -> list[WordSpan]:
    """Group the `texts` of consecutive ids, which begin at the index `first` of their sentence."""
    if not texts:
        return []
    units = {end: (tag, value) for end, tag, value in _units("".join(texts), language)}
    words = []
    start = 0
    for end, offset in enumerate(itertools.accumulate(map(len, texts)), 1):
        if offset in units or end == len(texts):
            tag, value = units.pop(offset, ("", ""))
            text = "".join(texts[start:end])
            if value and not text.lstrip()[:1].isalnum() and text.strip() != value:
                tag, value = "", ""  # it shares a subword with a bracket or the like, which a slot would swallow
            words.append(WordSpan(first + start, first + end, text, PLAIN, tag, value))
            start = end
    return words


def _units(text: str, language: str) -> Iterator[tuple[int, str, str]]:
    """Yield where each word of a text ends, with its tag and, if it is a literal, its value."""
    position = 0
    for span in find_protected(text, language, _AMOUNTS_AS_IN):
        yield from _plain_units(text, position, span.start, language)
        has_ending = text.endswith(span.ending, span.start, span.end)
        position = span.end - len(span.ending) if has_ending else span.end
        yield position, LITERAL_TAG, span.value
    yield from _plain_units(text, position, len(text), language)


def _plain_units(text: str, start: int, end: int, language: str) -> Iterator[tuple[int, str, str]]:
    for match in _UNIT.finditer(text, start, end):
        if match["han"] and is_chinese(language):
            position = match.start()
            for word, tag in shared_jieba().tagged(match[0]):
                position += len(word)
                yield position, tag, ""
        else:
            yield match.end(), MARK_TAG if match["mark"] else "", ""


def without_values(ids: Sequence[int]) -> list[int]:
    """Return a source whose slots no longer show their values."""
    kept: list[int] = []
    after_slot = None
    for token in ids:
        if token == MASK and after_slot is not None:
            del kept[after_slot:]
            after_slot = None
        else:
            kept.append(token)
            after_slot = len(kept) if is_slot(token) else after_slot
    return kept
