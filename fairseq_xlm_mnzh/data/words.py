"""Sentences of subwords as words, which noise and code-switching keep whole."""

from collections.abc import Iterable, Sequence

from ..text.scripts import HAN, has_script
from ..text.tokenising.subwords import EOS, FIRST_TEXT_ID, SPACE_MARK

Word = tuple[int, ...]
_MARKS = frozenset(",.!?:;，。！？：；、᠂᠃")


class WordCutter:
    """In Chinese, each piece is a word. A suffix of traditional script stays with its stem."""

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = pieces
        self.space = pieces.index(SPACE_MARK)
        self._opens = [
            index < FIRST_TEXT_ID or piece[0] in _MARKS or piece[0] == SPACE_MARK or has_script(piece[0], HAN)
            for index, piece in enumerate(pieces)
        ]
        for byte in range(0xE4, 0xEA):  # the first bytes of Chinese characters
            self._opens[FIRST_TEXT_ID + byte] = True

    def __call__(self, ids: Iterable[int]) -> list[Word]:
        words: list[Word] = []
        for index in ids:
            if self._opens[index] or not words or words[-1] == (EOS,):
                words.append((index,))
            else:
                words[-1] += (index,)
        return words


def joined(words: Iterable[Word]) -> list[int]:
    return [index for word in words for index in word]
