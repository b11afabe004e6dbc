"""The simulated card, and the count of what it has been asked to do."""

import json
import os
import weakref
from dataclasses import dataclass, field

import torch


@dataclass
class Card:
    gigabytes: float = 16
    capability: int = 8  # bf16 came with 8
    count: int = 1
    computes: bool = True  # if not, tensors have shapes and no values, so that a large model costs nothing

    kernels: int = 0  # operations that write memory; an operation on a list of tensors counts once
    waits: int = 0  # times that the host waited for the card
    may_use_cudnn: bool = False  # whether any attention was left free to choose it
    allocated: int = 0
    peak: int = 0
    _storages: set = field(default_factory=set)

    @property
    def capacity(self):
        return int(self.gigabytes * 2**30)

    def allocate(self, storage):
        """Count a tensor's memory until it is freed."""
        key, size = storage._cdata, storage.nbytes()
        if key in self._storages:
            return
        if self.allocated + size > self.capacity:
            raise torch.OutOfMemoryError(f"CUDA out of memory. Tried to allocate {size} bytes.")
        self._storages.add(key)
        self.allocated += size
        self.peak = max(self.peak, self.allocated)
        weakref.finalize(storage, self._free, key, size).atexit = False

    def _free(self, key, size):
        self._storages.discard(key)
        self.allocated -= size


CARD = Card(**json.loads(os.environ["SIMULATED_GPU"]))
