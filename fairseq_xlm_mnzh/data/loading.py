"""Serves an epoch's batches to fairseq, with worker processes that build training batches ahead of time."""

from collections.abc import Iterator
from typing import Any

import torch
from fairseq.data.iterators import CountingIterator, EpochBatchIterator
from torch.utils.data import DataLoader, Dataset

from ..errors import UserError
from .batches import Batch, EpochKey, Split


class _AllEpochs(Dataset):
    """The dataset of a worker. Each request names its epoch, so a worker can never serve a stale one."""

    def __init__(self, split: Split) -> None:
        self._split = split
        self._key: EpochKey | None = None

    def __getitem__(self, request: tuple[EpochKey, int]) -> Batch:
        key, index = request
        if key != self._key:
            self._key, self._epoch = key, self._split.epoch(*key)
        return self._epoch[index]


def _collate(batches: list[Batch]) -> Batch:
    """Unwrap the one item, which is already a batch. A device that has run out of batches gets none."""
    if not batches:
        return {}
    return batches[0]


class _Workers:
    """Processes that build a split's batches. They serve every epoch, since starting one can take many seconds."""

    def __init__(self, split: Split, count: int) -> None:
        self._requests: list[list[tuple[EpochKey, int]]] = []
        self._loader = DataLoader(
            _AllEpochs(split),
            batch_sampler=self._requests,
            collate_fn=_collate,
            num_workers=count,
            persistent_workers=True,
            pin_memory=torch.cuda.is_available(),
            generator=torch.Generator(),  # otherwise starting would draw from training's own generator
        )

    def batches(self, key: EpochKey, indices: list[list[int]]) -> Iterator[Batch]:
        """Yield the items at `indices` of the epoch that `key` names."""
        self._requests[:] = [[(key, index) for index in item] for item in indices]
        yield from self._loader


# Holding them here also keeps them from the garbage collector, which may run in a forked process that cannot stop them.
_WORKERS: dict[Split, _Workers] = {}


class EpochIterator(EpochBatchIterator):
    """fairseq's iterator over one device's batches of the epoch of a `split` that `key` names.

    This device is number `shard` of `shards`. The `workers` serve training alone, since evaluating a batch takes far
    longer than building it.
    """

    def __init__(self, split: Split, key: EpochKey, shards: int, shard: int, workers: int) -> None:
        self._split, self._key, epoch = split, key, split.epoch(*key)
        super().__init__(
            dataset=epoch,
            collate_fn=_collate,
            batch_sampler=[[index] for index in range(len(epoch))],
            num_shards=shards,
            shard_id=shard,
            num_workers=workers,
            epoch=key.number,
            disable_shuffling=True,
        )

    def state_dict(self) -> dict[str, Any]:
        """Return the position in the epoch, with the numbers of devices and parts by which it was counted."""
        return {**super().state_dict(), "parts": self.dataset.parts, "devices": self.num_shards}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Go on from a saved position, even with another number of devices or another --update-freq.

        fairseq counts each device's batches, so its own count would be wrong after such a change.
        """
        steps_done = state_dict["iterations_in_epoch"] * state_dict.get("devices", 1) // state_dict.get("parts", 1)
        batches_done = steps_done * self.dataset.parts // self.num_shards
        super().load_state_dict({**state_dict, "iterations_in_epoch": batches_done})

    def _get_iterator_for_epoch(
        self, epoch: int, shuffle: bool, fix_batches_to_gpus: bool = False, offset: int = 0
    ) -> Any:
        indices = self.ordered_batches(epoch, fix_batches_to_gpus, shuffle)
        if offset > 0 and offset >= len(indices):
            raise UserError(
                "The checkpoint is further into its epoch than this run's batches reach. "
                "Give the batch size that it was trained with, or --reset-dataloader."
            )
        return CountingIterator(self._batches(indices[offset:]), start=offset, total=len(indices))

    def _batches(self, indices: list[list[int]]) -> Iterator[Batch]:
        split, key = self._split, self._key
        if not (self.num_workers and split.training):
            return (_collate([self.dataset[index] for index in item]) for item in indices)
        if split not in _WORKERS:
            _WORKERS[split] = _Workers(split, self.num_workers)
        return _WORKERS[split].batches(key, indices)
