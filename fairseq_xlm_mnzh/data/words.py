"""Groups the subwords of a sentence into words, which noise and code-switching keep whole."""

from collections.abc import Iterable, Sequence

from ..text.scripts import HAN, has_script
from ..text.tokenising.subwords import EOS, FIRST_TEXT_ID, OPENING_MARK, SPACE_MARK

WordIds = tuple[int, ...]  # the ids of its subwords
_PUNCTUATION = frozenset(",.!?:;，。！？：；、᠂᠃")


class WordGrouper:
    """Cuts a sequence of subword ids into words, given the vocabulary's `pieces`.

    In Chinese, each piece is a word. A suffix of traditional script stays with its stem.
    """

    def __init__(self, pieces: Sequence[str]) -> None:
        self.pieces = pieces
        self.space = pieces.index(SPACE_MARK)
        self._opens_word = [index < FIRST_TEXT_ID or _opens_word(piece[0]) for index, piece in enumerate(pieces)]
        for byte in range(0xE4, 0xEA):  # the first bytes of Chinese characters
            self._opens_word[FIRST_TEXT_ID + byte] = True

    def __call__(self, ids: Iterable[int]) -> list[WordIds]:
        words: list[WordIds] = []
        for index in ids:
            if self._opens_word[index] or not words or words[-1] == (EOS,):
                words.append((index,))
            else:
                words[-1] += (index,)
        return words


def _opens_word(character: str) -> bool:
    return character in (SPACE_MARK, OPENING_MARK) or character in _PUNCTUATION or has_script(character, HAN)


def joined(words: Iterable[WordIds]) -> list[int]:
    """Return the subword ids of `words` as one list."""
    return [index for word in words for index in word]
