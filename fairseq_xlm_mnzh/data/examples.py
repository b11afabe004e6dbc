"""Labelled sentences, or pairs of sentences, in one language."""

import random

import numpy as np
import torch

from ..modules.rows import joined_within, padded
from ..text.tokenising.subwords import PAD
from .batches import Batch, Part
from .code_switching import CodeSwitcher
from .pairs import Side, SortedByLength
from .words import WordCutter, joined

FIRST_LABEL = PAD + 1  # a target is a label's place plus this, since PAD marks a row that is not scored
UNKNOWN_LABEL = PAD - 1  # one that training never saw


class LabelledExamples(SortedByLength):
    """The second side has no sentences unless the examples are pairs. A row whose target is PAD is left out."""

    switching: tuple[WordCutter, CodeSwitcher] | None = None
    other_languages: tuple[int, ...] = ()  # a batch is given as one of these, with `swap_chance`
    swap_chance = 0.0

    def __init__(self, name: str, sides: tuple[Side, Side], targets: np.ndarray, most_tokens: int) -> None:
        super().__init__(name, sides, most_tokens, training=False)  # a long example is cut, and still of use
        self.rows = self.rows[targets != PAD]
        self.sentences = len(self.rows)
        self._targets = targets

    def _row_lengths(self, sizes: np.ndarray) -> np.ndarray:
        return sizes.sum(axis=0)

    def build(self, plan: np.ndarray, rng: np.random.Generator, part: Part) -> Batch:
        own = part.of(len(plan))
        seeds, plan = rng.integers(1 << 62, size=len(plan))[own].tolist(), plan[own]
        if not len(plan):
            return {}
        rows, sides = [], [self._read(side, plan) for side in self.sides if side.sentences is not None]
        for seed, *sentences in zip(seeds, *sides, strict=True):
            if self.switching is not None:
                (cutter, switcher), draws = self.switching, random.Random(seed)
                sentences = [np.array(joined(switcher(cutter(ids.tolist()), draws))) for ids in sentences]
            rows.append(joined_within(sentences, self.most_tokens))
        is_swapped = self.other_languages and rng.random() < self.swap_chance
        language = int(rng.choice(self.other_languages)) if is_swapped else self.sides[0].language
        return {
            "net_input": {"tokens": padded(rows), "language": language},
            "target": torch.from_numpy(self._targets[plan]),
            "ntokens": sum(map(len, rows)),
            "nsentences": len(rows),
        }
