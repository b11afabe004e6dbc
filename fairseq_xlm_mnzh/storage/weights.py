"""Stores weights as a safetensors file, in fp32 or with matrices in int8."""

from collections.abc import Mapping
from pathlib import Path

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from ..errors import UserError

_SCALES = ".scales"
_ENCODER_TABLE, _DECODER_TABLE = (f"{role}.stack.embeddings.tokens.weight" for role in ("encoder", "decoder"))
_FEWEST_QUANTISED = 4096  # numbers; smaller tensors save nothing


def write_weights(weights: Mapping[str, Tensor], path: Path, is_tied: bool, int8: bool) -> None:
    """Write a translator's weights. If its token tables are tied, only the encoder's is stored."""
    stored = {}
    for key, weight in weights.items():
        if is_tied and key == _DECODER_TABLE:
            continue
        tensor = weight.float().contiguous()
        if int8 and tensor.dim() == 2 and tensor.numel() >= _FEWEST_QUANTISED:
            row_scales = (tensor.abs().amax(dim=1, keepdim=True) / 127).clamp(min=1e-12)
            stored[key + _SCALES] = row_scales
            tensor = (tensor / row_scales).round().to(torch.int8)
        stored[key] = tensor
    path.write_bytes(save(stored))


def read_weights(path: Path) -> dict[str, Tensor]:
    """Read a translator's weights in fp32, however they are stored."""
    try:
        stored = load_file(path)
    except SafetensorError:
        raise UserError(f"{path} is cut short or damaged. Copy the whole folder again.") from None
    weights = {key: tensor for key, tensor in stored.items() if not key.endswith(_SCALES)}
    weights |= {key: tensor * stored[key + _SCALES] for key, tensor in weights.items() if key + _SCALES in stored}
    if _ENCODER_TABLE in weights:
        weights.setdefault(_DECODER_TABLE, weights[_ENCODER_TABLE])
    return weights
