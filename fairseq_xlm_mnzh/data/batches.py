"""Epochs of batches, each of one language or one pair, and each a function of seed, epoch and index."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from fairseq.data import FairseqDataset

Batch = dict[str, Any]


@dataclass(frozen=True)
class BatchLimits:
    max_tokens: int | None
    max_sentences: int | None
    shards: int = 1

    def rows(self, length: int) -> int:
        """How many rows of this length a batch holds: always at least one."""
        limits = [self.max_sentences, self.max_tokens and self.max_tokens // length]
        return max(1, min(limit for limit in limits if limit is not None))


class BatchSource(ABC):
    """One language, pair or direction. A plan is a small description of a batch, which `build` fills."""

    def __init__(self, name: str, sentences: int, weight: float = 1.0) -> None:
        self.name = name
        self.sentences = sentences
        self.weight = weight

    @abstractmethod
    def ordered_plans(self, limits: BatchLimits) -> list[Any]:
        """Cover everything exactly once, always in the same way."""

    @abstractmethod
    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[Any]]:
        """The number of batches in one pass over the data, and an endless supply."""

    @abstractmethod
    def build(self, plan: Any, rng: np.random.Generator) -> Batch: ...


def source_probabilities(sources: Sequence[BatchSource], alpha: float) -> np.ndarray:
    weights = np.array([source.weight * source.sentences**alpha for source in sources])
    return weights / weights.sum()


def draw_sources(probabilities: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic sampling, shuffled: each source gets its share of an epoch to within one draw."""
    points = (rng.random() + np.arange(draws)) / draws
    return rng.permutation(np.cumsum(probabilities)[:-1].searchsorted(points, side="right"))


class Split(FairseqDataset):
    """What a task loads: the sources of one split, before the size of a batch is known."""

    def __init__(self, sources: Sequence[BatchSource], training: bool = False, alpha: float = 1.0) -> None:
        self.sources = sources
        self.training = training
        self.alpha = alpha

    def __len__(self) -> int:
        return sum(source.sentences for source in self.sources)

    def epoch(self, limits: BatchLimits, seed: int, number: int) -> "Epoch":
        if not self.training:
            plans = [(source, plan) for source in self.sources for plan in source.ordered_plans(limits)]
            return Epoch(plans, (0, 0))  # whatever the seed, so that runs can be compared
        rng = np.random.default_rng([seed, number])
        passes, supplies = zip(*(source.training_plans(limits, rng) for source in self.sources), strict=True)
        steps = -(-sum(passes) // limits.shards)
        # fairseq deals batches to devices in turn, so each device gets one of every run of `shards`.
        plans = [
            (self.sources[drawn], next(supplies[drawn]))
            for drawn in draw_sources(source_probabilities(self.sources, self.alpha), steps, rng)
            for _ in range(limits.shards)
        ]
        return Epoch(plans, (seed, number))


class Epoch(FairseqDataset):
    """An item is a whole batch. Loader workers get a new Epoch each time, so no `set_epoch` can miss them."""

    def __init__(self, plans: list[tuple[BatchSource, Any]], seeds: tuple[int, int]) -> None:
        self.plans = plans
        self.seeds = seeds

    def __len__(self) -> int:
        return len(self.plans)

    def __getitem__(self, index: int) -> Batch:
        source, plan = self.plans[index]
        return {"group": source.name, **source.build(plan, np.random.default_rng([*self.seeds, index + 1]))}

    def collater(self, batches: list[Batch]) -> Batch:
        return batches[0] if batches else {}
