"""Finds all that must not change in a raw sentence, and shields it while the rest is normalised.

That is numbers and other literals, amounts, file names, and words in a foreign script. slots.py then gives each a slot.
"""

import functools
import itertools
import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex

from ..form.numbering import ITEM_NUMBER, renumbered
from ..languages import is_chinese
from ..normalising import cyrillic
from ..normalising.chinese import TO_NARROW
from ..scripts import CYRILLIC, HAN, LATIN, TRADITIONAL, scripts_of
from ..terms import inflection
from ..terms.glossary import Span
from ..tokenising.segmenters import shared_jieba
from . import magnitudes
from .literals import EXTENSIONS, LITERAL, NATIVE_LETTERS

# The kinds of span. Literals and amounts are never looked into, whereas a glossary's term may lie within a name.
LITERAL_KIND, AMOUNT_KIND, NAME_KIND = "literal", "amount", "name"
PROTECTED_KINDS = (LITERAL_KIND, AMOUNT_KIND, NAME_KIND)
_NUMBER, _SYMBOL, _MARKED = "number", "symbol", "marked"  # literals, as they are told apart while neighbours are joined

_MONGOLIAN_DIGITS = {chr(0x1810 + digit): str(digit) for digit in range(10)}
_TO_ASCII = str.maketrans(TO_NARROW | _MONGOLIAN_DIGITS)
_LATIN_UNITS = str.maketrans("ксдмС", "kcdmC")
_PROPERTIES = {CYRILLIC: r"\p{Cyrillic}", TRADITIONAL: r"\p{Mongolian}", HAN: r"\p{Han}", LATIN: r"\p{Latin}"}
_MAY_HAVE_LITERAL = re.compile(f"[^{NATIVE_LETTERS}\u180b-\u180f\u202f ,.?!，。？！、᠂᠃-]").search  # it is quicker
_WORD_BEFORE = regex.compile(r"(?r)[\p{Cyrillic}\p{Latin}θΘ]{0,40}")
_WORD_AFTER = regex.compile(r"[\p{Cyrillic}\p{Latin}θΘ]{0,40}")
_CHINESE_FILE = regex.compile(rf"(?<![\p{{Han}}A-Za-z0-9_-])(?P<stem>[\p{{Han}}A-Za-z0-9_-]++){EXTENSIONS}")
_LONGEST_CHINESE_STEM = 30
_TAGS_IN_A_NAME = ("n", "vn", "a", "b", "j", "t", "m", "eng", "x", "l", "s")  # jieba's parts of speech, by their start
_CONNECTOR = regex.compile(r"[-–—~～_'’./:]{0,2}")  # what joins two parts with no space, as in Wi-Fi and %d/%d
_MARKED_NUMBER_END = regex.compile(r"[0-9](?:\ufffc++|<x[0-9]{1,9}/>|[⁰¹²³⁴-⁹]++)(?=\s?\p{L})")
_LONGEST_MAGNITUDE = 24  # characters, with any ending
_LETTER_FOLLOWS = regex.compile(r" \p{L}")

# A noncharacter, which is itself a literal wherever a text has one. The rules for suffixes and punctuation look at
# their neighbours, so it stands between digits for a number, and between braces for anything else.
_MARK = "\ufdd0"
_FOR_NUMBER, _FOR_OTHER = f"0{_MARK}0", f"{{{_MARK}}}"
SHIELD = re.compile(f"{_FOR_NUMBER}|{re.escape(_FOR_OTHER)}")


class _Match(NamedTuple):
    start: int
    end: int
    value: str
    kind: str
    ending: str = ""


def find_protected(
    text: str,
    source: str,
    target: str | None = None,
    scripts: Sequence[str] = (),
    copied: Sequence[tuple[int, int]] = (),
) -> list[Span]:
    """Return the parts of a sentence that reach its translation unseen by the model, in order.

    A span takes in any case ending after a hyphen, as in 5-д.

    Args:
        text: The sentence, raw or normalised.
        source: Its language.
        target: The language in which amounts are to be written. Without one, every value is the text's own.
        scripts: Those that the model reads, besides the language's own. Words in any other script are copied.
        copied: Spans that are literals whatever they hold, in order.
    """
    text = text.translate(_TO_ASCII)  # which keeps its length
    parts = [_Match(start, end, text[start:end], _MARKED) for start, end in copied]
    text = _blanked(text, copied)
    if is_chinese(source) and target is not None and not is_chinese(target):
        items = ITEM_NUMBER.finditer(text)
        parts += [_Match(item.start(), item.end(), renumbered(item[0], target).rstrip(), AMOUNT_KIND) for item in items]
    parts += _factors(text, source, target) if target is not None else []
    parts += [*_amounts(text, source, target), *_literals(text), *_foreign_words(text, source, tuple(scripts))]
    if is_chinese(source) and "." in text:
        parts += _chinese_files(text)
    spans = []
    for part in _joined(_without_overlaps(parts), text, source):
        ending, end = (part.ending, part.end) if part.ending else inflection.hyphenated_ending(text, part.end)
        kind = part.kind if part.kind in PROTECTED_KINDS else LITERAL_KIND
        spans.append(Span(part.start, end, part.value, ending, kind))
    return spans


def _blanked(text: str, spans: Sequence[tuple[int, int]]) -> str:
    """Fill the spans with Unicode's stand-in for an object, which no pattern reads as a part of its own match."""
    if not spans:
        return text
    characters = list(text)
    for start, end in spans:
        characters[start:end] = "\ufffc" * (end - start)
    return "".join(characters)


def _amounts(text: str, source: str, target: str | None) -> Iterator[_Match]:
    for amount in magnitudes.amounts(text, source):
        value = text[amount.start : amount.end] if target is None else magnitudes.written(amount, target)
        yield _Match(amount.start, amount.end, value, AMOUNT_KIND, amount.ending)


def _factors(text: str, source: str, target: str) -> Iterator[_Match]:
    """Yield each magnitude that a raised digit or the like parts from its number, as in 500¹ мянга, as a factor."""
    for mark in _MARKED_NUMBER_END.finditer(text):
        found = magnitudes.amounts("1" + text[mark.end() : mark.end() + _LONGEST_MAGNITUDE], source)
        if found and found[0].start == 0 and not text[mark.end()].isdigit():
            value = f"×{magnitudes.written(found[0], target)}"
            yield _Match(mark.end(), mark.end() + found[0].end - 1, value, AMOUNT_KIND, found[0].ending)


def _literals(text: str) -> Iterator[_Match]:
    if not _MAY_HAVE_LITERAL(text):
        return
    for match in LITERAL.finditer(text):
        if match["symbol"]:
            yield _Match(match.start(), match.end(), match[0].translate(_LATIN_UNITS), _SYMBOL)
        else:
            yield _Match(match.start(), match.end(), match[0], _NUMBER if match["number"] else LITERAL_KIND)


@functools.cache
def _foreign_word(language: str, scripts: tuple[str, ...]) -> regex.Pattern | None:
    """Return the pattern of a word in no script of the language, or None if we do not know its scripts."""
    if not scripts_of(language):
        return None
    own = "".join(_PROPERTIES.get(script, "") for script in {*scripts_of(language), *scripts})
    letter = rf"[\p{{L}}--[{own}]]"
    return regex.compile(rf"{letter}(?:[\p{{M}}\u180e\u200c\u200d\u202f]*+{letter})*+\p{{M}}*+", regex.VERSION1)


def _foreign_words(text: str, language: str, scripts: tuple[str, ...]) -> Iterator[_Match]:
    pattern = _foreign_word(language, scripts)
    for match in pattern.finditer(text) if pattern else ():
        start, end = match.span()
        whole_word = _WORD_BEFORE.match(text, 0, start)[0] + match[0] + _WORD_AFTER.match(text, end)[0]
        is_look_alike = not is_chinese(language) and cyrillic.mended(whole_word) != whole_word  # as the v of хvч
        if not is_look_alike:
            yield _Match(start, end, match[0], NAME_KIND)


def _chinese_files(text: str) -> Iterator[_Match]:
    """Chinese has no space before a file's name, so the name is taken to be the nouns before its extension."""
    for match in _CHINESE_FILE.finditer(text):
        stem = match["stem"][-_LONGEST_CHINESE_STEM:]
        if stem.isascii():
            continue
        *earlier, (name, _) = shared_jieba().tagged(stem)
        for word, tag in reversed(earlier):
            if not tag.startswith(_TAGS_IN_A_NAME) and not regex.fullmatch(r"[0-9_-]+|[_-].*", name):
                break
            name = word + name
        start = match.end("stem") - len(name)
        yield _Match(start, match.end(), text[start : match.end()], LITERAL_KIND)


def _without_overlaps(parts: list[_Match]) -> Iterator[_Match]:
    """Of two that overlap, the one that starts first holds, then the longer. The rest of a word stays a word."""
    end = 0
    for part in sorted(parts, key=lambda part: (part.start, -part.end)):
        if part.start < end < part.end and part.kind == NAME_KIND:
            part = _Match(end, part.end, part.value[end - part.start :], NAME_KIND)
        if part.start >= end:
            yield part
            end = part.end


def _joined(parts: Iterator[_Match], text: str, language: str) -> Iterator[_Match]:
    """Join the neighbours that make one expression, since a model may part two slots or swap them."""
    run: list[_Match] = []
    for part in parts:
        if run and not _belong_together(run[-1], part, text, language):
            yield _as_one(run, text)
            run = []
        run.append(part)
    if run:
        yield _as_one(run, text)


def _belong_together(left: _Match, right: _Match, text: str, language: str) -> bool:
    gap, kinds = text[left.end : right.start], {left.kind, right.kind}
    if left.ending:
        return False
    if _CONNECTOR.fullmatch(gap):
        return True
    if gap in (" - ", " – "):
        return kinds <= {_NUMBER, AMOUNT_KIND, _MARKED}
    if gap == ". ":  # as in J. Smith and Dr. Lee
        return kinds == {NAME_KIND} and (len(left.value) == 1 or (len(left.value) == 2 and left.value.istitle()))
    if gap not in (" ", "\u00a0"):
        return False
    if is_chinese(language) or kinds == {NAME_KIND} or kinds & {_SYMBOL, _MARKED}:
        # Chinese has spaces only within a foreign expression. Placeholders may need another order.
        return LITERAL_KIND not in kinds or is_chinese(language)
    # A number after a name is its version, as in Windows 10, unless it counts the Mongolian word after it.
    if (left.kind, right.kind) == (NAME_KIND, _NUMBER):
        following = _LETTER_FOLLOWS.match(text, right.end)
        return following is None or following[0].isascii()
    return (left.kind, right.kind) == (_NUMBER, NAME_KIND)


def _as_one(run: list[_Match], text: str) -> _Match:
    value = run[0].value + "".join(
        text[left.end : right.start] + right.value for left, right in itertools.pairwise(run)
    )
    kinds = {LITERAL_KIND if part.kind == _MARKED else part.kind for part in run}
    kind = next((kind for kind in (AMOUNT_KIND, LITERAL_KIND, NAME_KIND) if kind in kinds), LITERAL_KIND)
    return _Match(run[0].start, run[-1].end, value, kind, run[-1].ending)


class Shielded(NamedTuple):
    """A text with a stand-in for each protected part. It serves while the text is normalised: no model sees it."""

    text: str
    hidden: list[tuple[str, Span]]  # each part as it was typed, and its span in the raw text

    @classmethod
    def of(cls, raw: str, spans: Sequence[Span]) -> "Shielded":
        """Shield the `spans` of a raw text."""
        parts, hidden, start = [], [], 0
        for span in spans:
            typed = raw[span.start : span.end]
            parts += [raw[start : span.start], _FOR_NUMBER if typed[-1].isdigit() else _FOR_OTHER]
            hidden.append((typed, span))
            start = span.end
        return cls("".join([*parts, raw[start:]]), hidden)

    @property
    def prose(self) -> str:
        """The text without its protected parts."""
        return SHIELD.sub(" ", self.text) if self.hidden else self.text

    def unshielded(self) -> tuple[str, list[Span]]:
        """Return the text with its protected parts back in it, and their spans there."""
        if not self.hidden:
            return self.text, []
        text, *stretches = SHIELD.split(self.text)
        spans = []
        for (typed, span), stretch in zip(self.hidden, stretches, strict=True):
            spans.append(span._replace(start=len(text), end=len(text) + len(typed)))
            text += typed + stretch
        return text, spans
