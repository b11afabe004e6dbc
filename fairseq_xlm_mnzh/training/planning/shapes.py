"""Lists the model sizes that a plan chooses from, and estimates their arithmetic and their GPU memory."""

from typing import NamedTuple

from ...models.config import SIZES
from ...modules.output import GPU_BLOCK_LOGITS

_USABLE_SHARE = 0.85  # torch's allocator loses the rest between its blocks
_RESERVED_BYTES = 600 << 20  # for the kernels, and the buffers of cuBLAS and NCCL
_BYTES_A_WEIGHT = 24  # its master, its gradient, its momentum, their copies in half precision, and Muon's workspace
_BYTES_A_TABLE_ENTRY = 34  # the same with Adam's two moments, and the loss's own gradient
_BYTES_A_LOGIT = 12


class Shape(NamedTuple):
    """A size of translator, with the learning rate that suits it. The encoder and the decoder each have `layers`."""

    arch: str
    layers: int
    width: int
    feed_forward: int
    lr: float
    fewest_tokens: int  # the size of the smallest corpus on which this shape is worth training

    def weights(self) -> int:
        """Return the number of weights in the layers of both stacks."""
        return self.layers * self.width * (12 * self.width + 4 * self.feed_forward)

    def arithmetic(self, vocabulary: int, tokens: int) -> int:
        """Return the floating-point operations of an update on this many tokens."""
        return 6 * (self.weights() + self.width * vocabulary) * tokens


SHAPES = [
    Shape("transformer_xl_tiny", 2, 128, 512, 5e-3, 0),
    Shape("transformer_xl_small", 3, 192, 512, 3e-3, 20_000),
    Shape("transformer_xl_small", 3, 256, 1024, 2e-3, 100_000),
    Shape("transformer_xl_base", 6, 512, 2048, 7e-4, 2_000_000),
    Shape("transformer_xl", 6, 1024, 4096, 3e-4, 50_000_000),
]


def update_bytes(shape: Shape, vocabulary: int, tokens: int, longest: int) -> int:
    """Estimate the peak GPU memory of an update on `tokens`, in bf16 or fp16 with Muon.

    It assumes that every source and target has the `longest` length. The tests compare it with real updates.
    """
    position_weights = 2 * shape.layers * shape.width**2
    fixed = _BYTES_A_WEIGHT * (shape.weights() + position_weights) + _BYTES_A_TABLE_ENTRY * vocabulary * shape.width
    # For the backward pass, a layer of each stack keeps these numbers for each token, at two bytes each.
    biases = SIZES[shape.arch].attention_heads * (longest + 16)
    bytes_a_token_and_layer = 2 * (28 * shape.width + 4 * shape.feed_forward + 2 * biases)
    layers = shape.layers + 1  # the backward pass works on one layer's worth
    activations = tokens * layers * bytes_a_token_and_layer
    logits = _BYTES_A_LOGIT * min(tokens * vocabulary, GPU_BLOCK_LOGITS)
    return fixed + activations + logits


def fits_gpu(shape: Shape, vocabulary: int, tokens: int, longest: int, free_bytes: int) -> bool:
    """Tell whether an update on `tokens` can be expected to run on a GPU with this much free memory."""
    return update_bytes(shape, vocabulary, tokens, longest) <= _USABLE_SHARE * free_bytes - _RESERVED_BYTES
