"""Starting token tables from the vectors of mnzh align."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ..embeddings.vectors import SOURCE_FILE, TARGET_FILE, read_vectors, unit
from ..errors import UserError
from ..modules.stack import Stack
from ..storage.prepared_folder import PreparedFolder
from ..text.tokenising.subwords import FIRST_TEXT_ID, join_pieces

logger = logging.getLogger(__name__)


def initialise_embeddings(stacks: Sequence[Stack], path: Path, folder: PreparedFolder) -> None:
    """`path` is a folder of mnzh align, or one .vec file. A subword in both files gets their mean."""
    files = [read_vectors(file) for file in ([path / SOURCE_FILE, path / TARGET_FILE] if path.is_dir() else [path])]
    if len({vectors.matrix.shape[1] for vectors in files}) > 1:
        raise UserError(f"The two files in {path} have vectors of different sizes. Rerun mnzh align.")
    found = {}
    for index, piece in enumerate(folder.pipeline.subwords.pieces[FIRST_TEXT_ID:], FIRST_TEXT_ID):
        # Vectors of whole words, trained elsewhere, serve the pieces that are spelled like them.
        for name in (piece, join_pieces([piece]).strip(" ")):
            if rows := [unit(vectors.matrix[vectors.index[name]]) for vectors in files if name in vectors.index]:
                found[index] = np.mean(rows, axis=0)
                break
    if not found:
        raise UserError(f"{path} has no vector for any subword of {folder.path}. Run mnzh align on that folder.")
    counts, ids = folder.source_counts().sum(axis=0), list(found)
    share = counts[ids].sum() / counts.sum()
    logger.info(f"--init-embeddings {path}: {len(ids):,} of {len(counts):,} subwords, {share:.1%} of the text")
    for stack in stacks:
        vectors = _resized(np.stack(list(found.values())), stack.shape.embed_dim)
        own = [index for index in ids if index < stack.shape.vocabulary_size]
        with torch.no_grad():  # a fresh row's length is about 1 too
            stack.embeddings.tokens.weight[own] = torch.from_numpy(unit(vectors[: len(own)])).float()


def _resized(matrix: np.ndarray, width: int) -> np.ndarray:
    """Narrowed to the main axes, or widened by a rotation, which keeps every angle."""
    if matrix.shape[1] > width:
        return matrix @ np.linalg.eigh(matrix.T @ matrix)[1][:, -width:]
    if matrix.shape[1] < width:
        return matrix @ np.linalg.qr(np.random.default_rng(0).normal(size=(width, matrix.shape[1])))[0].T
    return matrix
