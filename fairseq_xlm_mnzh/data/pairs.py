"""Batches sentences and their translations by length, for translation and for the translation language model."""

import logging
import random
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch

from ..errors import UserError
from ..modules.tensors import padded, shortened
from ..storage.token_files import TokenList, TokenStore
from ..text.tokenising.subwords import EOS
from .batches import Batch, BatchLimits, BatchPart, BatchSource

logger = logging.getLogger(__name__)

PairTransform = Callable[[list[int], list[int], random.Random], tuple[list[int], list[int]]]  # see noise.py


class Side(NamedTuple):
    """One side of a corpus: the index of its language, and its sentences as subword ids."""

    language: int
    sentences: TokenStore | TokenList | None  # None for the target of text that is yet to be translated


def rows_and_seeds(plan: np.ndarray, rng: np.random.Generator, part: BatchPart) -> tuple[np.ndarray, list[int]]:
    """Return the rows of a `plan` that belong to one `part`, and a seed for each row's random changes.

    Seeds are drawn for the whole plan, so a row's seed does not depend on how the batch is cut.
    """
    own = part.of(len(plan))
    seeds = rng.integers(1 << 62, size=len(plan))
    return plan[own], seeds[own].tolist()


class LengthBatchedSource(BatchSource):
    """A source whose rows have one or two sentences, and are batched with others of a similar length.

    A plan is an array of row numbers. A row with a sentence of over `most_tokens` subwords is skipped in `training`,
    and otherwise cut short. Either way, such rows are counted in a warning.
    """

    def __init__(self, name: str, sides: tuple[Side, Side], most_tokens: int, training: bool) -> None:
        self.sides = sides
        self._repeats: np.ndarray | None = None
        self.most_tokens = most_tokens
        self._sizes = np.stack([side.sentences.sizes for side in sides if side.sentences is not None])
        too_long = self._sizes.max(axis=0) > most_tokens
        self.rows = np.flatnonzero(~too_long) if training else np.arange(len(too_long))
        super().__init__(name, len(self.rows))
        if not len(self.rows):
            raise UserError(f"{name}: every pair is longer than {most_tokens} subwords. Raise --max-positions.")
        if too_long.any():
            fate = "skipped" if training else "cut short"
            logger.warning(
                f"{name}: {too_long.sum():,} of {len(too_long):,} rows have a sentence of over {most_tokens} "
                f"subwords, and are {fate}. Raise --max-positions to use them."
            )

    def weigh_rows(self, weights: np.ndarray) -> None:
        """Have one pass of training read each row as many times as `weights` says, on average."""
        self._repeats = weights[self.rows]
        self.sentences = int(self._repeats.sum())
        if not self.sentences:
            raise UserError(f"{self.name}: the weights leave no pair to train on. Raise one of --corpus-weights.")

    def keep_rows(self, kept: np.ndarray) -> None:
        """Go on with those of the `rows` that the mask `kept` marks."""
        self.rows = self.rows[kept]
        self._repeats = None if self._repeats is None else self._repeats[kept]
        self.sentences = len(self.rows) if self._repeats is None else int(self._repeats.sum())

    def _one_pass(self, rng: np.random.Generator) -> np.ndarray:
        """Return the shuffled rows of one pass over the data."""
        if self._repeats is None:
            return rng.permutation(self.rows)
        # Systematic sampling rounds each row's weight up or down, and keeps the total to within one.
        order = rng.permutation(len(self.rows))
        rows_so_far = np.floor(np.cumsum(self._repeats[order]) + rng.random()).astype(np.int64)
        return rng.permutation(np.repeat(self.rows[order], np.diff(rows_so_far, prepend=0)))

    @cached_property
    def mean_length(self) -> int:
        """The mean number of tokens that a row counts towards --max-tokens."""
        return round(float(self._row_lengths(self._sizes[:, self.rows]).mean()))

    def ordered_plans(self, limits: BatchLimits) -> list[np.ndarray]:
        return self._batches(self.rows, limits)

    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[np.ndarray]]:
        def endless_plans(batches: list[np.ndarray]) -> Iterator[np.ndarray]:
            while True:
                for index in rng.permutation(len(batches)):
                    yield batches[index]
                batches = self._batches(self._one_pass(rng), limits)

        first_pass = self._batches(self._one_pass(rng), limits)
        return len(first_pass), endless_plans(first_pass)

    def _row_lengths(self, sizes: np.ndarray) -> np.ndarray:
        """Return what each row counts towards --max-tokens, given its sentences' `sizes` [sides, rows]."""
        return sizes.max(axis=0)

    def _batches(self, rows: np.ndarray, limits: BatchLimits) -> list[np.ndarray]:
        sizes = np.minimum(self._sizes[:, rows], self.most_tokens)
        lengths = self._row_lengths(sizes)
        order = np.lexsort((-sizes[-1], -lengths))  # longest first, so a batch's first row sets its width
        rows, lengths = rows[order], lengths[order]
        batches, start = [], 0
        while start < len(rows):
            batches.append(rows[start : start + limits.rows(int(lengths[start]))])
            start += len(batches[-1])
        return batches

    def read(self, side: Side, rows: np.ndarray) -> list[np.ndarray]:
        """Return one side's sentences in these `rows`, each cut to `most_tokens`."""
        assert side.sentences is not None
        return [shortened(side.sentences[row], self.most_tokens) for row in rows]


class TranslationPairs(LengthBatchedSource):
    """Batches of one direction of translation, in the form that fairseq's translation models take."""

    references: list[str] | None = None  # the raw text of each target
    constraints: torch.Tensor | None = None  # a row for each sentence, for fairseq-interactive --constraints
    transforms: tuple[PairTransform, ...] = ()  # applied to each pair, in this order, as it is batched

    def build(self, plan: np.ndarray, rng: np.random.Generator, part: BatchPart) -> Batch:
        """Build a batch of sources, with their targets if the corpus has any."""
        rows, seeds = rows_and_seeds(plan, rng, part)
        if not len(rows):
            return {}
        source, target = self.sides
        sources = self.read(source, rows)
        targets = [] if target.sentences is None else self.read(target, rows)
        if self.transforms:
            for index, seed in enumerate(seeds):
                sources[index], targets[index] = self._transformed(sources[index], targets[index], random.Random(seed))
        batch: Batch = {
            "id": torch.from_numpy(rows),
            "net_input": {
                "src_tokens": padded(sources),
                "src_lengths": torch.tensor([len(sentence) for sentence in sources]),
                "src_language": source.language,
                "tgt_language": target.language,
            },
            "target": None,
            "ntokens": sum(map(len, sources)),
            "nsentences": len(rows),
        }
        if targets:
            # The end symbol opens the decoder's input, as it precedes each sentence of the causal LM's stream.
            batch["net_input"]["prev_output_tokens"] = padded([np.append(EOS, ids[:-1]) for ids in targets])
            batch.update(target=padded(targets), ntokens=sum(map(len, targets)))
        if self.references is not None:
            batch["references"] = [self.references[row] for row in rows]
        if self.constraints is not None:
            batch["constraints"] = self.constraints[batch["id"]]
        return batch

    def _transformed(self, source: np.ndarray, target: np.ndarray, rng: random.Random) -> list[np.ndarray]:
        pair = source[:-1].tolist(), target[:-1].tolist()
        for transform in self.transforms:
            pair = transform(*pair, rng)
        return [shortened(np.array([*side, EOS]), self.most_tokens) for side in pair]
