"""Cuts a line into sentences, by Mongolian and Chinese punctuation. The pieces always join up to the line again."""

import re
from collections.abc import Callable, Iterator

from .protecting.literals import LITERAL
from .scripts import HAN_LETTERS

_CLOSERS = "”’»」』）)】》\"'﹂﹄︶︾"
_SPACE = "[^\\S\u202f]"  # any whitespace but the connector of a suffix
# The end of a sentence takes in the closing quotes, brackets and spaces after it.
_END = re.compile(
    # A Chinese or traditional Mongolian stop needs no space after it, nor does ! or ? after a Chinese character.
    rf"(?:[。！？｡᠃᠉᠅︒︕︖]|(?<=[{HAN_LETTERS}])[!?])[。！？!?…᠃]*[{_CLOSERS}]*{_SPACE}*"
    # Any other stop needs one.
    rf"|(?P<plain>[.!?…]{{1,9}})[{_CLOSERS}]*{_SPACE}+"
)

_LETTER = r"[^\W\d_]"
# A full stop after one of these does not end a sentence.
_ABBREVIATIONS = (
    rf"(?<!{_LETTER}){_LETTER}",  # an initial
    r"\A\s*\d{1,3}",  # the number of an item in a list
    rf"\.{_LETTER}{{1,2}}",  # an abbreviation with stops inside it
    r"\b(?:проф|док|доц|акад|төг|мян|тов|mr|mrs|ms|dr|vs)",
)
_ENDS_IN_ABBREVIATION = re.compile(rf"(?:{'|'.join(_ABBREVIATIONS)})\Z", re.IGNORECASE)
_LOOK_BACK = 8  # so many characters before a stop are searched for an abbreviation

_PAUSE = re.compile(rf"[，；：、᠂᠄᠈]{_SPACE}*|[,;:]{_SPACE}+")
_SPACES = re.compile(f"{_SPACE}+")


def split_sentences(line: str) -> list[str]:
    """Return the sentences of a line, each with the spaces that follow it. No literal, such as a URL, is cut."""
    within_literal: set[int] = set()
    for literal in LITERAL.finditer(line):
        within_literal.update(range(literal.start() + 1, literal.end()))

    sentences = []
    start = 0
    for end in _END.finditer(line):
        if end.start() in within_literal or end.end() in within_literal:
            continue
        before = line[max(start, end.start() - _LOOK_BACK) : end.start()]
        if end["plain"] == "." and _ENDS_IN_ABBREVIATION.search(before):
            continue
        sentences.append(line[start : end.end()])
        start = end.end()
    if start < len(line):
        sentences.append(line[start:])
    return sentences


def split_to_fit(sentence: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Halve a sentence until `fits` accepts each piece, and yield them. A literal is cut only if it cannot fit."""
    if len(sentence) < 2 or fits(sentence):
        yield sentence
        return
    cut = _place_to_halve(sentence)
    for literal in LITERAL.finditer(sentence):
        if literal.start() < cut < literal.end() and literal[0] != sentence:
            cut = literal.start() if literal.start() > 0 else literal.end()
    yield from split_to_fit(sentence[:cut], fits)
    yield from split_to_fit(sentence[cut:], fits)


def _place_to_halve(sentence: str) -> int:
    """Return the pause, or else the space, that is nearest to the middle and not in the first or last quarter."""
    middle = len(sentence) // 2
    quarter = len(sentence) // 4
    for pattern in (_PAUSE, _SPACES):
        places = [match.end() for match in pattern.finditer(sentence, quarter, len(sentence) - quarter - 1)]
        if places:
            return min(places, key=lambda place: abs(place - middle))
    return middle
