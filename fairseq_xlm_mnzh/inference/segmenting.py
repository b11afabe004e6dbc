"""Splits a line into sentences that suit the model, and the layout that stays between them."""

from collections.abc import Callable, Iterator
from functools import cache
from typing import NamedTuple

import regex

from ..text.corpus_stats import CorpusStats
from ..text.form.marks import BLOCK_ELEMENTS, closed_elements
from ..text.form.punctuation import take_edges
from ..text.icu import icu_parts
from ..text.languages import is_chinese
from ..text.normalising.normalize import trim
from ..text.protecting.literals import ATTRIBUTES
from ..text.sentences import Clause, labelled_parts, menu_items, split_clauses, split_sentences, split_to_fit
from ..text.tokenising.subwords import SLOT_COUNT
from .backend import Backend
from .directions import Direction
from .preprocessing import Segment, Sentence, look_up, preprocess

_BLOCK_TAG = (
    rf"</?(?:{BLOCK_ELEMENTS})(?:{ATTRIBUTES})?/?>|<[!?][A-Za-z][^<>]{{0,500}}+>"
    r"|<script\b(?:(?!<script\b).)*?</script>|<style\b(?:(?!<style\b).)*?</style>"
)
# Indentation, tabs, line ends that are not LF, and the tags of paragraphs, cells and the like.
_LAYOUT = regex.compile(
    f"(\\A[ \u3000]++|(?:(?<! ) ++)?(?:[\t\r\x0b\x0c\x85\u2028\u2029]|{_BLOCK_TAG})[\t\r ]*+)", regex.IGNORECASE
)
_MOST_CHARACTERS_A_SUBWORD = 20


class Line(NamedTuple):
    """A line of the user's text. One with no parts stays as it is."""

    text: str
    parts: list[str | Sentence]  # its sentences, in turn with the layout between them
    is_converted: bool = False  # the model reads it in another script
    is_foreign: bool = False  # its script is that of neither a source language nor the target

    @property
    def sentences(self) -> list[Sentence]:
        """Its parts without the layout."""
        return [part for part in self.parts if isinstance(part, Sentence)]


class _Limits(NamedTuple):
    """The lengths, in subwords, by which a sentence is cut."""

    whole: int  # a longer one is cut at its pauses,
    wanted: int  # into pieces of about this length,
    untorn: int  # and a piece that is longer than this is cut between words.
    most: int  # The network takes no more.

    @classmethod
    def of(cls, stats: CorpusStats, most: int) -> "_Limits":
        """Return a model's limits. One that has seen few commas leaves clauses out, so it gets them apart."""
        longest = stats.long_subwords or most
        shares = (1.0, 0.75, 1.25) if stats.clauses else (0.35, 0.17, 1.25)
        whole, wanted, untorn = (min(round(share * longest), most) for share in shares)
        return cls(whole, wanted, untorn, most)


def split_line(line: Segment, direction: Direction, backend: Backend) -> list[str | Sentence]:
    """Return a line's sentences, in turn with the layout between them."""
    if not line.text.strip():  # It is kept, since it ends a document.
        return [preprocess(line, direction)]
    if "</" in line.text:
        line = line._replace(elements=closed_elements(line.text))
    message = icu_parts(line.text) or [line.text]
    if len(message) > 1:
        line, message = line._replace(has_markers=False), _spaced(message, direction.target)
    parts: list[str | Sentence] = []
    for index, cell in enumerate(_cut_again(_cut_again(message, _LAYOUT.split), menu_items)):
        if index % 2:
            parts.append(cell)
            continue
        for number, sentence in enumerate(_sentences(line._replace(text=cell), direction, backend)):
            is_spaced = isinstance(sentence, str) or (parts and isinstance(parts[-1], str))
            if number and not is_spaced and not is_chinese(direction.target):
                parts.append(" ")
            parts.append(sentence)
    return [part for part in parts if part != ""]


def _cut_again(parts: list[str], cut: Callable[[str], list[str]]) -> list[str]:
    """Cut the text of `parts`, which has text and layout in turn, by a function that returns the same."""
    return [own for index, part in enumerate(parts) for own in ([part] if index % 2 else cut(part))]


def _spaced(message: list[str], target: str) -> list[str]:
    """Put a space between an ICU message's choices and the words outside them, in a language that has spaces."""
    spaced = list(message)
    for index in range(1, len(message), 2) if not is_chinese(target) else ():
        before, syntax, after = message[index - 1 : index + 2]
        opens, closes = syntax.startswith("{") and trim(before), syntax.endswith("}") and trim(after)[:1].isalnum()
        spaced[index] = " " * bool(opens) + syntax + " " * closes
    return [part if index % 2 else trim(part) for index, part in enumerate(spaced)]


def _sentences(cell: Segment, direction: Direction, backend: Backend) -> Iterator[str | Sentence]:
    """Yield the sentences of some text, and any space that was typed after a label."""
    if look_up(cell, direction):  # an entry may hold several sentences
        yield preprocess(cell, direction)
        return
    limits = _Limits.of(direction.source_stats, backend.most_tokens // 2)  # so that the translation fits as well
    for sentence in filter(trim, split_sentences(cell.text)):
        parts = labelled_parts(sentence)
        if len(parts) > 1 and look_up(cell._replace(text=sentence), direction):
            parts = [sentence]
        has_capital = take_edges(trim(sentence))[1].ends_sentence if len(parts) > 1 else False
        for index, text in enumerate(parts):
            if index % 2 == 0 and trim(text):
                whole = preprocess(cell._replace(text=text, has_capital=has_capital or None), direction)
                if not whole.needs_model or _fits(whole, backend, limits.whole, limits.most):
                    yield whole
                else:
                    yield from _clauses(whole, limits, backend)
            elif text:
                yield text


def _fits(sentence: Sentence, backend: Backend, length: int, tokens: int) -> bool:
    size = backend.measure(sentence.source)
    return size.length <= length and size.tokens <= tokens and len(sentence.spans) <= SLOT_COUNT


def _clauses(whole: Sentence, limits: _Limits, backend: Backend) -> Iterator[Sentence]:
    """Yield the pieces of a sentence that is too long for the model, or that has more terms than there are slots."""

    @cache
    def prepared(text: str) -> Sentence:
        if text == whole.segment.text:
            return whole
        return preprocess(whole.segment._replace(text=text), whole.direction)

    def size(text: str) -> int:
        return backend.measure(prepared(text).source).length

    def fits(text: str) -> bool:
        most = limits.most
        return len(text) <= _MOST_CHARACTERS_A_SUBWORD * most and _fits(prepared(text), backend, most, most)

    clauses: list[Clause] = []
    for clause in split_clauses(whole.segment.text, size, limits.wanted, limits.untorn):
        parts = list(filter(trim, split_to_fit(clause.text, fits)))
        clauses += [Clause(part, clause.is_torn or len(parts) > 1) for part in parts]
    has_capital = whole.has_capital
    for text, is_torn in clauses:
        yield preprocess(whole.segment._replace(text=text, has_capital=has_capital, is_torn=is_torn), whole.direction)
        _, edges = take_edges(trim(text))
        has_capital = edges.ends_sentence  # a long quotation has sentences of its own
