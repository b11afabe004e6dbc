"""Linear layers with 8-bit weights, for inference on a CPU."""

import copy
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TypeVar

import torch
from torch import Tensor, nn

from ...errors import UserError

Module = TypeVar("Module", bound=nn.Module)


class Int8Linear(nn.Module):
    """A linear layer that multiplies in int8.

    Its weights have a scale for each output. Its inputs get one scale for each call, so the rows of a batch affect one
    another slightly.
    """

    def __init__(self, weight: Tensor, bias: Tensor) -> None:
        super().__init__()
        if not weight.is_cpu or weight.dtype != torch.float32:
            raise UserError(
                "int8 runs on the CPU alone. Drop --int8, or give mnzh --device cpu, or fairseq --cpu and no --fp16."
            )
        scales = (weight.abs().amax(dim=1) / 127).clamp(min=1e-10)
        try:
            with _quantised_engine() as engine, warnings.catch_warnings():
                warnings.simplefilter("ignore")  # torch has deprecated these calls, and has no other as fast
                levels = torch.quantize_per_channel(weight, scales, torch.zeros(len(weight)).long(), 0, torch.qint8)
                self._packed = torch.ops.quantized.linear_prepack(levels, bias)
                self._has_7_bit_inputs = engine != "qnnpack"  # on x86, AVX2 would overflow with 8
                self.forward(torch.ones(1, weight.size(1)))  # so that a missing operator fails here
        except (AttributeError, RuntimeError) as error:
            raise UserError(
                f"torch {torch.__version__} has no int8 products on this machine. Drop --int8: "
                "any model folder runs without it, even one that is stored in int8."
            ) from error

    def forward(self, x: Tensor) -> Tensor:
        return torch.ops.quantized.linear_dynamic(x, self._packed, self._has_7_bit_inputs)


@contextmanager
def _quantised_engine() -> Iterator[str]:
    """Choose an engine where torch has none that works, as on Apple silicon. Packed weights keep theirs."""
    backend = torch.backends.quantized
    chosen, supported = backend.engine, [name for name in backend.supported_engines if name != "none"]
    if chosen in supported:
        yield chosen
        return
    engine = next((name for name in ("x86", "fbgemm", "qnnpack", "onednn") if name in supported), None)
    if engine is None:
        raise RuntimeError("torch was built without a quantised engine")
    backend.engine = engine
    try:
        yield engine
    finally:
        with suppress(RuntimeError):  # torch refuses to go back to an engine that it lacks
            backend.engine = chosen


def in_int8(module: Module) -> Module:
    """Copy a module, with int8 layers in place of its linear ones. All other weights are shared with it."""
    linears = [part for part in module.modules() if isinstance(part, nn.Linear)]
    replacements: dict[int, object] = {id(part): Int8Linear(part.weight, part.bias) for part in linears}
    return copy.deepcopy(module, replacements | {id(weight): weight for weight in module.parameters()})
