"""A translator's two stacks, built without fairseq, which takes seconds to import."""

from collections.abc import Mapping

from torch import Tensor, nn

from ..errors import UserError
from ..storage.checkpoints import ModelRecord
from ..storage.shape import DropoutRates
from .stack import Stack


def translator_stacks(record: ModelRecord, rates: DropoutRates) -> tuple[Stack, Stack]:
    encoder = Stack(record.stacks["encoder"].shape, rates, causal=False, predicts=False)
    decoder = Stack(
        record.stacks["decoder"].shape, rates, causal=True, predicts=True, source_width=encoder.shape.embed_dim
    )
    if record.shared_embeddings:
        decoder.embeddings.tokens = encoder.embeddings.tokens
    return encoder, decoder


def load_part(module: nn.Module, weights: Mapping[str, Tensor], prefix: str, name: str) -> None:
    """Load the weights whose keys have this `prefix`, for evaluation. `name` is their file's."""
    try:
        module.load_state_dict({key.removeprefix(prefix): w for key, w in weights.items() if key.startswith(prefix)})
    except RuntimeError:
        raise UserError(f"{name} does not hold the weights of the model that it is said to. Copy it again.") from None
    module.eval().requires_grad_(False)


def loaded_translator(record: ModelRecord, weights: Mapping[str, Tensor], name: str) -> tuple[Stack, Stack]:
    encoder, decoder = translator_stacks(record, DropoutRates())
    load_part(encoder, weights, "encoder.stack.", name)
    load_part(decoder, weights, "decoder.stack.", name)
    return encoder, decoder
