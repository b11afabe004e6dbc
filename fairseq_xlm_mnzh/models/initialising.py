"""Gives a stack its starting weights: from a language model of ours, from word vectors, or from a public model."""

import logging
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

import numpy as np
import torch

from ..corpus.public_vocabulary import PublicVocabulary, load_public
from ..errors import UserError
from ..modules.bert_weights import TOKEN_TABLE, bert_shape, body_weights, check_architecture, plain_name
from ..modules.stack import Stack
from ..muse.vectors import SOURCE_FILE, TARGET_FILE, Vectors, read_vectors, unit
from ..storage.checkpoints import read_checkpoint
from ..storage.model_record import CAUSAL_LM, MASKED_LM, ModelRecord
from ..storage.prepared_folder import PreparedFolder
from ..storage.shape import StackShape
from ..storage.training_history import History
from ..text.tokenising.public_subwords import JointSubwords, as_public_piece
from ..text.tokenising.subwords import BACK_TRANSLATED, FIRST_TEXT_ID, UNK, join_pieces
from .config import check_same_shape

logger = logging.getLogger(__name__)


_MOST_UNKNOWN_SHARE = 0.05  # of the text's subwords, above which the user is warned

# The hidden layer, the norm and the bias of each architecture's output layer, as transformers names them.
_OUTPUT_LAYERS = {
    "xlm-roberta": ("lm_head.dense", "lm_head.layer_norm", "lm_head.bias"),
    "bert": ("cls.predictions.transform.dense", "cls.predictions.transform.LayerNorm", "cls.predictions.bias"),
}


def initialise_stack(stack: Stack, role: str, path: str, record: ModelRecord, data: str) -> History:
    """Copy every weight that the LM at `path` has into the `role` stack of the model that `record` describes.

    Return the history that the stack inherits.
    """
    name = f"--init-{role} {path}"
    checkpoint = read_checkpoint(path)
    if checkpoint.record.kind not in (MASKED_LM, CAUSAL_LM):
        raise UserError(
            f"{name} is a {checkpoint.record.kind}. Give a checkpoint of xlm_mlm, xlm_tlm or xlm_clm, "
            "or go on from it with --finetune-from-model."
        )
    checkpoint.check_trained()
    checkpoint.record.check_text(name, record.stacks[role].vocabulary_hash, record.languages, data)
    ((saved_role, saved),) = checkpoint.record.stacks.items()
    if saved.shape.vocabulary_size != stack.shape.vocabulary_size:
        raise UserError(f"{name}: with a public model's subwords, start an encoder from MLM and a decoder from CLM.")
    check_same_shape(name, saved.shape, stack.shape, role)

    offered = {key.removeprefix(f"{saved_role}.stack."): value for key, value in checkpoint.weights.items()}
    fresh, unused = stack.load_state_dict(offered, strict=False)
    sizes = {key: value.numel() for key, value in stack.state_dict().items()}
    copied = [key for key in sizes if key not in fresh]
    for label, keys in (("copied", copied), ("fresh", fresh)):
        count = sum(sizes[key] for key in keys)
        logger.info(f"{name} ({checkpoint.record.kind}): {label} {count:,} parameters: {_parts(keys)}")
    if unused:
        logger.info(f"{name} ({checkpoint.record.kind}): not needed: {_parts(unused)}")
    return checkpoint.history.as_start_of(role)


def _parts(keys: Iterable[str]) -> str:
    """Name each block once, however many layers have it."""
    parts = (re.sub(r"^layers\.\d+\.(\w+).*", r"layers.*.\1", key) for key in keys)
    return ", ".join(dict.fromkeys(re.sub(r"\.(weight|bias)$", "", part) for part in parts)) or "none"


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


def public_shape(name: str, folder: PreparedFolder, layers: int | None) -> StackShape:
    """Return the shape of a stack that can take the weights of the public model `name`.

    The stack has the vocabulary and the languages of `folder`, and the model's first `layers`, or all if that is None.
    """
    if not folder.pipeline.has_public_subwords:
        raise UserError(f"{folder.path} does not have the subwords of {name}. Prepare it with --vocabulary {name}")
    config = load_public("AutoConfig", name).to_dict()
    check_architecture(config, name)
    most = config["num_hidden_layers"]
    if layers is not None and not 0 < layers <= most:
        raise UserError(f"{name} has {most} layers. Give --encoder-layers from 1 to that.")
    return bert_shape(config, layers or most, len(folder.pipeline.subwords.pieces), len(folder.languages))


@torch.no_grad()
def import_encoder(stack: Stack, name: str, folder: PreparedFolder) -> None:
    """Copy the weights of the public model `name` into a `stack` that has its `public_shape`.

    Only the rows of the token table that the vocabulary of `folder` needs are taken.
    """
    subwords, vocabulary = folder.pipeline.subwords, PublicVocabulary(name)
    assert isinstance(subwords, JointSubwords)
    if vocabulary.fingerprint != subwords.imported.fingerprint:
        raise UserError(
            f"{folder.path} has the subwords of {subwords.imported.name}, and {name} has others. "
            f"Prepare it with --vocabulary {name}"
        )
    model, loading = load_public("AutoModelForMaskedLM", name, output_loading_info=True)
    if lacking := sorted(key for key in loading["missing_keys"] if not key.startswith(("lm_head", "cls."))):
        raise UserError(f"{name} lacks weights, such as {lacking[0]}. Give a model that has all of its layers.")
    theirs = {plain_name(key): value.float() for key, value in model.state_dict().items()}
    unknown = vocabulary.rows[subwords.pieces[UNK]]
    rows = [
        vocabulary.rows.get(piece, vocabulary.rows.get(as_public_piece(piece), unknown)) for piece in subwords.pieces
    ]
    hidden, norm, bias = _OUTPUT_LAYERS[model.config.model_type]
    ours = body_weights(theirs, stack.shape)
    ours |= {"embeddings.tokens.weight": theirs[TOKEN_TABLE][rows], "output_bias": theirs[bias][rows]}
    for kind in ("weight", "bias"):
        ours[f"output_hidden.0.{kind}"] = theirs[f"{hidden}.{kind}"]
        ours[f"output_hidden.2.{kind}"] = theirs[f"{norm}.{kind}"]
    if loading["missing_keys"] and stack.output_bias is not None:
        logger.warning(f"{name} has no layer that predicts subwords, so that layer starts at random")
    # The tag <bt> and the slots all got the row of <unk>, and must differ from one another.
    table = ours["embeddings.tokens.weight"]
    table[BACK_TRANSLATED:FIRST_TEXT_ID].normal_(std=float(table.std()))
    stack.load_state_dict({key: ours[key] for key in stack.state_dict()})
    counts = folder.source_counts().sum(axis=0)
    is_unknown = [row == unknown for row in rows[FIRST_TEXT_ID:]]
    share = counts[FIRST_TEXT_ID:][is_unknown].sum() / counts.sum()
    logger.info(f"--init-encoder {name}: {stack.shape.layers} layers, and {len(rows):,} of its subwords")
    if share > _MOST_UNKNOWN_SHARE:
        logger.warning(f"{name} does not know {share:.0%} of the text's subwords. Choose one that knows its script.")
