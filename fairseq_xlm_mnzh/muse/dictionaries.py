"""Looks up the vectors of a dictionary's pairs of words, to fit a map to them or to measure a map by them."""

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

Rows = tuple[int, ...]  # a word as the rows of its vectors: its own, or those of its subwords
_MUSE_EXTENSIONS = ("", ".txt", ".dict")
_PRECISION_RANKS = (1, 10)


@dataclass(frozen=True)
class Lexicon:
    """One language's vectors, with the means to look a word up in them.

    Vectors from a prepared folder come with its `pipeline`. They are those of its subwords or, if `has_whole_words`,
    those of whole words in the pipeline's spelling.
    """

    vectors: Vectors
    language: str
    pipeline: TextPipeline | None = None
    has_whole_words: bool = False

    def rows(self, word: str) -> Rows:
        """Return the row of a word, or the rows of all its subwords. There are none if any is missing."""
        index = self.vectors.index
        for form in (word, normalize(word, self.language), word.lower()):
            keys = self._keys(form)
            if keys and all(key in index for key in keys):
                return tuple(index[key] for key in keys)
        return ()

    def _keys(self, word: str) -> list[str]:
        if self.pipeline is None:
            return [word]
        pieces = self.pipeline.to_pieces(self.pipeline.encode(word, self.language, as_source=True))
        if self.has_whole_words:
            return [self.pipeline.from_pieces(pieces)]
        return pieces.split()

    def means(self, words: Sequence[Rows]) -> Tensor:
        """Return a unit vector for each word, from the mean of its rows: [words, width]."""
        means = [self.vectors.matrix[list(rows)].mean(axis=0) for rows in words]
        return torch.from_numpy(unit(np.stack(means)))


@dataclass(frozen=True)
class WordPairs:
    """The pairs of a dictionary that have vectors on both sides."""

    sources: list[Rows]
    targets: list[Rows]
    given: int  # how many pairs the dictionary has in all


def read_word_pairs(argument: str, source: Lexicon, target: Lexicon, encoding: str | None = None) -> WordPairs:
    """Read a dictionary, in MUSE's format or in any format of a glossary, and look up its words."""
    entries = _spaced_pairs(Path(argument), encoding)
    if not entries:
        languages = source.language, target.language
        entries = read_glossary(argument, languages, source.language, target.language, encoding)
    sources, targets = [], []
    for word, translation in entries:
        source_rows, target_rows = source.rows(word), target.rows(translation)
        if source_rows and target_rows:
            sources.append(source_rows)
            targets.append(target_rows)
    if not sources:
        raise UserError(
            f"{argument}: none of its {len(entries):,} pairs has vectors on both sides. "
            "Put the source word first, and check the scripts."
        )
    return WordPairs(sources, targets, given=len(entries))


def _spaced_pairs(path: Path, encoding: str | None) -> list[tuple[str, str]]:
    """Read MUSE's format, which has two words on each line with a space between. Return nothing for any other file."""
    extension = Path(path.name.lower().removesuffix(".gz")).suffix
    if extension not in _MUSE_EXTENSIONS or not path.is_file():
        return []
    pairs = []
    for line in read_lines(path, encoding):
        if not line.strip():
            continue
        words = [word for word in line.split(" ") if word]  # a plain split() would also cut at a suffix's connector
        if len(words) != 2 or "\t" in line:
            return []
        pairs.append((words[0], words[1]))
    return pairs


def evaluate(pairs: WordPairs, source: Lexicon, target: Lexicon) -> dict[str, float]:
    """Measure vectors that are in one space by how near each word lies to its translations.

    Precision at k is the percentage of source words that have a translation among their k nearest candidates. The
    candidates are all the target's vectors, and those of the pairs' words that are made of several subwords.
    """
    translations: dict[Rows, set[Rows]] = defaultdict(set)
    for word, translation in zip(pairs.sources, pairs.targets, strict=True):
        translations[word].add(translation)
    single_rows = [(row,) for row in range(len(target.vectors.words))]
    candidates = list(dict.fromkeys([*single_rows, *pairs.targets]))
    peers = torch.from_numpy(unit(source.vectors.matrix))
    ranked = nearest(source.means(list(translations)), target.means(candidates), peers, count=max(_PRECISION_RANKS))
    hits = []  # for each source word, whether each of its nearest candidates translates it
    for best, right in zip(ranked.tolist(), translations.values(), strict=True):
        hits.append([candidates[index] in right for index in best])

    sources, targets = source.means(pairs.sources), target.means(pairs.targets)
    measures = {
        "pairs": len(pairs.sources),
        "pairs_given": pairs.given,
        "cosine": round(float((sources * targets).sum(dim=1).mean()), 4),
        "l2": round(float((sources - targets).norm(dim=1).mean()), 4),
    }
    for k in _PRECISION_RANKS:
        measures[f"precision_at_{k}"] = round(100 * float(np.mean([any(row[:k]) for row in hits])), 2)
    return measures
