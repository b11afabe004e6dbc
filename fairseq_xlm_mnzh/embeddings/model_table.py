"""A trained model's token table as vectors, which are in one space from the start."""

from pathlib import Path

from ..storage.checkpoints import chosen_checkpoint, read_checkpoint
from ..storage.prepared_folder import PreparedFolder
from .vectors import Vectors


def table_vectors(path: Path, folder: PreparedFolder) -> Vectors:
    checkpoint = read_checkpoint(chosen_checkpoint(path))
    record = checkpoint.record
    record.check_use(str(checkpoint.path), record.kind, folder)
    table = checkpoint.weights[f"{next(iter(record.stacks))}.stack.embeddings.tokens.weight"].float().numpy()
    return Vectors(folder.pipeline.subwords.pieces[: len(table)], table)
