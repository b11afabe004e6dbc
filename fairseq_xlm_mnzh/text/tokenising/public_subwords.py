"""Cuts source text into the subwords of a public model such as XLM-R or LaBSE, whose encoder knows no others."""

import functools
import json
import math
import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import asdict, dataclass

from .subwords import CONNECTOR_MARK, SPACE_MARK, Subwords, marked_parts, words_of
from .word_pieces import split_greedily

HUB_PREFIX = "hf:"  # before the name of a model on the hub
_UNKNOWN_PENALTY = 10  # as in sentencepiece, an unknown character scores this far below the rarest piece


def as_public_piece(piece: str) -> str:
    """Return one of our pieces as the public model would spell it.

    Its tokeniser applies NFKC, which loses the suffix connector and Chinese punctuation. Our pieces keep both.
    """
    return unicodedata.normalize("NFKC", piece).replace(CONNECTOR_MARK, SPACE_MARK)


@dataclass(frozen=True)
class PublicPieces:
    """The part of a public model's vocabulary that we keep."""

    name: str  # the model's name, as the user gave it
    fingerprint: str  # a hash of its whole vocabulary
    scores: dict[str, float]  # the log-probability of each piece that is kept, or 0 for WordPiece
    is_word_piece: bool = False  # it is cut as BERT's is, and not as a unigram model

    def to_json(self) -> bytes:
        """Return the pieces as they are stored."""
        return json.dumps(asdict(self), ensure_ascii=False).encode()

    @classmethod
    def from_json(cls, content: bytes) -> "PublicPieces":
        """Read what `to_json` wrote."""
        return cls(**json.loads(content))

    def split(self, word: str) -> list[str]:
        """Return the pieces of a word: in a unigram model, the likeliest. An unknown character stands alone."""
        if self.is_word_piece:
            return list(split_greedily(word, self.scores))
        # For each length of the word's beginning: its best score, and where the last piece of that split starts.
        best_scores = [0.0] + [-math.inf] * len(word)
        last_starts = [0] * (len(word) + 1)
        for stop in range(1, len(word) + 1):
            for start in range(max(0, stop - self._longest), stop):
                score_if_unknown = self._unknown if stop - start == 1 else -math.inf
                score = best_scores[start] + self.scores.get(word[start:stop], score_if_unknown)
                if score > best_scores[stop]:
                    best_scores[stop] = score
                    last_starts[stop] = start

        pieces = []
        stop = len(word)
        while stop:
            start = last_starts[stop]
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
    """A vocabulary of our own subwords, which decoders write, followed by the public pieces that it lacks.

    A piece that both have gets one id, so no id has two meanings.

    Args:
        model: Our sentencepiece model.
        imported: The public model's pieces.
    """

    def __init__(self, model: bytes, imported: PublicPieces) -> None:
        super().__init__(model)
        self.imported = imported
        self.pieces = list(dict.fromkeys([*self.pieces, *imported.scores]))
        self._ids = {piece: index for index, piece in enumerate(self.pieces)}
        self._split_source_word: Callable[[str], list[int]] = functools.lru_cache(1 << 18)(self._as_imported)

    def split_source(self, text: str) -> list[int]:
        """Return the ids of a text in the public model's pieces, as its encoder must be given it."""
        return [index for word in words_of(text) for index in self._split_source_word(word)]

    def _as_imported(self, word: str) -> list[int]:
        ids: list[int] = []
        for number, part in enumerate(marked_parts(word)):
            is_mark = number % 2 == 1  # the text itself has a character that subwords use as a mark
            if is_mark:
                ids += self.split(part)
            else:
                ids += self._ids_of(self.imported.split(part.replace(" ", SPACE_MARK)))
        return ids

    def _ids_of(self, pieces: Iterable[str]) -> Iterable[int]:
        for piece in pieces:
            if piece in self._ids:
                yield self._ids[piece]
            else:  # an unknown character, which our own model spells in bytes
                yield from self._processor.encode(piece)
