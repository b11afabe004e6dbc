"""The subwords of a public model such as XLM-R, in which its encoder must be given text."""

import functools
import json
import math
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

from .subwords import CONNECTOR_MARK, SPACE_MARK, Subwords, marked_parts, words_of

HUB_PREFIX = "hf:"  # before the name of a model on the hub
_UNKNOWN_PENALTY = 10  # sentencepiece's


def as_public_piece(piece: str) -> str:
    """Its tokeniser applies NFKC, which loses the connector and Chinese punctuation. Our pieces keep both."""
    return unicodedata.normalize("NFKC", piece).replace(CONNECTOR_MARK, SPACE_MARK)


@dataclass(frozen=True)
class PublicPieces:
    name: str  # the model's, as the user gave it
    fingerprint: str  # of its whole vocabulary
    scores: dict[str, float]  # the log-probability of each piece that is kept

    def to_json(self) -> bytes:
        return json.dumps(asdict(self), ensure_ascii=False).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "PublicPieces":
        return cls(**json.loads(content))

    def split(self, word: str) -> list[str]:
        """The likeliest pieces. A character that has none stands alone."""
        best = [(0.0, 0), *[(-math.inf, 0)] * len(word)]  # the score up to each place, and where its last piece starts
        for stop in range(1, len(word) + 1):
            for start in range(max(0, stop - self._longest), stop):
                score = self.scores.get(word[start:stop], self._unknown if stop - start == 1 else -math.inf)
                if best[start][0] + score > best[stop][0]:
                    best[stop] = best[start][0] + score, start
        pieces, stop = [], len(word)
        while stop:
            start = best[stop][1]
            pieces.append(word[start:stop])
            stop = start
        return pieces[::-1]

    @functools.cached_property
    def _longest(self) -> int:
        return max(map(len, self.scores))

    @functools.cached_property
    def _unknown(self) -> float:
        return min(self.scores.values()) - _UNKNOWN_PENALTY


class JointSubwords(Subwords):
    """Ours, which decoders write, and after them those of the imported pieces that we lack. No id has two meanings."""

    def __init__(self, model: bytes, imported: PublicPieces) -> None:
        super().__init__(model)
        self.imported = imported
        self.pieces = list(dict.fromkeys([*self.pieces, *imported.scores]))
        self._ids = {piece: index for index, piece in enumerate(self.pieces)}
        self._split_source_word: Callable[[str], list[int]] = functools.lru_cache(1 << 18)(self._as_imported)

    def split_source(self, text: str) -> list[int]:
        return [index for word in words_of(text) for index in self._split_source_word(word)]

    def _as_imported(self, word: str) -> list[int]:
        ids: list[int] = []
        for number, part in enumerate(marked_parts(word)):
            ids += self.split(part) if number % 2 else self._ids_of(self.imported.split(part.replace(" ", SPACE_MARK)))
        return ids

    def _ids_of(self, pieces: Iterable[str]) -> Iterable[int]:
        for piece in pieces:
            yield from [self._ids[piece]] if piece in self._ids else self._processor.encode(piece)
