"""fairseq's iterator over an epoch, with loader workers that end with it."""

from collections.abc import Iterator
from typing import Any

import torch
from fairseq.data.iterators import CountingIterator, EpochBatchIterator
from torch.utils.data import DataLoader

from ..errors import UserError
from .batches import Batch, Epoch


class EpochIterator(EpochBatchIterator):
    """fairseq keeps its workers for the next epoch. With an iterator for each epoch they would be left to the garbage
    collector, which stalls for seconds or, if it runs in a later worker, prints tracebacks."""

    def __init__(self, epoch: Epoch, number: int, shards: int, shard: int, workers: int) -> None:
        super().__init__(
            dataset=epoch,
            collate_fn=epoch.collater,
            batch_sampler=[[index] for index in range(len(epoch))],
            num_shards=shards,
            shard_id=shard,
            num_workers=workers,
            epoch=number,
            disable_shuffling=True,
        )

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "parts": self.dataset.parts, "devices": self.num_shards}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """fairseq counts each device's batches, so its place would be wrong after a change of devices."""
        steps = state_dict["iterations_in_epoch"] * state_dict.get("devices", 1) // state_dict.get("parts", 1)
        super().load_state_dict({**state_dict, "iterations_in_epoch": steps * self.dataset.parts // self.num_shards})

    def _get_iterator_for_epoch(
        self, epoch: int, shuffle: bool, fix_batches_to_gpus: bool = False, offset: int = 0
    ) -> Any:
        indices = self.ordered_batches(epoch, fix_batches_to_gpus, shuffle)
        if offset > 0 and offset >= len(indices):
            raise UserError(
                "The checkpoint is further into its epoch than this run's batches reach. "
                "Give the batch size that it was trained with, or --reset-dataloader."
            )
        loader = DataLoader(
            self.dataset,
            collate_fn=self.collate_fn,
            batch_sampler=indices[offset:],
            num_workers=self.num_workers,
            pin_memory=torch.cuda.is_available(),
        )
        return CountingIterator(_one_ahead(loader), start=offset, total=len(indices))


def _one_ahead(loader: DataLoader) -> Iterator[Batch]:
    """fairseq never asks past the last batch, and the loader stops its workers only when asked."""
    waiting: list[Batch] = []
    for batch in loader:
        yield from waiting
        waiting = [batch]
    yield from waiting
