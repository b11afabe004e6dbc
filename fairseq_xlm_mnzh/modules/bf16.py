"""Training with the large matrix products in bfloat16, on CPUs that have instructions for it.

Weights, residuals, attention and everything outside training stay in fp32.
"""

from typing import Any

import torch
from torch import Tensor, nn

_ROW_MULTIPLE = 32  # a kernel is compiled for each new shape, which takes as long as running it


def cpu_has_bf16() -> bool:
    """Without the instructions, torch emulates bf16 far more slowly than fp32."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


class Linear(nn.Linear):
    in_bf16 = False
    widens = True  # turns a bf16 result back into fp32

    def forward(self, x: Tensor) -> Tensor:
        if not (self.in_bf16 and self.training):
            return super().forward(x)
        result = _Product.apply(x, self.weight, self.bias)
        return result.float() if self.widens else result


def _padded(x: Tensor) -> Tensor:
    result = x.new_empty(-(-len(x) // _ROW_MULTIPLE) * _ROW_MULTIPLE, x.size(1), dtype=torch.bfloat16)
    result[: len(x)], result[len(x) :] = x, 0
    return result


class _Product(torch.autograd.Function):
    """`x` is [N, inputs]. autograd gives each gradient the type of its input."""

    @staticmethod
    def forward(context: Any, x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        rows, weight = _padded(x), weight.bfloat16()
        context.save_for_backward(rows, weight)
        return torch.addmm(bias.bfloat16(), rows, weight.T)[: len(x)]

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        (rows, weight), of_rows = context.saved_tensors, _padded(gradient)
        return (of_rows @ weight)[: len(gradient)], of_rows.T @ rows, gradient.sum(dim=0)
