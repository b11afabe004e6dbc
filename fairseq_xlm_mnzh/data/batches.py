"""Plans and builds the batches of an epoch.

A task's `Split` holds a `BatchSource` for each language, pair or direction. Planning an `Epoch` decides which source
each batch comes from and which rows it takes, and a batch is built from its plan only when it is needed. Every random
draw depends on the seed, the epoch and the batch's index alone, so loader workers change no batch.
"""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from fairseq.data import FairseqDataset

from ..text.tokenising.subwords import PAD

Batch = dict[str, Any]  # what fairseq calls a sample


def divide_rounding_up(dividend: int, divisor: int) -> int:
    """Return the smallest whole number that is at least `dividend / divisor`, with no error from floats."""
    return (dividend + divisor - 1) // divisor


@dataclass(frozen=True)
class BatchLimits:
    """The largest batch that one device takes in one pass, from --max-tokens and --batch-size.

    Either limit may be None, but not both.
    """

    max_tokens: int | None
    max_sentences: int | None
    shards: int = 1  # in training, the devices times --update-freq

    def rows(self, length: int) -> int:
        """Return how many rows of `length` tokens a batch holds, which is always at least one."""
        limits = []
        if self.max_sentences is not None:
            limits.append(self.max_sentences)
        if self.max_tokens is not None:
            limits.append(self.max_tokens // length)
        return max(1, min(limits))

    def together(self) -> "BatchLimits":
        """Return the limits of a whole update, which is the batches of all shards taken as one."""
        max_tokens = None if self.max_tokens is None else self.max_tokens * self.shards
        max_sentences = None if self.max_sentences is None else self.max_sentences * self.shards
        return BatchLimits(max_tokens, max_sentences)


class BatchPart(NamedTuple):
    """The share of an update's batch that one device takes in one pass.

    The batch is cut into `total` parts, and `number` counts them from 0.
    """

    number: int = 0
    total: int = 1

    def of(self, rows: int) -> slice:
        """Return which of a batch's `rows` belong to this part. It may be none of them."""
        start = divide_rounding_up(rows * self.number, self.total)
        stop = divide_rounding_up(rows * (self.number + 1), self.total)
        return slice(start, stop)

    def stream(self, name: str) -> str:
        """Return the key under which the model keeps the memory of this part's rows of the source `name`."""
        return f"{name} {self.number}/{self.total}"


class BatchSource(ABC):
    """Makes the batches of one language, pair or direction.

    A source first gives plans, which are small descriptions of batches, such as row numbers. `build` then turns a plan
    into tensors. `name` is the group under which the batches' metrics are logged. The number of `sentences` and the
    `weight` decide how often training draws this source.
    """

    def __init__(self, name: str, sentences: int, weight: float = 1.0) -> None:
        self.name = name
        self.sentences = sentences
        self.weight = weight

    @abstractmethod
    def ordered_plans(self, limits: BatchLimits) -> list[Any]:
        """Return plans for evaluation, which cover the data exactly once and always in the same way."""

    @abstractmethod
    def training_plans(self, limits: BatchLimits, rng: np.random.Generator) -> tuple[int, Iterator[Any]]:
        """Return the number of batches in one pass over the data, and an endless iterator of shuffled plans."""

    @abstractmethod
    def build(self, plan: Any, rng: np.random.Generator, part: BatchPart) -> Batch:
        """Build one `part` of the batch that `plan` describes, or return {} if the part has no rows.

        Each part gets an `rng` in the same state. A row must come out the same however many parts there are.
        """


def source_probabilities(sources: Sequence[BatchSource], alpha: float) -> np.ndarray:
    """Return each source's chance of giving a batch, in proportion to its weight times its sentences to the `alpha`."""
    weights = np.array([source.weight * source.sentences**alpha for source in sources])
    return weights / weights.sum()


def draw_sources(probabilities: np.ndarray, draws: int, rng: np.random.Generator) -> np.ndarray:
    """Return the index of a source for each of `draws` batches, in a random order.

    The sampling is systematic, so each source gets the share that `probabilities` gives it to within one draw.
    """
    points = (rng.random() + np.arange(draws)) / draws
    return rng.permutation(np.cumsum(probabilities)[:-1].searchsorted(points, side="right"))


class EpochKey(NamedTuple):
    """The arguments of `Split.epoch`, from which another process can plan the same epoch."""

    limits: BatchLimits
    seed: int
    number: int


class Split(FairseqDataset):
    """The dataset that a task loads for one split: its sources, before the size of a batch is known.

    In `training`, each batch's source is drawn by its number of sentences to the power `alpha`. Otherwise every source
    is read once, in order.
    """

    def __init__(self, sources: Sequence[BatchSource], training: bool = False, alpha: float = 1.0) -> None:
        self.sources = sources
        self.training = training
        self.alpha = alpha

    def __len__(self) -> int:
        return sum(source.sentences for source in self.sources)

    def epoch(self, limits: BatchLimits, seed: int, number: int) -> "Epoch":
        """Plan the batches of the epoch `number`, for a run with this `seed` and these `limits`."""
        if not self.training:
            plans = [(source, plan) for source in self.sources for plan in source.ordered_plans(limits)]
            # Evaluation ignores the seed, so that the metrics of different runs can be compared.
            return Epoch(plans, seeds=(0, 0), groups=self.groups)
        seeds = (seed, number)
        return Epoch(self.draw(limits, seeds), seeds=seeds, groups=self.groups, parts=limits.shards)

    @property
    def groups(self) -> list[str]:
        """The names of the sources, under which metrics are logged."""
        return [source.name for source in self.sources]

    def draw(self, limits: BatchLimits, seeds: tuple[int, ...], steps: int = 0) -> list[tuple[BatchSource, Any]]:
        """Draw a source and one of its plans for each of `steps` updates.

        By default there are as many updates as one pass over all the sources takes.
        """
        rng = np.random.default_rng(seeds)
        batches_in_one_pass = 0
        endless_plans = []
        for source in self.sources:
            # An update is planned as one batch and then cut, so it depends on its size and not on the devices.
            batch_count, plans = source.training_plans(limits.together(), rng)
            batches_in_one_pass += batch_count
            endless_plans.append(plans)
        draws = draw_sources(source_probabilities(self.sources, self.alpha), steps or batches_in_one_pass, rng)
        return [(self.sources[drawn], next(endless_plans[drawn])) for drawn in draws]


class MixedSplit(Split):
    """A training split for a loss of several terms, which gives each update one batch for every term.

    `terms` maps each term's name to its own split. The first of them sets the length of an epoch.
    """

    def __init__(self, terms: dict[str, Split]) -> None:
        super().__init__([source for split in terms.values() for source in split.sources], training=True)
        self.terms = terms

    def epoch(self, limits: BatchLimits, seed: int, number: int) -> "MixedEpoch":
        epochs = {}
        steps = 0
        for term_number, (term, split) in enumerate(self.terms.items(), 1):
            seeds = (seed, number, term_number)
            # The two extra numbers keep the draws of planning apart from those that build any batch.
            plans = split.draw(limits, (*seeds, 0, 1), steps)
            epochs[term] = Epoch(plans, seeds=seeds, groups=self.groups, parts=limits.shards)
            steps = len(plans)
        return MixedEpoch(epochs)


class Epoch(FairseqDataset):
    """The batches of one epoch, as a dataset whose items fairseq deals to the devices.

    Each of the `plans` is one step, whose batch is cut into `parts` consecutive items. `seeds` and the step seed the
    draws that build a batch, and `groups` names all the sources of the split.
    """

    def __init__(
        self, plans: list[tuple[BatchSource, Any]], seeds: tuple[int, ...], groups: list[str], parts: int = 1
    ) -> None:
        self.plans = plans
        self.seeds = seeds
        self.groups = groups  # metrics are logged for all of them on every device
        self.parts = parts

    def __len__(self) -> int:
        return len(self.plans) * self.parts

    def __getitem__(self, index: int) -> Batch:
        step, number = divmod(index, self.parts)
        batch = self._built(step, BatchPart(number, self.parts))
        if not batch:
            # fairseq's own stand-in for an empty batch spoils the counts of a whole update under --update-freq.
            batch = _without_targets(self._built(step, BatchPart(0, self.parts)))
        if batch["target"] is not None:
            batch["scored"] = batch["target"].numpy() != PAD  # fairseq moves tensors alone, so this stays on the host
        return batch

    def _built(self, step: int, part: BatchPart) -> Batch:
        source, plan = self.plans[step]
        batch = source.build(plan, np.random.default_rng([*self.seeds, step + 1]), part)
        if not batch:
            return {}
        return {"group": source.name, "groups": self.groups, "step": step, **batch}


class MixedEpoch(Epoch):
    """The epoch of a `MixedSplit`, in which an item maps each term of the loss to its batch."""

    def __init__(self, epochs: dict[str, Epoch]) -> None:
        first = next(iter(epochs.values()))
        super().__init__(first.plans, first.seeds, first.groups, first.parts)
        self._epochs = epochs

    def __getitem__(self, index: int) -> Batch:
        return {term: epoch[index] for term, epoch in self._epochs.items()}


def _without_targets(batch: Batch) -> Batch:
    """Turn a batch into a stand-in that adds nothing to the loss or to any count."""
    if "stream" in batch["net_input"]:  # it must not take the first part's memory
        batch["net_input"]["stream"] = ""
    return {**batch, "target": batch["target"].new_full(batch["target"].shape, PAD), "ntokens": 0, "nsentences": 0}
