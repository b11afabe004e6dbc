"""torch.cuda as it answers with the simulated card, and the calls that move things to a CUDA device."""

import contextlib
from types import SimpleNamespace

import torch

from .card import CARD
from .tensors import DEVICE, GpuTensor

_tensor_to, _module_to, _tensor = torch.Tensor.to, torch.nn.Module.to, torch.tensor


def _is_card(device):
    if isinstance(device, str | torch.device):
        return torch.device(device).type in ("cuda", DEVICE.type)
    return type(device) is int


def _moved_tensor(tensor, *args, **kwargs):
    if args and _is_card(args[0]):
        args = (DEVICE, *args[1:])
    if _is_card(kwargs.get("device")):
        kwargs["device"] = DEVICE
    return _tensor_to(tensor, *args, **kwargs)


def _new_tensor(data, device=None, **kwargs):
    if _is_card(device):
        return _tensor(data, **kwargs).to(DEVICE)
    return _tensor(data, device=device, **kwargs)


def _swap_parameters(module, convert):
    """Give each parameter its converted values, while it stays the same object with the same attributes."""
    for parameter in module.parameters():
        converted = torch.nn.Parameter(convert(parameter.detach()), parameter.requires_grad)
        vars(converted).update(vars(parameter) | vars(converted))
        torch.utils.swap_tensors(parameter, converted)
    for part in module.modules():
        for name, buffer in part.named_buffers(recurse=False):
            setattr(part, name, convert(buffer))
    return module


def _moved_module(module, *args, **kwargs):
    is_on_card = any(isinstance(parameter, GpuTensor) for parameter in module.parameters())
    if is_on_card or _is_card(args[0] if args else kwargs.get("device")):
        return _swap_parameters(module, lambda tensor: tensor.to(*args, **kwargs))
    return _module_to(module, *args, **kwargs)


def _free_and_total(device=None):
    return CARD.capacity - CARD.allocated, CARD.capacity


def _reset_peak(device=None):
    CARD.peak = CARD.allocated


def _synchronize(device=None):
    CARD.waits += 1


def _nothing(*args, **kwargs):
    return None


def install():
    torch.Tensor.to, torch.nn.Module.to, torch.tensor = _moved_tensor, _moved_module, _new_tensor
    torch.Tensor.cuda = lambda tensor, *args, **kwargs: tensor.to(DEVICE)
    torch.nn.Module.cuda = lambda module, *args: module.to(DEVICE)
    properties = SimpleNamespace(name="simulated", major=CARD.capability, minor=0, total_memory=CARD.capacity)
    vars(torch.cuda).update(
        dict.fromkeys(("_lazy_init", "set_device", "empty_cache", "manual_seed", "manual_seed_all"), _nothing),
        device=lambda index: contextlib.nullcontext(),
        is_available=lambda: True,
        is_bf16_supported=lambda including_emulation=True: including_emulation or CARD.capability >= 8,
        is_current_stream_capturing=lambda: False,
        device_count=lambda: CARD.count,
        current_device=lambda: 0,
        get_device_capability=lambda device=None: (CARD.capability, 0),
        get_device_name=lambda device=None: properties.name,
        get_device_properties=lambda device=None: properties,
        get_rng_state=_nothing,
        set_rng_state=_nothing,
        mem_get_info=_free_and_total,
        max_memory_allocated=lambda device=None: CARD.peak,
        reset_peak_memory_stats=_reset_peak,
        memory_summary=lambda device=None: "",
        synchronize=_synchronize,
        ByteTensor=lambda size: torch.empty(size, dtype=torch.uint8, device=DEVICE),
        DoubleTensor=lambda size: torch.empty(size, dtype=torch.float64, device=DEVICE),
    )
    torch.cuda.amp.autocast = lambda enabled: contextlib.nullcontext()

    # Pinned memory needs a driver.
    torch.Tensor.pin_memory = lambda tensor: tensor
    make_loader = torch.utils.data.DataLoader.__init__
    torch.utils.data.DataLoader.__init__ = lambda *args, pin_memory=False, **kwargs: make_loader(*args, **kwargs)
