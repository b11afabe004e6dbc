"""Pairs of words as pairs of vectors, to fit a map to or to measure one by."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from ..errors import UserError
from ..formats.glossaries import read_glossary
from ..formats.plain_text import read_lines
from ..text.normalising.normalize import normalize
from ..text.pipeline import TextPipeline
from .mapping import nearest
from .vectors import Vectors, unit


@dataclass(frozen=True)
class Lexicon:
    """One language's vectors. With a `pipeline` they are those of its subwords, or of whole words as it spells them."""

    vectors: Vectors
    language: str
    pipeline: TextPipeline | None = None
    has_whole_words: bool = False

    def rows(self, word: str) -> tuple[int, ...]:
        """Those of a word, or of all its subwords. There are none if any is missing."""
        index = self.vectors.index
        for form in (word, normalize(word, self.language), word.lower()):
            keys = [form]
            if self.pipeline is not None:
                pieces = self.pipeline.to_pieces(self.pipeline.encode(form, self.language, as_source=True))
                keys = [self.pipeline.from_pieces(pieces)] if self.has_whole_words else pieces.split()
            if keys and all(key in index for key in keys):
                return tuple(index[key] for key in keys)
        return ()

    def means(self, words: Sequence[tuple[int, ...]]) -> Tensor:
        return torch.from_numpy(unit(np.stack([self.vectors.matrix[list(rows)].mean(axis=0) for rows in words])))


@dataclass(frozen=True)
class WordPairs:
    sources: list[tuple[int, ...]]
    targets: list[tuple[int, ...]]
    given: int  # with those that have no vectors


def read_word_pairs(argument: str, source: Lexicon, target: Lexicon, encoding: str | None = None) -> WordPairs:
    """Those pairs of a dictionary, in MUSE's format or any of a glossary's, that have vectors on both sides."""
    languages = source.language, target.language
    entries = _spaced_pairs(Path(argument), encoding) or read_glossary(argument, languages, *languages, encoding)
    found = [rows for first, second in entries if all(rows := (source.rows(first), target.rows(second)))]
    if not found:
        raise UserError(
            f"{argument}: none of its {len(entries):,} pairs has vectors on both sides. "
            "Put the source word first, and check the scripts."
        )
    return WordPairs([first for first, _ in found], [second for _, second in found], len(entries))


def _spaced_pairs(path: Path, encoding: str | None) -> list[tuple[str, str]]:
    """MUSE's dictionaries have two words a line, with a space between."""
    if Path(path.name.lower().removesuffix(".gz")).suffix not in ("", ".txt", ".dict") or not path.is_file():
        return []
    rows = [list(filter(None, line.split(" "))) for line in read_lines(path, encoding) if line.strip()]
    return [(row[0], row[1]) for row in rows] if all(len(row) == 2 and "\t" not in "".join(row) for row in rows) else []


def evaluate(pairs: WordPairs, source: Lexicon, target: Lexicon) -> dict[str, float]:
    """For vectors in one space. A word is sought among all of the target's, and those that the pairs compose."""
    first, second = source.means(pairs.sources), target.means(pairs.targets)
    candidates = list(dict.fromkeys([*((row,) for row in range(len(target.vectors.words))), *pairs.targets]))
    right: dict[tuple[int, ...], set[tuple[int, ...]]] = defaultdict(set)
    for word, translation in zip(pairs.sources, pairs.targets, strict=True):
        right[word].add(translation)
    peers = torch.from_numpy(unit(source.vectors.matrix))
    ranked = nearest(source.means(list(right)), target.means(candidates), peers, 10).tolist()
    hits = [[candidates[row] in its for row in rows] for rows, its in zip(ranked, right.values(), strict=True)]
    return {
        "pairs": len(pairs.sources),
        "pairs_given": pairs.given,
        "cosine": round(float((first * second).sum(dim=1).mean()), 4),
        "l2": round(float((first - second).norm(dim=1).mean()), 4),
        **{f"precision_at_{k}": round(100 * float(np.mean([any(row[:k]) for row in hits])), 2) for k in (1, 10)},
    }
