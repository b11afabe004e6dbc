"""Batches the labelled examples that a classifier learns from."""

import random

import numpy as np
import torch

from ..modules.tensors import joined_within, padded
from ..text.tokenising.subwords import PAD
from .batches import Batch, BatchPart
from .code_switching import CodeSwitcher
from .pairs import LengthBatchedSource, Side, rows_and_seeds

FIRST_LABEL = PAD + 1  # a target is a label's index plus this, since PAD marks a row that is not scored
UNKNOWN_LABEL = PAD - 1  # the target of a label that training never saw


class LabelledExamples(LengthBatchedSource):
    """Batches of labelled sentences, or of labelled pairs of sentences, in one language.

    The second of the `sides` has no sentences unless the examples are pairs. `targets` has each row's label, and a row
    whose target is PAD is left out. An example is cut to `most_tokens` subwords.
    """

    switcher: CodeSwitcher | None = None
    other_languages: tuple[int, ...] = ()  # a batch is given as one of these, with `swap_chance`
    swap_chance = 0.0

    def __init__(self, name: str, sides: tuple[Side, Side], targets: np.ndarray, most_tokens: int) -> None:
        super().__init__(name, sides, most_tokens, training=False)  # a long example is cut, and still of use
        self.rows = self.rows[targets != PAD]
        self.sentences = len(self.rows)
        self._targets = targets

    def _row_lengths(self, sizes: np.ndarray) -> np.ndarray:
        return sizes.sum(axis=0)

    def build(self, plan: np.ndarray, rng: np.random.Generator, part: BatchPart) -> Batch:
        """Build a batch with one example in each row, code-switched if there is a `switcher`."""
        rows, seeds = rows_and_seeds(plan, rng, part)
        if not len(rows):
            return {}
        sides = [self.read(side, rows) for side in self.sides if side.sentences is not None]
        examples = []
        for seed, *sentences in zip(seeds, *sides, strict=True):
            if self.switcher is not None:
                row_rng = random.Random(seed)
                sentences = [self.switcher.switch_ids(ids, row_rng) for ids in sentences]
            examples.append(joined_within(sentences, self.most_tokens))
        language = self.sides[0].language
        if self.other_languages and rng.random() < self.swap_chance:
            language = int(rng.choice(self.other_languages))
        return {
            "net_input": {"tokens": padded(examples), "language": language},
            "target": torch.from_numpy(self._targets[rows]),
            "ntokens": sum(map(len, examples)),
            "nsentences": len(examples),
        }
