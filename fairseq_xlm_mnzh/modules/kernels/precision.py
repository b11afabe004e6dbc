"""Says in which floating-point types a device computes fast."""

import torch


def gpu_half_type() -> torch.dtype:
    """Return bfloat16 if the current GPU has instructions for it, and otherwise float16."""
    return torch.bfloat16 if torch.cuda.is_bf16_supported(including_emulation=False) else torch.float16


def fastest_dtype(device: torch.device) -> torch.dtype:
    """Return the type in which a device multiplies fastest, for work that can bear rounding."""
    if device.type != "cpu":
        return gpu_half_type()
    return torch.bfloat16 if cpu_has_bf16() else torch.float32


def cpu_has_bf16() -> bool:
    """Tell whether the CPU has instructions for bfloat16. Without them, torch emulates it far more slowly than fp32."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()
