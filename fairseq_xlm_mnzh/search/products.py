"""Linear layers laid out for inference, in floating point or in int8."""

import copy
import warnings
from typing import TypeVar

import torch
from torch import Tensor, nn

from ..errors import UserError

Module = TypeVar("Module", bound=nn.Module)


class Product:
    """Transposed weights make a product with a few rows about a third faster."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        self._weight, self._bias = weight.T.contiguous(), bias

    def __call__(self, x: Tensor) -> Tensor:
        return torch.addmm(self._bias, x, self._weight)


class Int8Product(nn.Module):
    """Weights have a scale for each output. Inputs get one for each call, so a batch's rows affect one another."""

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        if not weight.is_cpu or weight.dtype != torch.float32:
            raise UserError("int8 runs on the CPU alone. Give --cpu and no --fp16, or drop --int8.")
        scales = (weight.abs().amax(dim=1) / 127).clamp(min=1e-10)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # torch has deprecated these calls, and has no other as fast
            levels = torch.quantize_per_channel(weight, scales, torch.zeros(len(weight)).long(), 0, torch.qint8)
            self._packed = torch.ops.quantized.linear_prepack(levels, bias)

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic(x, self._packed, True)  # 7-bit inputs, or AVX2 would overflow


def in_int8(module: Module) -> Module:
    """A copy with int8 products in place of its linear layers. All other weights are shared."""
    linears = [part for part in module.modules() if isinstance(part, nn.Linear)]
    replacements: dict[int, object] = {id(part): Int8Product(part.weight, part.bias) for part in linears}
    return copy.deepcopy(module, replacements | {id(weight): weight for weight in module.parameters()})
