"""Cuts text as BERT's WordPiece does, but spells the pieces as ours are spelled, so that they join up to the text.

BERT marks the pieces that go on with a word, as ##ing, and forgets spaces. We mark the space before a piece. A piece
that opens a word with no space before it, as the Fi of Wi-Fi does, has a mark of its own that stands for nothing.
"""

from collections.abc import Container, Iterator

import regex

from .subwords import CONNECTOR_MARK, OPENING_MARK, SPACE_MARK

_CONTINUATION = "##"
_SPACES = SPACE_MARK + CONNECTOR_MARK
# BERT makes a word of each mark of punctuation and of each Chinese character.
_LONE = r"[\p{P}!-/:-@\[-`{-~\u3400-\u4dbf\u4e00-\u9fff\uf900-\ufaff\U00020000-\U0002fa1f]"
_LONGEST_PIECE = 100  # characters, as BERT has it for a word
_is_lone = regex.compile(_LONE).fullmatch
_WORD = regex.compile(rf"(?<![{_SPACES}])([{_SPACES}]*+)([{_LONE}--[{_SPACES}]]|[^{_LONE}{_SPACES}]+)", regex.VERSION1)


def our_spellings(piece: str) -> list[str]:
    """Return each of our spellings of one of BERT's pieces."""
    if piece.startswith(_CONTINUATION) and len(piece) > len(_CONTINUATION):
        rest = piece.removeprefix(_CONTINUATION)
        return [] if _is_lone(rest) else [rest]
    return [SPACE_MARK + piece, piece if _is_lone(piece) else OPENING_MARK + piece]


def split_greedily(text: str, pieces: Container[str]) -> Iterator[str]:
    """Yield the longest piece that fits at each point of a text with marked spaces. An unknown character stands alone.

    BERT has no piece for a space that no word follows, so such a space is left out.
    """
    for spaces, word in _WORD.findall(text):
        unspaced = "" if _is_lone(word) else OPENING_MARK
        marks = [spaces[-1:] or unspaced, SPACE_MARK]  # a trimmed vocabulary may have only the piece with a space
        while word:
            fitting = (mark + word[:end] for end in range(min(len(word), _LONGEST_PIECE), 0, -1) for mark in marks)
            piece = next((piece for piece in fitting if piece in pieces), None)
            if piece is None:
                yield from marks[0].strip(OPENING_MARK)
                piece = word[0]
            yield piece
            word, marks = word[max(1, len(piece.lstrip(_SPACES + OPENING_MARK))) :], [""]
