"""The device that a user names for translating."""

from contextlib import suppress

import torch

from ..errors import UserError


def usable_device(name: str) -> torch.device:
    """Return the device of this name, once it has shown that it can hold a number and give it back."""
    # Other devices lack operations that we use, such as the 64-bit numbers of the search on Apple's mps.
    if str(name).partition(":")[0] in ("cpu", "cuda"):
        with suppress(RuntimeError, AssertionError, ImportError):  # which one depends on torch's build
            probe = torch.zeros(1, device=name)
            probe.item()
            return probe.device
    raise UserError(f"mnzh cannot use the device '{name}' here. Give cpu, or cuda or cuda:N for one of NVIDIA's GPUs.")
