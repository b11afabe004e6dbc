"""Reads a trained model's token embeddings as word vectors, in which all languages already share one space."""

from pathlib import Path

from ..storage.checkpoints import chosen_checkpoint, read_checkpoint
from ..storage.prepared_folder import PreparedFolder
from .vectors import Vectors


def table_vectors(path: Path, folder: PreparedFolder) -> Vectors:
    """Return the token embeddings of the checkpoint at `path`, which must have the vocabulary of the `folder`."""
    checkpoint = read_checkpoint(chosen_checkpoint(path))
    record = checkpoint.record
    record.check_use(str(checkpoint.path), record.kind, folder)
    first_stack = next(iter(record.stacks))
    table = checkpoint.weights[f"{first_stack}.stack.embeddings.tokens.weight"].float().numpy()
    return Vectors(folder.pipeline.subwords.pieces[: len(table)], table)
