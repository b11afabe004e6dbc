"""Cutting a line into the sentences that go down the path, and the layout that stays between them."""

import re
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

from ..aligned.words import without_values
from ..text.direction import Direction
from ..text.form.codes import BLOCK_ELEMENTS, closed_elements, take_codes
from ..text.form.edges import take_edges
from ..text.habits import Habits
from ..text.languages import is_chinese
from ..text.normalising.normalize import trim
from ..text.sentences import Clause, split_clauses, split_sentences, split_to_fit
from ..text.tokenising.subwords import FIRST_TEXT_ID, SLOT_COUNT
from .sentence import Segment, Sentence, on_one_line, prepare, remembered_translation

_BLOCK_TAG = (
    rf"</?(?:{BLOCK_ELEMENTS})(?:\s(?:[^<>\"']|\"[^\"]{{0,2000}}\"|'[^']{{0,2000}}'){{0,2000}}?)?/?>"
    r"|<script\b.{0,20000}?</script>|<style\b.{0,20000}?</style>|<[!?][A-Za-z][^<>]{0,500}>"
)
# Indentation, tabs, line ends that are not LF, and the tags of paragraphs, cells and the like.
_LAYOUT = re.compile(
    f"(\\A[ \u3000]+|(?:(?<! ) +)?(?:[\t\r\x0b\x0c\x85\u2028\u2029]|{_BLOCK_TAG})[\t\r ]*)", re.IGNORECASE
)
_MOST_CHARACTERS_A_SUBWORD = 20
_LATER_BYTES = range(FIRST_TEXT_ID + 0x80, FIRST_TEXT_ID + 0xC0)  # the pieces that go on with a character in UTF-8


class _Limits(NamedTuple):
    """The lengths, in subwords, by which a sentence is cut."""

    whole: int  # a longer one is cut at its pauses,
    wanted: int  # into pieces of about this length,
    untorn: int  # and a piece that is longer than this is cut between words.
    most: int  # The network takes no more.

    @classmethod
    def of(cls, habits: Habits, most: int) -> "_Limits":
        """A model that has seen few sentences of several clauses leaves clauses out, so it gets them apart."""
        longest = habits.long_subwords or most
        shares = (1.0, 0.75, 1.25) if habits.clauses else (0.35, 0.17, 1.25)
        whole, wanted, untorn = (min(round(share * longest), most) for share in shares)
        return cls(whole, wanted, untorn, most)


def cut_line(line: Segment, direction: Direction, most_subwords: int) -> list[str | Sentence]:
    """Return a line's sentences, in turn with the layout between them. None has over `most_subwords`."""
    if not line.text.strip():  # the path needs it, since it ends a document
        return [prepare(line, direction)]
    if "</" in line.text:
        line = line._replace(elements=closed_elements(line.text))
    parts: list[str | Sentence] = []
    for index, cell in enumerate(_LAYOUT.split(line.text)):
        if index % 2:
            parts.append(cell)
            continue
        for number, sentence in enumerate(_sentences(line._replace(text=cell), direction, most_subwords)):
            if number and not is_chinese(direction.target):
                parts.append(" ")
            parts.append(sentence)
    return parts


def _sentences(cell: Segment, direction: Direction, most_subwords: int) -> Iterator[Sentence]:
    if direction.translation_memory is not None:  # an entry may hold several sentences
        raw = on_one_line(cell.text)
        if remembered_translation(raw, take_codes(raw, cell.elements), direction) is not None:
            yield prepare(cell, direction)
            return
    limits = _Limits.of(direction.habits, most_subwords)
    for text in filter(trim, split_sentences(cell.text)):
        whole = prepare(cell._replace(text=text), direction)
        if whole.is_kept or (_fits(whole, limits.whole) and len(whole.prepared.ids) <= limits.most):
            yield whole
        else:
            yield from _pieces(whole, limits)


def _fits(sentence: Sentence, most_subwords: int) -> bool:
    return _length(sentence) <= most_subwords and len(sentence.spans) <= SLOT_COUNT


def _length(sentence: Sentence) -> int:
    """Count a sentence's subwords. The bytes of a rare character count as one, as they make it no longer."""
    return sum(token not in _LATER_BYTES for token in without_values(sentence.prepared.ids))


def _pieces(whole: Sentence, limits: _Limits) -> Iterator[Sentence]:
    """Yield the pieces of a sentence that is too long for the model, or that has more terms than there are slots."""

    @cache
    def prepared(text: str) -> Sentence:
        if text == whole.segment.text:
            return whole
        return prepare(whole.segment._replace(text=text), whole.direction)

    def size(text: str) -> int:
        return _length(prepared(text))

    def fits(text: str, most: int) -> bool:
        if len(text) > _MOST_CHARACTERS_A_SUBWORD * most:
            return False
        return len(prepared(text).prepared.ids) <= most and _fits(prepared(text), most)

    clauses: list[Clause] = []
    for clause in split_clauses(whole.segment.text, size, limits.wanted, limits.untorn):
        parts = list(filter(trim, split_to_fit(clause.text, partial(fits, most=limits.most))))
        clauses += [Clause(part, clause.is_torn or len(parts) > 1) for part in parts]
    has_capital = whole.has_capital
    for text, is_torn in clauses:
        yield prepare(whole.segment._replace(text=text, has_capital=has_capital, is_torn=is_torn), whole.direction)
        _, edges = take_edges(trim(text))
        has_capital = edges.ends_sentence  # a long quotation has sentences of its own
