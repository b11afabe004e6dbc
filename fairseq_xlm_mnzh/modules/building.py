"""Building a translator's network and loading its weights without fairseq, which takes seconds to import."""

from collections.abc import Mapping
from pathlib import Path

from torch import Tensor, nn

from ..aligned.network import AlignedEncoder, WordReader
from ..errors import UserError
from ..storage.checkpoints import ModelRecord
from ..storage.shape import DropoutRates
from ..text.pipeline import TextPipeline
from .encoder_decoder import EncoderDecoder
from .stack import Stack


def translator_stacks(record: ModelRecord, rates: DropoutRates) -> EncoderDecoder:
    """Build the network that a record describes, with random weights."""
    shape = record.stacks["encoder"].shape
    if record.aligned_encoder is None:
        encoder = Stack(shape, rates, causal=False, predicts=False)
    else:
        encoder = AlignedEncoder(shape, rates, record.aligned_encoder)
    decoder = Stack(
        record.stacks["decoder"].shape, rates, causal=True, predicts=True, source_width=encoder.shape.embed_dim
    )
    if record.shared_embeddings:
        decoder.embeddings.tokens = encoder.embeddings.tokens
    return EncoderDecoder(encoder, decoder)


def attach_reader(encoder: Stack, record: ModelRecord, text: TextPipeline, folder: str | Path | None = None) -> None:
    """Give an aligned encoder its public one, from any `folder` or else from where the record says."""
    if isinstance(encoder, AlignedEncoder) and record.aligned_encoder is not None:
        encoder.reader = WordReader(record.aligned_encoder, text, folder)
    elif folder is not None:
        raise UserError(f"This model reads through no public encoder, and has no use for {folder}. Drop --encoder.")


def load_part(module: nn.Module, weights: Mapping[str, Tensor], prefix: str, name: str) -> None:
    """Load the weights whose keys have this `prefix`, for evaluation. `name` is their file's."""
    own = {key.removeprefix(prefix): tensor for key, tensor in weights.items() if key.startswith(prefix)}
    try:
        module.load_state_dict(own)
    except RuntimeError:
        raise UserError(f"{name} does not hold the weights of the model that it is said to. Copy it again.") from None
    module.eval().requires_grad_(False)


def loaded_translator(record: ModelRecord, weights: Mapping[str, Tensor], name: str) -> EncoderDecoder:
    """Build the network that a record describes with these weights, for evaluation. `name` is their file's."""
    network = translator_stacks(record, DropoutRates())
    load_part(network.encoder, weights, "encoder.stack.", name)
    load_part(network.decoder, weights, "decoder.stack.", name)
    return network
