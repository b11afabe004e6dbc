"""Reads sentences of token ids, by mapping the files that fairseq-preprocess writes."""

import struct
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

from ..errors import UserError

# An .idx file opens with a magic string, a version, a code for the tokens' type, and the number of sentences.
_INDEX_HEADER, _INDEX_MAGIC = struct.Struct("<9s8xBQ"), b"MMIDIDX\0\0"
_TOKEN_TYPES = {4: np.int32, 5: np.int64, 8: np.uint16, 9: np.uint32}


class TokenStore:
    """Reads several corpora's .bin files as one list of sentences, or as one stream. Each ends with EOS."""

    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths
        self._parts, sizes = zip(*map(open_tokens, paths), strict=True)
        self.sizes = np.concatenate(sizes)
        self._sentence_starts = np.concatenate([[0], np.cumsum(self.sizes, dtype=np.int64)])
        self._part_starts = np.cumsum([0, *map(len, self._parts)])
        self.token_count = int(self._part_starts[-1])

    def __reduce__(self) -> tuple[Any, ...]:
        # A spawned loader worker maps the files again, and is not sent a copy.
        return TokenStore, (self.paths,)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> np.ndarray:
        return self.span(int(self._sentence_starts[index]), int(self.sizes[index]))

    def span(self, start: int, length: int) -> np.ndarray:
        """Return tokens of the stream, which is a ring: its start follows its end."""
        tokens = np.empty(length, dtype=np.int64)
        filled = 0
        while filled < length:
            position = (start + filled) % self.token_count
            part = int(self._part_starts.searchsorted(position, side="right")) - 1
            found = self._parts[part][position - self._part_starts[part] :][: length - filled]
            tokens[filled : filled + len(found)] = found
            filled += len(found)
        return tokens


class TokenList:
    """Sentences in memory, with the sentence interface of `TokenStore`."""

    def __init__(self, sentences: Sequence[Sequence[int]]) -> None:
        self._sentences = sentences
        self.sizes = np.array([len(sentence) for sentence in sentences], dtype=np.int64)

    def __len__(self) -> int:
        return len(self.sizes)

    def __getitem__(self, index: int) -> np.ndarray:
        return np.array(self._sentences[index], dtype=np.int64)


def open_tokens(path: Path) -> tuple[np.ndarray, np.ndarray]:
    """Map a .bin file, and return its tokens with the size of each sentence. fairseq's reader would import torch."""
    damaged = UserError(f"{path} or its .idx file is cut short or damaged. Rerun mnzh prepare.")
    try:
        with path.with_suffix(".idx").open("rb") as index:
            magic, type_code, count = _INDEX_HEADER.unpack(index.read(_INDEX_HEADER.size))
            if magic != _INDEX_MAGIC:
                raise damaged
            sizes = np.fromfile(index, np.int32, count)
        tokens = np.asarray(np.memmap(path, dtype=_TOKEN_TYPES[type_code], mode="r"))
    except (struct.error, KeyError, ValueError):
        raise damaged from None
    if len(sizes) != count or len(tokens) != sizes.sum(dtype=np.int64):
        raise damaged
    return tokens, sizes
