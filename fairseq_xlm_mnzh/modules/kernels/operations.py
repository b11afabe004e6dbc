"""Faster versions of torch's linear layer, dropout and log-softmax.

A matrix product is chosen by the CPU's features, never by timing, so that results stay repeatable. Weights are
[outputs, inputs], as in torch, and inputs are rows, [N, inputs].
"""

import functools
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

MATRICES = "matrices"  # the group of weights that Muon steps
TABLES = "tables"  # the group of token tables, which may have a rate of their own
ROW_MULTIPLE = 32  # oneDNN compiles a kernel for each new number of rows, which takes as long as running it
_FEWEST_ONEDNN_ROWS = 16  # with fewer, calling it costs more than it saves
_LARGE_WEIGHT = 130_000  # numbers; from here, a weight in oneDNN's layout pays with any number of rows
_LEVELS = 1 << 16  # of the random number that dropout draws for each element


@functools.cache
def _features() -> dict[str, object]:
    return dict(getattr(torch.cpu, "get_capabilities", dict)())  # older releases of torch do not list them


def cpu_is_amd_with_onednn() -> bool:
    """Tell whether the CPU is AMD's, which MKL is not tuned for, and torch has oneDNN to use in its place."""
    is_amd = _features().get("sse4a")  # no other maker has this extension
    return bool(is_amd and torch.backends.mkldnn.is_available())


def cpu_prefers_onednn() -> bool:
    """Tell whether oneDNN multiplies in fp32 faster than torch's default, MKL, which uses AVX-512 on Intel alone."""
    return cpu_is_amd_with_onednn() and bool(_features().get("avx512_f"))


def _suits_onednn(x: Tensor) -> bool:
    is_plain = x.is_cpu and x.dtype == torch.float32 and not torch.is_autocast_enabled("cpu")
    return is_plain and x.dim() == 2 and len(x) >= _FEWEST_ONEDNN_ROWS and cpu_prefers_onednn()


def _with_onednn(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    return torch.ops.mkldnn._linear_pointwise(x, weight, bias, "none", [], "")


def multiply(x: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """Return x @ weight.T + bias by the fastest product that the device has. It is for use outside autograd."""
    return _with_onednn(x, weight, bias) if _suits_onednn(x) else functional.linear(x, weight, bias)


def weight_gradient(grad_outputs: Tensor, x: Tensor) -> Tensor:
    """Return grad_outputs.T @ x, which is the gradient of a linear layer's weight. It may lie transposed in memory."""
    if not _suits_onednn(x):
        return grad_outputs.T @ x
    # oneDNN copies its first argument into row order, so that is to be the narrower of the two.
    if grad_outputs.size(1) <= x.size(1):
        return _with_onednn(grad_outputs.T, x.T, None)
    return _with_onednn(x.T, grad_outputs.T, None).T


class Linear(nn.Linear):
    """torch's linear layer, with the fastest product for the CPU.

    With `in_bf16` it trains with products in bfloat16. Its weights, and everything outside training, stay in fp32.
    """

    in_bf16 = False
    widens = True  # whether a result in bf16 is turned back into fp32

    def forward(self, x: Tensor) -> Tensor:
        if self.in_bf16 and self.training:
            result = _ProductInBf16.apply(x, self.weight, self.bias)
            return result.float() if self.widens else result
        if _suits_onednn(x):
            return _ProductInFp32.apply(x, self.weight, self.bias)
        return super().forward(x)


def linear(inputs: int, outputs: int, gain: float = 1.0) -> Linear:
    """Make a linear layer with Xavier's starting weights, scaled by `gain`, and a bias of zero."""
    layer = Linear(inputs, outputs)
    nn.init.xavier_uniform_(layer.weight, gain)
    nn.init.zeros_(layer.bias)
    mark_as_matrix(layer.weight)
    return layer


def mark_as_matrix(weight: Tensor) -> None:
    """Mark a weight for Muon, which must not take tables. fairseq passes this attribute on to master weights."""
    vars(weight)["param_group"] = MATRICES


class _ProductInFp32(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        context.save_for_backward(x, weight)
        return multiply(x, weight, bias)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, Tensor, Tensor]:
        x, weight = context.saved_tensors
        gradient = gradient.contiguous()
        grad_x = multiply(gradient, weight.T) if context.needs_input_grad[0] else None
        return grad_x, weight_gradient(gradient, x), gradient.sum(dim=0)


class _ProductInBf16(torch.autograd.Function):
    """autograd turns each gradient into the type of its input."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        rows, weight = _rounded_up_in_bf16(x), weight.bfloat16()
        context.save_for_backward(rows, weight)
        return torch.addmm(bias.bfloat16(), rows, weight.T)[: len(x)]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        rows, weight = context.saved_tensors
        grad_rows = _rounded_up_in_bf16(gradient)
        return (grad_rows @ weight)[: len(gradient)], grad_rows.T @ rows, gradient.sum(dim=0)


def _rounded_up_in_bf16(x: Tensor) -> Tensor:
    spare_rows = -len(x) % ROW_MULTIPLE
    if not spare_rows:
        return x.bfloat16()
    result = x.new_empty(len(x) + spare_rows, x.size(1), dtype=torch.bfloat16)
    result[: len(x)] = x
    result[len(x) :] = 0
    return result


class FixedLinear:
    """A linear layer for inference, whose weight is laid out once in the order that its product reads."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._bias = bias
        is_plain = weight.is_cpu and weight.dtype == torch.float32
        # MKL lays a weight out again for each product, which is most of the work when the weight is large.
        self._always_blocked = is_plain and weight.numel() >= _LARGE_WEIGHT and cpu_is_amd_with_onednn()
        self._blocked = None
        if self._always_blocked or (is_plain and cpu_prefers_onednn()):
            self._blocked = torch.ops.mkldnn._reorder_linear_weight(weight, 256)  # for about that many rows
        if not self._always_blocked:
            self._transposed = weight.T.contiguous()  # a product with a few rows is about a third faster so

    def __call__(self, x: Tensor) -> Tensor:
        if self._blocked is not None and (self._always_blocked or len(x) >= _FEWEST_ONEDNN_ROWS):
            return _with_onednn(x, self._blocked, self._bias)
        return torch.addmm(self._bias, x, self._transposed)


class Dropout(nn.Dropout):
    """Dropout whose mask is cheap to draw on a CPU.

    There torch draws a slow random number for each element, on one thread. Here one fast number serves four elements.
    """

    def forward(self, x: Tensor, residual: Tensor | None = None) -> Tensor:
        """Drop elements of `x`, and add any `residual`, which saves a pass over the states."""
        dropped_levels = round(self.p * _LEVELS)
        if self.training and x.device.type == "cpu" and 0 < dropped_levels < _LEVELS:
            seed = int(torch.randint(1 << 62, ()))  # so that torch's seed, and its saved state, still decide
            levels = np.random.SFC64(seed).random_raw((x.numel() + 3) // 4).view(np.uint16)[: x.numel()]
            scales = (levels >= dropped_levels).view(np.uint8).astype(np.float32)
            scales *= _LEVELS / (_LEVELS - dropped_levels)
            mask = torch.from_numpy(scales).view(x.shape).to(x.dtype)
            return x * mask if residual is None else torch.addcmul(residual, x, mask)
        x = super().forward(x)
        return x if residual is None else residual + x


def log_softmax_over(logits: Tensor) -> Tensor:
    """Return the log-probabilities of `logits` [N, vocabulary]. A CPU writes them in place, which spares its cache."""
    return torch.log_softmax(logits, dim=1, out=logits) if logits.is_cpu else logits.log_softmax(dim=1)
