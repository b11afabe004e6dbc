"""Translates the shape and the weights of a model of BERT's or XLM-R's architecture into those of our layers."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from ..errors import UserError
from ..storage.shape import StackShape

TOKEN_TABLE = "embeddings.word_embeddings.weight"

_ARCHITECTURES = ("bert", "xlm-roberta")
# Our name for each module, and its name in transformers.
_LAYER_PARTS = {
    "self_attention.query": "attention.self.query",
    "self_attention.output": "attention.output.dense",
    "self_attention_norm": "attention.output.LayerNorm",
    "expand": "intermediate.dense",
    "contract": "output.dense",
    "feed_forward_norm": "output.LayerNorm",
}


def check_architecture(config: dict[str, Any], name: str) -> None:
    """Refuse a model that our layers cannot compute, given the content of its config.json."""
    kind = config["model_type"]
    design = config.get("hidden_act"), config.get("position_embedding_type", "absolute")
    if kind not in _ARCHITECTURES or design != ("gelu", "absolute"):
        raise UserError(f"{name} is a {kind} model. Give one with the architecture of BERT or XLM-R.")


def bert_shape(config: Mapping[str, Any], layers: int, vocabulary_size: int, language_count: int) -> StackShape:
    """Return the shape of a stack that can take the first `layers` of the model that has this config.json."""
    first_position = config["pad_token_id"] + 1 if config["model_type"] == "xlm-roberta" else 0
    return StackShape(
        vocabulary_size=vocabulary_size,
        language_count=language_count,
        layers=layers,
        embed_dim=config["hidden_size"],
        ffn_embed_dim=config["intermediate_size"],
        attention_heads=config["num_attention_heads"],
        positions="absolute",
        max_positions=config["max_position_embeddings"] - first_position - 1,  # the opening symbol takes one
        norm="post",
        embedding_norm=True,
        norm_eps=config["layer_norm_eps"],
        scale_embedding=False,
        imported=True,
    )


def plain_name(name: str) -> str:
    """Return a weight's name as a bare encoder has it today, with no prefix of a model with a head."""
    name = name.removeprefix("bert.").removeprefix("roberta.")
    return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")


def body_weights(theirs: Mapping[str, Tensor], shape: StackShape) -> dict[str, Tensor]:
    """Return all of a stack's weights but its token table and output layer, given `theirs` by their `plain_name`."""
    positions = theirs["embeddings.position_embeddings.weight"][-(shape.max_positions + 1) :]
    ours = {
        "embeddings.languages.weight": torch.zeros(shape.language_count, shape.embed_dim),
        "embeddings.positions.weight": positions + theirs["embeddings.token_type_embeddings.weight"][0],
    }
    for kind in ("weight", "bias"):
        ours[f"embeddings.norm.{kind}"] = theirs[f"embeddings.LayerNorm.{kind}"]
        for layer in range(shape.layers):
            our_layer, their_layer = f"layers.{layer}", f"encoder.layer.{layer}"
            for our_part, their_part in _LAYER_PARTS.items():
                ours[f"{our_layer}.{our_part}.{kind}"] = theirs[f"{their_layer}.{their_part}.{kind}"]
            halves = [theirs[f"{their_layer}.attention.self.{half}.{kind}"] for half in ("key", "value")]
            ours[f"{our_layer}.self_attention.key_value.{kind}"] = torch.cat(halves)
    return ours
