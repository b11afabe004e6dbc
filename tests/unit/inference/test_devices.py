import pytest
import torch

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.modules.tensors import usable_device


@pytest.mark.parametrize("name", ["mps", "xpu:0"])
def test_a_device_that_holds_numbers_but_cannot_search_is_refused(monkeypatch, name):
    held = torch.zeros(1)
    monkeypatch.setattr(torch, "zeros", lambda *sizes, device: held)  # as on a machine that has the device
    assert usable_device("cpu") == torch.device("cpu")
    with pytest.raises(UserError, match=f"cannot use the device '{name}' here. Give cpu"):
        usable_device(name)
