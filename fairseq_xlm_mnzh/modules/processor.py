"""What this CPU can do. Products are chosen by these features, never by timing, so that results stay repeatable."""

import functools

import torch


@functools.cache
def _features() -> dict[str, object]:
    return dict(getattr(torch.cpu, "get_capabilities", dict)())  # older releases of torch do not list them


def cpu_has_bf16() -> bool:
    """Tell whether the CPU has instructions for bfloat16. Without them, torch emulates it far more slowly than fp32."""
    return getattr(torch.cpu, "_is_avx512_bf16_supported", bool)()


def cpu_is_amd_with_onednn() -> bool:
    """Tell whether the CPU is AMD's, which MKL is not tuned for, and torch has oneDNN to use in its place."""
    is_amd = _features().get("sse4a")  # no other maker has this extension
    return bool(is_amd and torch.backends.mkldnn.is_available())


def cpu_prefers_onednn() -> bool:
    """Tell whether oneDNN multiplies in fp32 faster than torch's default, MKL, which uses AVX-512 on Intel alone."""
    return cpu_is_amd_with_onednn() and bool(_features().get("avx512_f"))
