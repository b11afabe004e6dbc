"""Checks a translator against a store of states, and starts a new one so that it already glosses its source."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..errors import UserError
from ..modules.encoder_decoder import EncoderDecoder
from ..modules.layer import Layer
from ..storage.checkpoints import Checkpoint
from ..storage.model_record import ModelRecord
from ..storage.prepared_folder import PreparedFolder
from ..storage.starting_model import StartingModel
from ..text.tokenising.subwords import EOS
from .store import StateStore

_PRIOR_WEIGHT = 0.5  # of a subword's log-frequency, in its starting bias
_QUIET_GAIN = 0.1  # of each block's output, so that at first the states pass through the layers unchanged


def aligned_record(record: ModelRecord, cfg: Any, states: StateStore) -> ModelRecord:
    """Return a new model's record with the store's encoder. Refuse options that do not fit the store's space."""
    width = states.manifest.width
    if any(stack.shape.embed_dim != width for stack in record.stacks.values()):
        raise UserError(f"{states.path} has states of width {width}. Drop --encoder-embed-dim and --decoder-embed-dim.")
    if cfg.init_encoder or cfg.init_decoder or cfg.init_embeddings or cfg.frozen_layers or cfg.share_embeddings == "no":
        raise UserError(
            "With --aligned-states, a model starts from the store and has one token table. "
            "Drop --init-…, --frozen-layers and --share-embeddings."
        )
    if (cfg.positions, cfg.norm) != ("relative", "pre"):
        raise UserError("An aligned encoder has relative positions, and norms first. Drop --positions and --norm.")
    return replace(record, shared_embeddings=True, aligned_encoder=states.manifest.encoder)


def check_store(states: StateStore | None, model: Checkpoint | StartingModel) -> None:
    """Refuse to go on from a model unless the store, or the lack of one, fits its encoder."""
    if model.record.aligned_encoder is None:
        if states is not None:
            raise UserError(f"{model.path} has no aligned encoder. Drop --aligned-states, or start a new model.")
        return
    remedy = f"Give --aligned-states its own store, or one from: mnzh states DATA --model {model.path} --out DIR"
    if states is None:
        raise UserError(f"{model.path} has an aligned encoder. {remedy}")
    stored = {f"encoder.stack.{name}": torch.from_numpy(values) for name, values in states.space().items()}
    is_same_space = all(
        values.shape == model.weights[name].shape and torch.allclose(values, model.weights[name].float(), atol=0.02)
        for name, values in stored.items()
    )
    if not is_same_space or not states.manifest.encoder.gives_same_states(model.record.aligned_encoder):
        raise UserError(f"{states.path} has other states than {model.path} was trained on. {remedy}")


@torch.no_grad()
def start_in_space(network: EncoderDecoder, store: StateStore, folder: PreparedFolder) -> None:
    """Give a new network the store's space and token table, and a cross-attention that hands states on as they are."""
    encoder, decoder = network
    assert decoder.output_bias is not None and decoder.embeddings.languages is not None
    for name, values in store.space().items():
        getattr(encoder, name).copy_(torch.from_numpy(values))
    table = torch.from_numpy(store.table())
    is_known = table.any(dim=1)
    decoder.embeddings.tokens.weight[is_known] = table[is_known]
    decoder.embeddings.languages.weight.mul_(_QUIET_GAIN)

    counts = folder.counts() + 0.5
    counts[:, EOS] = counts.max(axis=1)
    log_shares = np.log(counts / counts.sum(axis=1, keepdims=True)).max(axis=0)
    decoder.output_bias.copy_(torch.from_numpy(_PRIOR_WEIGHT * (log_shares - log_shares.mean())))

    # The output layer is the token table, so the decoder would begin by repeating its last word. Random signs in its
    # final norm hide that word from the output layer, and the cross-attention's own signs cancel them.
    signs = torch.randint(2, (decoder.shape.embed_dim,)) * 2.0 - 1
    assert isinstance(decoder.final_norm, nn.LayerNorm)
    decoder.final_norm.weight.copy_(signs)
    for layer in (*encoder.layers, *decoder.layers):
        assert isinstance(layer, Layer)
        layer.self_attention.output.weight.mul_(_QUIET_GAIN)
        layer.contract.weight.mul_(_QUIET_GAIN)
        if hasattr(layer, "cross_attention"):
            nn.init.eye_(layer.cross_attention.key_value.weight.chunk(2)[1])
            layer.cross_attention.output.weight.copy_(signs.diag())


def start_new_pieces(weights: dict[str, Tensor], store: StateStore, old_size: int) -> None:
    """Set the embedding of each piece that a vocabulary has gained to its mean state, as the old ones were started."""
    means = torch.from_numpy(store.table())
    rows = old_size + means[old_size:].any(dim=1).nonzero()[:, 0]
    for name, table in weights.items():
        if name.endswith(".embeddings.tokens.weight") and table.size(1) == means.size(1):
            table[rows] = means[rows] * table[:old_size].norm(dim=1).median()
