"""Starts a translator whose encoder is aligned, so that from its first update it writes what its source means."""

import numpy as np
import torch
from torch import nn

from ..modules.encoder_decoder import EncoderDecoder
from ..modules.layer import Layer
from ..storage.prepared_folder import PreparedFolder
from ..text.tokenising.subwords import EOS
from .network import AlignedEncoder
from .store import StateStore

_PRIOR_WEIGHT = 0.5  # of a subword's log-frequency, in its starting bias
_QUIET_GAIN = 0.1  # of each block's output, so that at first the states pass through the layers unchanged


@torch.no_grad()
def start_in_space(network: EncoderDecoder, store: StateStore, folder: PreparedFolder) -> None:
    """Give a new network the store's space and token table, and a cross-attention that hands states on as they are."""
    encoder, decoder = network
    assert isinstance(encoder, AlignedEncoder) and decoder.output_bias is not None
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
