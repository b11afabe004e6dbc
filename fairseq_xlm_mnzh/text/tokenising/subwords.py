"""Cuts text into lossless subwords: any string becomes pieces without whitespace, and comes back exactly."""

import functools
import hashlib
import itertools
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

import sentencepiece

# fairseq's four symbols, in its order, so that sentencepiece and fairseq agree on every id.
FAIRSEQ_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
BOS, PAD, EOS, UNK = range(4)
# No text encodes to these. <bt> tags back-translated sources, and <phN> is a slot: see slots.py.
SLOT_COUNT = 32
RESERVED_SYMBOLS = ("<mask>", "<bt>", *(f"<ph{number}>" for number in range(SLOT_COUNT)))
MASK, BACK_TRANSLATED = len(FAIRSEQ_SYMBOLS), len(FAIRSEQ_SYMBOLS) + 1
FIRST_TEXT_ID = len(FAIRSEQ_SYMBOLS) + len(RESERVED_SYMBOLS)
FIRST_SLOT = FIRST_TEXT_ID - SLOT_COUNT
BYTE_PIECES = tuple(f"<0x{byte:02X}>" for byte in range(256))

CONNECTOR = "\u202f"
# fairseq splits lines on all Unicode whitespace, so inside pieces these two have stand-ins.
SPACE_MARK, CONNECTOR_MARK = "\u2581", "\u2040"
OPENING_MARK = "\ufdd0"  # no character at all; see word_pieces.py
# Where text holds a stand-in itself, it travels as bytes. So does other whitespace, which no piece holds.
_LITERAL_MARKS = re.compile(f"([{SPACE_MARK}{CONNECTOR_MARK}])")
words_of = re.compile(" [^ ]*|[^ ]+").findall
_BYTE_OF_PIECE = {piece: bytes([byte]) for byte, piece in enumerate(BYTE_PIECES)}
_SYMBOLS = frozenset(FAIRSEQ_SYMBOLS + RESERVED_SYMBOLS)


def is_symbol(piece: str) -> bool:
    """Tell whether a piece is a reserved symbol or a byte, and so is not the text that it shows."""
    return piece in _SYMBOLS or piece in _BYTE_OF_PIECE


def marked_parts(text: str) -> list[str]:
    """Split into what sentencepiece may see, at even indices, and literal stand-ins, at odd ones."""
    return [part.replace(CONNECTOR, CONNECTOR_MARK) for part in _LITERAL_MARKS.split(text)]


def join_pieces(pieces: Iterable[str]) -> str:
    """Undo `Subwords.split`. Bytes from a model that form no character become U+FFFD."""
    parts = []
    for piece in pieces:
        if piece in _BYTE_OF_PIECE:
            parts.append(_BYTE_OF_PIECE[piece])
        elif piece not in _SYMBOLS:
            text = piece[1:] if piece.startswith(OPENING_MARK) and len(piece) > 1 else piece
            parts.append(text.replace(SPACE_MARK, " ").replace(CONNECTOR_MARK, CONNECTOR).encode())
    return b"".join(parts).decode(errors="replace")


def fingerprint_of(pieces: Sequence[str]) -> str:
    """Return the hash by which checkpoints and folders name a vocabulary with these pieces."""
    return hashlib.sha256(json.dumps(pieces).encode()).hexdigest()


def _parsed(model: bytes) -> Any:
    from sentencepiece import sentencepiece_model_pb2  # it needs protobuf, which translating does without

    return sentencepiece_model_pb2.ModelProto.FromString(model)  # type: ignore[attr-defined]


class Subwords:
    """A vocabulary of subwords, built from the bytes of a sentencepiece BPE model."""

    def __init__(self, model: bytes) -> None:
        self.model = model
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        self.pieces: list[str] = [self._processor.id_to_piece(i) for i in range(len(self._processor))]
        self.own_count = len(self.pieces)  # those of the model; a subclass may add more
        # With no piece for it, the connector must travel as its own bytes, and not as those of its stand-in.
        self._connector = CONNECTOR_MARK if CONNECTOR_MARK in self.pieces else CONNECTOR
        self._split_word = functools.lru_cache(maxsize=1 << 20)(self._split_afresh)

    @property
    def fingerprint(self) -> str:
        """A hash that is equal for two vocabularies exactly when they give each id the same piece."""
        return fingerprint_of(self.pieces)

    def extended(self, pieces: Sequence[str]) -> "Subwords":
        """Return this vocabulary with more pieces. They get the next ids, and are merged last, in the order given."""
        if not pieces:
            return self
        model = _parsed(self.model)
        lowest_score = min(piece.score for piece in model.pieces)
        for number, piece in enumerate(pieces, 1):
            model.pieces.add(piece=piece, score=lowest_score - number)
        model.trainer_spec.vocab_size = len(model.pieces)
        return Subwords(model.SerializeToString())

    def earlier_spellings(self, earlier_size: int) -> list[list[int]]:
        """Return how the first `earlier_size` pieces, before any was added, spelled each of the later ones."""
        model = _parsed(self.model)
        del model.pieces[earlier_size:]
        earlier = Subwords(model.SerializeToString())
        return [earlier.split(join_pieces([piece])) for piece in self.pieces[earlier_size:]]

    def split(self, text: str) -> list[int]:
        """Return the ids of a text's pieces."""
        return self.split_units([text])

    def split_units(self, units: Sequence[str]) -> list[int]:
        """Return the ids of a text that a segmenter has cut into units, which no piece crosses."""
        # No piece holds a space but at its start, so each word can be split once and remembered.
        words = [word for unit in units for word in (words_of(unit) if " " in unit else (unit,))]
        return list(itertools.chain.from_iterable(map(self._split_word, words)))

    def _split_afresh(self, text: str) -> list[int]:
        ids: list[int] = []
        for index, part in enumerate(marked_parts(text)):
            if index % 2:
                ids += [FIRST_TEXT_ID + byte for byte in part.encode()]
            else:
                ids += self._processor.encode(part.replace(CONNECTOR_MARK, self._connector))
        return ids
