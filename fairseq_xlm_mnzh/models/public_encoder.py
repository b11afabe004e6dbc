"""Implements --init-encoder hf:NAME, which starts an encoder from a public model of XLM-R's architecture."""

import logging
from collections.abc import Mapping

import torch
from torch import Tensor

from ..corpus.public_vocabulary import PublicVocabulary, load_public
from ..errors import UserError
from ..modules.stack import Stack
from ..storage.prepared_folder import PreparedFolder
from ..storage.shape import StackShape
from ..text.tokenising.public_subwords import JointSubwords, as_public_piece
from ..text.tokenising.subwords import BACK_TRANSLATED, FIRST_TEXT_ID, UNK

logger = logging.getLogger(__name__)

_MOST_UNKNOWN_SHARE = 0.05  # of the text's subwords, above which the user is warned

# Our name for each module, and its name in transformers.
_LAYER_PARTS = {
    "self_attention.query": "attention.self.query",
    "self_attention.output": "attention.output.dense",
    "self_attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
}
_OUTPUT_PARTS = {"output_hidden.0": "lm_head.dense", "output_hidden.2": "lm_head.layer_norm"}


def public_shape(name: str, folder: PreparedFolder, layers: int | None) -> StackShape:
    """Return the shape of a stack that can take the weights of the public model `name`.

    The stack has the vocabulary and the languages of `folder`, and the model's first `layers`, or all if that is None.
    """
    if not folder.pipeline.has_public_subwords:
        raise UserError(f"{folder.path} does not have the subwords of {name}. Prepare it with --vocabulary {name}")
    config = load_public("AutoConfig", name)
    positions = getattr(config, "position_embedding_type", "absolute")
    if config.model_type != "xlm-roberta" or (config.hidden_act, positions) != ("gelu", "absolute"):
        raise UserError(f"{name} is a {config.model_type} model. Give one with the architecture of XLM-R.")
    if layers is not None and not 0 < layers <= config.num_hidden_layers:
        raise UserError(f"{name} has {config.num_hidden_layers} layers. Give --encoder-layers from 1 to that.")
    return StackShape(
        vocabulary_size=len(folder.pipeline.subwords.pieces),
        language_count=len(folder.languages),
        layers=layers or config.num_hidden_layers,
        embed_dim=config.hidden_size,
        ffn_embed_dim=config.intermediate_size,
        attention_heads=config.num_attention_heads,
        positions="absolute",
        max_positions=config.max_position_embeddings - config.pad_token_id - 2,
        norm="post",
        embedding_norm=True,
        norm_eps=config.layer_norm_eps,
        scale_embedding=False,
        imported=True,
    )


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
    model, loading = load_public("XLMRobertaForMaskedLM", name, output_loading_info=True)
    if lacking := sorted(key for key in loading["missing_keys"] if not key.startswith("lm_head")):
        raise UserError(f"{name} lacks weights, such as {lacking[0]}. Download it again.")
    theirs = {key.removeprefix("roberta."): value.float() for key, value in model.state_dict().items()}
    unknown = vocabulary.rows[subwords.pieces[UNK]]
    rows = [
        vocabulary.rows.get(piece, vocabulary.rows.get(as_public_piece(piece), unknown)) for piece in subwords.pieces
    ]
    ours = _renamed(theirs, stack.shape, torch.tensor(rows))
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


def _renamed(theirs: Mapping[str, Tensor], shape: StackShape, rows: Tensor) -> dict[str, Tensor]:
    """Return the public model's weights under our names, with only these `rows` of its token table."""
    positions = theirs["embeddings.position_embeddings.weight"][-(shape.max_positions + 1) :]
    ours = {
        "embeddings.tokens.weight": theirs["embeddings.word_embeddings.weight"][rows],
        "embeddings.languages.weight": torch.zeros(shape.language_count, shape.embed_dim),
        "embeddings.positions.weight": positions + theirs["embeddings.token_type_embeddings.weight"][0],
        "output_bias": theirs["lm_head.bias"][rows],
    }
    for kind in ("weight", "bias"):
        ours[f"embeddings.norm.{kind}"] = theirs[f"embeddings.LayerNorm.{kind}"]
        for our_part, their_part in _OUTPUT_PARTS.items():
            ours[f"{our_part}.{kind}"] = theirs[f"{their_part}.{kind}"]
        for layer in range(shape.layers):
            our_layer, their_layer = f"layers.{layer}", f"encoder.layer.{layer}"
            for our_part, their_part in _LAYER_PARTS.items():
                ours[f"{our_layer}.{our_part}.{kind}"] = theirs[f"{their_layer}.{their_part}.{kind}"]
            halves = [theirs[f"{their_layer}.attention.self.{half}.{kind}"] for half in ("key", "value")]
            ours[f"{our_layer}.self_attention.key_value.{kind}"] = torch.cat(halves)
    return ours
