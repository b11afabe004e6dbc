"""Estimates the GPU memory that an update takes, in bf16 or fp16 with Muon. The tests compare it with real updates."""

from ...models.config import SIZES
from ...modules.output import GPU_BLOCK_LOGITS
from .speed import Shape

_USABLE_SHARE = 0.85  # torch's allocator loses the rest between its blocks
_RESERVED_BYTES = 600 << 20  # for the kernels, and the buffers of cuBLAS and NCCL
_BYTES_A_WEIGHT = 24  # its master, its gradient, its momentum, their copies in half precision, and Muon's workspace
_BYTES_A_TABLE_ENTRY = 34  # the same with Adam's two moments, and the loss's own gradient
_BYTES_A_LOGIT = 12


def update_bytes(shape: Shape, vocabulary: int, tokens: int, longest: int) -> int:
    """Estimate the peak for a batch of `tokens`, if every source and target has the `longest` length."""
    position_weights = 2 * shape.layers * shape.width**2
    fixed = _BYTES_A_WEIGHT * (shape.weights() + position_weights) + _BYTES_A_TABLE_ENTRY * vocabulary * shape.width
    # For the backward pass, a layer of each stack keeps these numbers for each token, at two bytes each.
    biases = SIZES[shape.arch].attention_heads * (longest + 16)
    bytes_a_token_and_layer = 2 * (28 * shape.width + 4 * shape.feed_forward + 2 * biases)
    layers = shape.layers + 1  # the backward pass works on one layer's worth
    activations = tokens * layers * bytes_a_token_and_layer
    logits = _BYTES_A_LOGIT * min(tokens * vocabulary, GPU_BLOCK_LOGITS)
    return fixed + activations + logits


def fits(shape: Shape, vocabulary: int, tokens: int, longest: int, free_bytes: int) -> bool:
    """Tell whether such an update can be expected to run on a GPU with this much free memory."""
    return update_bytes(shape, vocabulary, tokens, longest) <= _USABLE_SHARE * free_bytes - _RESERVED_BYTES
