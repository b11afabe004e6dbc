"""Cutting a line into sentences, by Mongolian and Chinese punctuation. The pieces join up to the line again."""

import re
from collections.abc import Callable, Iterator

from .protecting.literals import LITERAL
from .scripts import HAN_LETTERS

_CLOSERS = "”’»」』）)】》\"'﹂﹄︶︾"
_SPACE = "[^\\S\u202f]"  # the connector of a suffix is no gap
_END = re.compile(
    rf"(?:[。！？｡᠃᠉᠅︒︕︖]|(?<=[{HAN_LETTERS}])[!?])[。！？!?…᠃]*[{_CLOSERS}]*{_SPACE}*"
    rf"|(?P<plain>[.!?…]{{1,9}})[{_CLOSERS}]*{_SPACE}+"
)
# Before a full stop: an initial, a list's number, an abbreviation with stops inside, or a common Mongolian one.
_NO_END = re.compile(
    r"(?:(?<![^\W\d_])[^\W\d_]|\A\s*\d{1,3}|\.[^\W\d_]{1,2}|\b(?:проф|док|доц|акад|төг|мян|тов|mr|mrs|ms|dr|vs))\Z",
    re.IGNORECASE,
)
_LOOK_BACK = 8
_PAUSES = (re.compile(rf"[，；：、᠂᠄᠈]{_SPACE}*|[,;:]{_SPACE}+"), re.compile(f"{_SPACE}+"))


def split_sentences(line: str) -> list[str]:
    """Each keeps the spaces that follow it."""
    within_literal = {place for found in LITERAL.finditer(line) for place in range(found.start() + 1, found.end())}
    sentences, start = [], 0
    for end in _END.finditer(line):
        before = line[max(start, end.start() - _LOOK_BACK) : end.start()]
        is_abbreviation = end["plain"] == "." and _NO_END.search(before)
        if not is_abbreviation and end.start() not in within_literal and end.end() not in within_literal:
            sentences.append(line[start : end.end()])
            start = end.end()
    return sentences + [line[start:]] * (start < len(line))


def split_to_fit(sentence: str, fits: Callable[[str], bool]) -> Iterator[str]:
    """Halve it, at the pause or else the space nearest to its middle, until each piece fits. Literals stay whole."""
    if len(sentence) < 2 or fits(sentence):
        yield sentence
        return
    middle, quarter = len(sentence) // 2, len(sentence) // 4
    places = (
        [found.end() for found in pause.finditer(sentence, quarter, len(sentence) - quarter - 1)] for pause in _PAUSES
    )
    cut = min(next(filter(None, places), [middle]), key=lambda place: abs(place - middle))
    for found in LITERAL.finditer(sentence):
        if found.start() < cut < found.end() and found.group() != sentence:
            cut = found.start() or found.end()
    yield from split_to_fit(sentence[:cut], fits)
    yield from split_to_fit(sentence[cut:], fits)
