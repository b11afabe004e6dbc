"""Makes the brackets and quotes that a model writes match, and writes a source's as the target language does."""

import re
from collections.abc import Iterable

from ..languages import is_chinese
from .edges import PAIRS

ROUND, SQUARE = "()（）", "[]【】〔〕"
_QUOTES = '“”„«»「」『』《》〈〉"'
_PAIRS = {opener: closer for opener, closer in PAIRS.items() if opener != "‘"} | {"〔": "〕"}  # ’ is an apostrophe too
_KIND = {mark: kind for kind in (ROUND, SQUARE, _QUOTES) for mark in kind}
_MARK = f"[{re.escape(''.join(_KIND))}]"
_PAUSE = r"[,;](?=\s)|[，；᠂]"
_TO_CHINESE, _FROM_CHINESE = str.maketrans("()", "（）"), str.maketrans("（）【】〔〕", "()[][]")


def bracket_of(mark: str, language: str) -> str:
    """Return a bracket as a language writes it."""
    return mark.translate(_TO_CHINESE if is_chinese(language) else _FROM_CHINESE)


def with_matching_brackets(translation: str, source: str, copied: Iterable[str]) -> list[str]:
    """Return what each character of a translation becomes once its brackets and quotes match, but in `copied` text.

    A closing mark is made to suit its opening one, and goes if it has none. A lone opening mark is closed at the next
    pause if the source has marks of its kind, and otherwise goes. A kind that does not match in the source is left.
    """
    if not re.search(_MARK, translation):
        return list(translation)
    opaque = sorted({own for own in copied if re.search(_MARK, own)}, key=len, reverse=True)
    pattern = re.compile("|".join([*map(re.escape, opaque), f"(?P<mark>{_MARK})|(?P<pause>{_PAUSE})"]))
    source_pairs, source_lone = _paired(source, pattern)
    left, known = {_KIND[source[place]] for place in source_lone}, {_KIND[source[place]] for place in source_pairs}
    pairs, lone = _paired(translation, pattern)
    written = list(translation)
    for opens, closes in pairs.items():
        written[closes] = _PAIRS[translation[opens]]
        for inner in (opens + 1, closes - 1):
            written[inner] = written[inner].strip(" ")
    stops = {len(translation), *pairs, *pairs.values(), *lone}
    stops |= {match.start() for match in pattern.finditer(translation) if match["pause"]}
    following = dict(zip(sorted(stops), sorted(stops)[1:], strict=False))
    for place in lone:
        mark, stop = translation[place], following[place]
        if _KIND[mark] in left:
            continue
        words = translation[place + 1 : stop].rstrip(" ")
        if mark in _PAIRS and _KIND[mark] in known and any(map(str.isalnum, words)):
            written[place + len(words)] += _PAIRS[mark]
        else:
            written[place] = ""
            if translation[place - 1 : place] in ("", " ") and translation[place + 1 : place + 2] == " ":
                written[place + 1] = ""
            elif place == len(translation) - 1:
                written[place - 1] = written[place - 1].strip(" ")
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
        if own and (mark not in _PAIRS or mark in ('"', _PAIRS[text[own[-1]]])):
            pairs[own.pop()] = match.start()
        else:
            (own if mark in _PAIRS else lone).append(match.start())
    return pairs, lone + [place for own in waiting.values() for place in own]
