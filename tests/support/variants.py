"""Other translators with the vocabulary of the stored one, made without training."""

from dataclasses import replace

import torch

from fairseq_xlm_mnzh.storage.checkpoints import read_checkpoint, write_checkpoint
from store import STORED

RELEASE_1 = STORED / "version-1"
BIN, CHECKPOINT, MODEL = RELEASE_1 / "bin", RELEASE_1 / "checkpoint_last.pt", RELEASE_1 / "model"
SOURCES = (RELEASE_1 / "sources.txt").read_text(encoding="utf-8").splitlines()


def variant(path, noise=0.0, **record_fields):
    """Write the stored checkpoint with noise on its weights, and with other fields in its record."""
    checkpoint, generator = read_checkpoint(CHECKPOINT, mapped=False), torch.Generator().manual_seed(0)
    for name, weight in checkpoint.weights.items():
        if ".layers." in name:
            weight += noise * torch.randn(weight.shape, generator=generator)
    task_state = checkpoint.state["task_state"] | replace(checkpoint.record, **record_fields).to_task_state()
    write_checkpoint({**checkpoint.state, "task_state": task_state}, path)
    return path
