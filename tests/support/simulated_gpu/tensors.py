"""Tensors on a device of their own. Each wraps a host tensor, on which its operations really run."""

import contextlib
import functools

import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils.backend_registration import _setup_privateuseone_for_python_backend

from .card import CARD

_setup_privateuseone_for_python_backend("simulated")
DEVICE = torch.device("simulated", 0)
BACKING = torch.device("cpu" if CARD.computes else "meta")

HALVES = (torch.float16, torch.bfloat16)
PRODUCTS = {"mm", "addmm", "bmm", "baddbmm"}
INDEXING = {"index", "index_put", "index_put_", "_index_put_impl_"}
COPYING = {"copy_", "_to_copy"}
NEEDING_VALUES = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "_unique2", "bincount"}
WITHOUT_KERNELS = ("empty", "new_empty", "detach", "_unsafe_view", "_local_scalar_dense", "lift_fresh")


class GpuTensor(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl
    is_cuda = True
    device = torch.device("cuda", 0)  # what Python code sees; torch's own code sees DEVICE

    @staticmethod
    def __new__(cls, values):
        CARD.allocate(values.untyped_storage())
        tensor = torch.Tensor._make_wrapper_subclass(
            cls, values.shape, values.stride(), values.storage_offset(), dtype=values.dtype, device=DEVICE
        )
        tensor.held = values
        return tensor

    @classmethod
    def __torch_dispatch__(cls, operation, types, args=(), kwargs=None):
        return run(operation, args, kwargs or {})

    def __repr__(self):
        return f"GpuTensor({self.held})"

    def __format__(self, layout):
        return format(self.item(), layout) if self.dim() == 0 else repr(self)

    def tolist(self):
        return self.cpu().tolist()

    def numpy(self, **options):
        raise TypeError("can't convert cuda:0 device type tensor to numpy")

    def new(self, *size):
        return self.new_empty(*size)

    def new_tensor(self, data, dtype=None):
        return torch.tensor(data, dtype=dtype or self.dtype).to(DEVICE)

    def __getitem__(self, index):
        return super().__getitem__(_as_host_index(index))

    def __setitem__(self, index, value):
        if isinstance(value, int | float):
            value = GpuTensor(torch.tensor(value, dtype=self.dtype, device=BACKING))
        super().__setitem__(_as_host_index(index), value)


def _as_host_index(index):
    """torch would build the tensor for a list on the device directly, which it cannot do here."""
    if isinstance(index, tuple):
        return tuple(map(_as_host_index, index))
    is_array = isinstance(index, list) or type(index).__name__ == "ndarray"
    return torch.as_tensor(index, dtype=None if len(index) else torch.long) if is_array else index


def _mapped(change, value):
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, list | tuple):
        return type(value)([_mapped(change, item) for item in value])
    return value


@functools.cache
def _facts(operation):
    """An operation's name, whether it is a kernel, and whether it writes into a tensor that it is given."""
    name = operation.overloadpacket.__name__
    return name, not (operation.is_view or name.startswith(WITHOUT_KERNELS)), operation._schema.is_mutable


def run(operation, args, kwargs):
    on_card, on_host = {}, []

    def unwrap(tensor):
        if not isinstance(tensor, GpuTensor):
            on_host.append(tensor)
            return tensor
        on_card[id(tensor.held)] = tensor
        return tensor.held

    plain_args = _mapped(unwrap, args)
    plain_kwargs = {key: _mapped(unwrap, value) for key, value in kwargs.items()}
    device = kwargs.get("device")
    ends_on_card = bool(on_card) if device is None else device.type in ("cuda", DEVICE.type)
    if not on_card and not ends_on_card:
        return operation(*args, **kwargs)

    name, is_kernel, writes = _facts(operation)
    if name == "copy_":
        ends_on_card = isinstance(args[0], GpuTensor)
    if on_card and on_host:
        _check_devices(name, args, on_host, writes)
    CARD.kernels += is_kernel
    CARD.waits += _waits(name, args, kwargs, starts_on_card=bool(on_card), ends_on_card=ends_on_card)
    if not CARD.computes and (name == "_local_scalar_dense" or not ends_on_card):
        plain_args = _mapped(lambda tensor: torch.ones_like(tensor, device="cpu"), plain_args)
    if ends_on_card and (device is not None or name == "_to_copy"):
        plain_kwargs["device"] = BACKING
    result = _computed(operation, name, plain_args, plain_kwargs)
    if not ends_on_card:
        return result
    return _mapped(lambda held: on_card[id(held)] if writes and id(held) in on_card else GpuTensor(held), result)


def _check_devices(name, args, on_host, writes):
    """The host's tensors may be copied, may index the card's, or may be single numbers that are only read."""
    if name in COPYING:
        return
    if name in INDEXING and isinstance(args[0], GpuTensor):
        on_host = [tensor for tensor in on_host if not any(tensor is index for index in args[1])]
    if any(tensor.dim() or (writes and tensor is args[0]) for tensor in on_host):
        raise RuntimeError(f"Expected all tensors to be on the same device, but found cuda:0 and cpu in {name}")


def _waits(name, args, kwargs, starts_on_card, ends_on_card):
    if name in INDEXING:
        indices = [index for index in args[1] if index is not None]
        return any(index.dtype == torch.bool or not isinstance(index, GpuTensor) for index in indices)
    if name == "_to_copy":
        return starts_on_card != ends_on_card and not (ends_on_card and kwargs.get("non_blocking"))
    if name == "copy_":
        return isinstance(args[1], GpuTensor) != ends_on_card and args[1].dim() > 0 and not any(args[2:])
    return name in NEEDING_VALUES


def _computed(operation, name, args, kwargs):
    """Products of half precision add up in fp32, as on a card. Many CPUs would take a hundred times longer."""
    if name not in PRODUCTS or args[0].dtype not in HALVES or "out" in kwargs:
        return operation(*args, **kwargs)
    dtype = args[0].dtype
    if any(tensor.dtype != dtype for tensor in args):
        raise RuntimeError(f"{name} expected tensors of one type, but got {[tensor.dtype for tensor in args]}")
    if dtype == torch.bfloat16 and CARD.capability < 8:
        raise RuntimeError("CUBLAS_STATUS_NOT_SUPPORTED: this card has no products in bf16")
    return operation(*(tensor.float() for tensor in args), **kwargs).to(dtype)


class _Creating(TorchDispatchMode):
    """Sees the operations that make a tensor on the card out of none."""

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        return run(operation, args, kwargs or {})


def install():
    # A wrapper cannot have views in inference mode.
    torch.inference_mode = lambda mode=True: torch.no_grad() if mode else contextlib.nullcontext()
    torch.autograd.set_multithreading_enabled(False)
    _Creating().__enter__()
