"""A stand-in for CUDA, so that the code for GPUs runs on any machine.

A process gets it when SIMULATED_GPU describes a card in JSON and startup/ is on its PYTHONPATH (see gpu.py).

card         what the card is, and the count of its memory, kernels and waits
tensors      tensors that live on the card, and CUDA's rules for mixing them with the host's
attention    the fused attention kernel
collectives  NCCL, over gloo
cuda         torch.cuda, and the calls that name a CUDA device

It shows wrong devices, wrong types, waits and lack of memory. It cannot show speed, autocast or a real kernel's faults.
"""

import functools
import os


@functools.cache
def start():
    """Turn the stand-in on for the rest of this process, if its environment asks for that."""
    if os.environ.get("SIMULATED_GPU"):
        import torch._dynamo  # noqa: F401 (it lists torch's functions when imported, and must not find ours)

        from . import attention, collectives, cuda, tensors

        for part in (tensors, cuda, attention, collectives):
            part.install()
