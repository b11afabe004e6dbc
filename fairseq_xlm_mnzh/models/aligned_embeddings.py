"""Implements --init-embeddings, which starts the token tables from the word vectors of mnzh align."""

import logging
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from ..errors import UserError
from ..modules.stack import Stack
from ..muse.vectors import SOURCE_FILE, TARGET_FILE, Vectors, read_vectors, unit
from ..storage.prepared_folder import PreparedFolder
from ..text.tokenising.subwords import FIRST_TEXT_ID, join_pieces

logger = logging.getLogger(__name__)


def initialise_embeddings(stacks: Sequence[Stack], path: Path, folder: PreparedFolder) -> None:
    """Copy vectors into the token table of each of the `stacks`, for the subwords of `folder` that have one.

    `path` is a folder of mnzh align, or one .vec file. A subword that is in both of a folder's files gets their mean.
    """
    paths = [path / SOURCE_FILE, path / TARGET_FILE] if path.is_dir() else [path]
    files = [read_vectors(file) for file in paths]
    if len({vectors.matrix.shape[1] for vectors in files}) > 1:
        raise UserError(f"The two files in {path} have vectors of different sizes. Rerun mnzh align.")
    by_id = _subword_vectors(folder.pipeline.subwords.pieces, files)
    if not by_id:
        raise UserError(f"{path} has no vector for any subword of {folder.path}. Run mnzh align on that folder.")
    ids = list(by_id)
    counts = folder.source_counts().sum(axis=0)
    share = counts[ids].sum() / counts.sum()
    logger.info(f"--init-embeddings {path}: {len(ids):,} of {len(counts):,} subwords, {share:.1%} of the text")
    for stack in stacks:
        matrix = _resized(np.stack(list(by_id.values())), stack.shape.embed_dim)
        # A decoder lacks a public model's subwords, which have the highest ids.
        rows = [index for index in ids if index < stack.shape.vocabulary_size]
        with torch.no_grad():  # a fresh row's length is about 1 too
            stack.embeddings.tokens.weight[rows] = torch.from_numpy(unit(matrix[: len(rows)])).float()


def _subword_vectors(pieces: Sequence[str], files: Sequence[Vectors]) -> dict[int, np.ndarray]:
    """Return the vector of each piece that has one in the files, by the piece's id, in rising order."""
    by_id = {}
    for index, piece in enumerate(pieces[FIRST_TEXT_ID:], FIRST_TEXT_ID):
        # Vectors of whole words, trained elsewhere, serve the pieces that are spelled like them.
        for spelling in (piece, join_pieces([piece]).strip(" ")):
            found = [unit(file.matrix[file.index[spelling]]) for file in files if spelling in file.index]
            if found:
                by_id[index] = np.mean(found, axis=0)
                break
    return by_id


def _resized(matrix: np.ndarray, width: int) -> np.ndarray:
    """Narrow vectors to their principal axes, or widen them by a rotation, which keeps every angle."""
    if matrix.shape[1] > width:
        _, axes = np.linalg.eigh(matrix.T @ matrix)  # the most important axes come last
        return matrix @ axes[:, -width:]
    if matrix.shape[1] < width:
        rotation, _ = np.linalg.qr(np.random.default_rng(0).normal(size=(width, matrix.shape[1])))
        return matrix @ rotation.T
    return matrix
