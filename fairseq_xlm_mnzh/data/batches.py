"""Epochs of batches, each of one language or one pair, and each a function of seed, epoch and index."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from fairseq.data import FairseqDataset

from ..text.tokenising.subwords import PAD

Batch = dict[str, Any]


@dataclass(frozen=True)
class BatchLimits:
    max_tokens: int | None
    max_sentences: int | None
    shards: int = 1  # in training, the devices times --update-freq

    def rows(self, length: int) -> int:
        """How many rows of this length a batch holds: always at least one."""
        limits = [self.max_sentences, self.max_tokens and self.max_tokens // length]
        return max(1, min(limit for limit in limits if limit is not None))

    def together(self) -> "BatchLimits":
        """The limits of all shards as one batch."""
        tokens, sentences = (limit and limit * self.shards for limit in (self.max_tokens, self.max_sentences))
        return BatchLimits(tokens, sentences)


class Part(NamedTuple):
    """One device's share of a batch, or one pass's under --update-freq."""

    number: int = 0
    total: int = 1

    def of(self, rows: int) -> slice:
        return slice(-(-rows * self.number // self.total), -(-rows * (self.number + 1) // self.total))

    def stream(self, name: str) -> str:
        """The name under which its rows' memory is kept."""
        return f"{name} {self.number}/{self.total}"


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
    def build(self, plan: Any, rng: np.random.Generator, part: Part) -> Batch:
        """A part of the batch, which is the same however many parts there are. One with no rows is {}."""


def source_probabilities(sources: Sequence[BatchSource], alpha: float) -> np.ndarray:
    weights = np.array([source.weight * source.sentences**alpha for source in sources])
    return weights / weights.sum()


def draw_sources(probabilities: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Systematic sampling, shuffled: each source gets its share of an epoch to within one draw."""
    points = (rng.random() + np.arange(draws)) / draws
    return rng.permutation(np.cumsum(probabilities)[:-1].searchsorted(points, side="right"))


class EpochKey(NamedTuple):
    """All that a split needs to plan an epoch again, in another process."""

    limits: BatchLimits
    seed: int
    number: int


class Split(FairseqDataset):
    """What a task loads: the sources of one split, before the size of a batch is known."""

    def __init__(self, sources: Sequence[BatchSource], training: bool = False, alpha: float = 1.0) -> None:
        self.sources = sources
        self.training = training
        self.alpha = alpha

    def __len__(self) -> int:
        return sum(source.sentences for source in self.sources)

    def epoch(self, limits: BatchLimits, seed: int, number: int) -> "Epoch":
        """Plan the batches of one epoch."""
        epoch = self._planned(limits, seed, number)
        epoch.origin = self, EpochKey(limits, seed, number)
        return epoch

    def _planned(self, limits: BatchLimits, seed: int, number: int) -> "Epoch":
        if not self.training:
            plans = [(source, plan) for source in self.sources for plan in source.ordered_plans(limits)]
            return Epoch(plans, (0, 0), self.groups)  # whatever the seed, so that runs can be compared
        return Epoch(self.draw(limits, (seed, number)), (seed, number), self.groups, limits.shards)

    @property
    def groups(self) -> list[str]:
        return [source.name for source in self.sources]

    def draw(self, limits: BatchLimits, seeds: tuple[int, ...], steps: int = 0) -> list[tuple[BatchSource, Any]]:
        """A plan for each of `steps` updates or, by default, as many as one pass over all the sources takes."""
        rng = np.random.default_rng(seeds)
        # An update is planned as one batch and then cut, so training depends on its size alone, not on the devices.
        passes, supplies = zip(*(s.training_plans(limits.together(), rng) for s in self.sources), strict=True)
        draws = draw_sources(source_probabilities(self.sources, self.alpha), steps or sum(passes), rng)
        return [(self.sources[drawn], next(supplies[drawn])) for drawn in draws]


class MixedSplit(Split):
    """Gives each update a batch from the split of each term of the loss. The first sets the length of an epoch."""

    def __init__(self, terms: dict[str, Split]) -> None:
        super().__init__([source for split in terms.values() for source in split.sources], training=True)
        self.terms = terms

    def _planned(self, limits: BatchLimits, seed: int, number: int) -> "MixedEpoch":
        epochs, steps = {}, 0
        for salt, (term, split) in enumerate(self.terms.items(), 1):
            plans = split.draw(limits, (seed, number, salt, 0, 1), steps)
            epochs[term], steps = Epoch(plans, (seed, number, salt), self.groups, limits.shards), len(plans)
        return MixedEpoch(epochs)


class Epoch(FairseqDataset):
    """The batches of one epoch. An item is a whole batch or a part of one, and fairseq deals them to the devices."""

    origin: tuple[Split, EpochKey]

    def __init__(
        self, plans: list[tuple[BatchSource, Any]], seeds: tuple[int, ...], groups: list[str], parts: int = 1
    ) -> None:
        self.plans = plans
        self.seeds = seeds
        self.groups = groups  # figures are logged for all of them on every device
        self.parts = parts

    def __len__(self) -> int:
        return len(self.plans) * self.parts

    def __getitem__(self, index: int) -> Batch:
        step, number = divmod(index, self.parts)
        # fairseq's own stand-in for an empty batch spoils the counts of a whole update under --update-freq.
        batch = self._built(step, Part(number, self.parts)) or _unscored(self._built(step, Part(0, self.parts)))
        if batch["target"] is not None:
            batch["scored"] = batch["target"].numpy() != PAD  # fairseq moves tensors alone, so this stays on the host
        return batch

    def _built(self, step: int, part: Part) -> Batch:
        source, plan = self.plans[step]
        batch = source.build(plan, np.random.default_rng([*self.seeds, step + 1]), part)
        return batch and {"group": source.name, "groups": self.groups, "step": step, **batch}


class MixedEpoch(Epoch):
    """An item is a batch for each term."""

    def __init__(self, epochs: dict[str, Epoch]) -> None:
        first = next(iter(epochs.values()))
        super().__init__(first.plans, first.seeds, first.groups, first.parts)
        self._epochs = epochs

    def __getitem__(self, index: int) -> Batch:
        return {term: epoch[index] for term, epoch in self._epochs.items()}


def _unscored(batch: Batch) -> Batch:
    if "stream" in batch["net_input"]:  # it must not take the first part's memory
        batch["net_input"]["stream"] = ""
    return {**batch, "target": batch["target"].new_full(batch["target"].shape, PAD), "ntokens": 0, "nsentences": 0}
