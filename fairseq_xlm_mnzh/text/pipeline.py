"""The one road between raw text and subwords, shared by preparing, validating and translating."""

import re
from collections.abc import Iterable

from .languages import is_chinese
from .subwords import CONNECTOR, Subwords, join_pieces

_EDGE_SPACES = "".join(re.findall(r"\s", "".join(map(chr, range(0x3001))))).replace(CONNECTOR, "")


def trim(text: str) -> str:
    """Strip whitespace from both ends, except the Mongolian suffix connector."""
    return text.strip(_EDGE_SPACES)


def with_leading_space(text: str, language: str) -> str:
    """Give a sentence's first word the same pieces as it has later on. Chinese words follow no space."""
    return text if is_chinese(language) or not text else " " + text


class TextPipeline:
    """`decode(encode(text, language)) == trim(text)` for every string."""

    def __init__(self, subwords: Subwords) -> None:
        self.subwords = subwords

    def encode(self, text: str, language: str) -> list[int]:
        return self.subwords.split(with_leading_space(trim(text), language))

    def decode(self, ids: Iterable[int]) -> str:
        return self.from_pieces(self.to_pieces(ids))

    def to_pieces(self, ids: Iterable[int]) -> str:
        """Write ids as fairseq reads and prints them."""
        return " ".join([self.subwords.pieces[index] for index in ids])

    def from_pieces(self, line: str) -> str:
        return trim(join_pieces(line.split()))
