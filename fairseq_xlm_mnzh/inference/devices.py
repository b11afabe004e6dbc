"""The device that a user names for translating."""

import torch

from ..errors import UserError


def usable_device(name: str) -> torch.device:
    """Return the device of this name, once it has shown that it can hold a number and give it back."""
    try:
        probe = torch.zeros(1, device=name)
        probe.item()
    except (RuntimeError, AssertionError, ImportError):  # which one depends on the device and on torch's build
        raise UserError(f"torch cannot use the device '{name}' here. Give cpu, or cuda where there is a GPU.") from None
    return probe.device
