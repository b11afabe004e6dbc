"""Puts a sentence's codes among the words of its translation, by how much each word owes to each part of the source.

Codes are placed from the outside in, each pair within the words of the one around it, so they always nest.
"""

import re
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from .codes import Code

_LEAST_SHARE = 0.5  # a word that owes this much to the words of a pair belongs within it
_SPACE_AFTER_OPENING = re.compile(r"((?:<[^/<>!][^<>]*(?<!/)>){1,50}) ")


class TargetWord(NamedTuple):
    """A word of the translation. No code goes inside one."""

    gap: str  # the space before it
    text: str


def are_placed_without_alignment(codes: Sequence[Code], token_at: Callable[[int], int], tokens: int) -> bool:
    """Tell whether every code lies at an end of a sentence of so many `tokens`, or around the whole of it."""
    return all(
        {token_at(code.start), token_at(code.end)} <= {0, tokens}
        and are_placed_without_alignment(code.children, token_at, tokens)
        for code in codes
    )


def with_codes(
    words: Sequence[TargetWord], shares: np.ndarray, codes: Sequence[Code], token_at: Callable[[int], int]
) -> str:
    """Return the translation with every code in it, once.

    Args:
        words: Its words.
        shares: How much of each word comes from each of the source's tokens, [words, tokens]. A row sums to at most 1.
        codes: The source's outermost codes.
        token_at: Gives the number of the source's tokens before a position in its text.
    """
    if not words:
        words, shares = [TargetWord("", "")], np.zeros((1, shares.shape[1]))
    placing = _Placing(words, shares, token_at)
    return placing.written(codes, range(len(words)), range(shares.shape[1]))


class _Placing:
    def __init__(self, words: Sequence[TargetWord], shares: np.ndarray, token_at: Callable[[int], int]) -> None:
        self._words, self._shares, self._token_at = words, shares, token_at

    def written(self, codes: Sequence[Code], words: range, tokens: range) -> str:
        """Return some words with the codes among them, without the gap before the first.

        Halves of pairs cut the words into sections first, so that every other code stays on its own side of them.
        """
        section: list[Code] = []
        text, start = "", words.start
        for code in codes:
            if not code.is_half:
                section.append(code)
                continue
            end = max(start, self._best_gap(code, range(words.start, words.stop + 1), words, tokens))
            text += self._section(section, range(start, end), tokens, opens=start == words.start)
            text += code.opening
            start, section = end, []
        text += self._section(section, range(start, words.stop), tokens, opens=start == words.start)
        return _SPACE_AFTER_OPENING.sub(r" \1", text) if any(code.is_half for code in codes) else text

    def _section(self, codes: Sequence[Code], words: range, tokens: range, opens: bool) -> str:
        """Return words with whole pairs and single marks among them. Unless it `opens`, the first has its gap."""
        spans = self._spans(codes, words, tokens) if words else {}
        pair_at = {span.start: number for number, span in spans.items()}
        inside = {index for span in spans.values() for index in span[1:]}
        gaps = [index for index in range(words.start, words.stop + 1) if index not in inside]
        others = [code for number, code in enumerate(codes) if number not in spans]
        indices = sorted(self._best_gap(code, gaps, words, tokens) for code in others)

        parts: list[str] = []
        for index in gaps:
            parts += [_emptied(code) for code, own in zip(others, indices, strict=True) if own == index]
            if index == words.stop:
                break
            if index > words.start or not opens:
                parts.append(self._words[index].gap)
            if index in pair_at:
                code = codes[pair_at[index]]
                within = self.written(code.children, spans[pair_at[index]], self._tokens(code))
                parts += [code.opening, within, code.closing]
            else:
                parts.append(self._words[index].text)
        return "".join(parts)

    def _tokens(self, code: Code) -> range:
        """Return the source's tokens within a pair. One around a part of a token gets that token."""
        start, stop = self._token_at(code.start), self._token_at(code.end)
        if start >= stop and code.start < code.end:
            return range(max(0, stop - 1), max(1, stop))
        return range(start, stop)

    def _spans(self, codes: Sequence[Code], words: range, tokens: range) -> dict[int, range]:
        """Give each pair a run of words, by the pair's number. One is left out only if the words run out."""
        pairs = {number: self._tokens(code) for number, code in enumerate(codes) if code.closing}
        # Of several pairs within one word or number, the first gets it, and the others stay empty.
        pairs = {number: own for own, number in {own: number for number, own in reversed(pairs.items()) if own}.items()}
        if len(pairs) == 1 and next(iter(pairs.values())) == tokens:
            return dict.fromkeys(pairs, words)
        owed = {number: self._shares[:, own.start : own.stop].sum(axis=1) for number, own in pairs.items()}
        is_free = np.zeros(len(self._words), dtype=bool)
        is_free[words.start : words.stop] = True
        # Each pair first gets its best word, so that no pair is left empty by another's growth.
        spans: dict[int, range] = {}
        for number in sorted(owed, key=lambda number: -owed[number][words.start : words.stop].max()):
            if is_free.any():
                best = int(np.where(is_free, owed[number], -1).argmax())
                spans[number], is_free[best] = range(best, best + 1), False
        for number, seed in spans.items():
            gains = np.where(is_free, owed[number] - _LEAST_SHARE, -np.inf)
            start, stop = (
                seed.start - _best_growth(gains[: seed.start][::-1]),
                seed.stop + _best_growth(gains[seed.stop :]),
            )
            spans[number], is_free[start:stop] = range(start, stop), False
        return spans

    def _best_gap(self, code: Code, gaps: Sequence[int], words: range, tokens: range) -> int:
        """Return the gap that best parts the words from before a code in the source from those after it."""
        cut = self._token_at(code.start)
        if cut <= tokens.start:
            return words.start
        if cut >= tokens.stop:
            return words.stop
        leaning = self._shares[:, :cut].sum(axis=1) - self._shares[:, cut:].sum(axis=1)
        totals = np.concatenate([[0], leaning[words.start :].cumsum()])
        # A footnote or an emoji that follows a word does not open the translation.
        return max(gaps[not code.is_half :] or gaps, key=lambda gap: totals[gap - words.start])


def _best_growth(gains: np.ndarray) -> int:
    """Return how many of the words with these gains, from the first on, gain most together."""
    return int(np.concatenate([[0], gains.cumsum()]).argmax())


def _emptied(code: Code) -> str:
    return code.opening + "".join(map(_emptied, code.children)) + code.closing
