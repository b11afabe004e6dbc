"""int8 products work on any torch that has an engine for them, and are refused on one that has none."""

from types import SimpleNamespace

import pytest
import torch

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.modules.kernels.int8 import Int8Linear

WEIGHT, BIAS, INPUT = (torch.randn(size, generator=torch.Generator().manual_seed(0)) for size in ((8, 32), 8, (3, 32)))


@pytest.mark.skipif("qnnpack" not in torch.backends.quantized.supported_engines, reason="this torch lacks qnnpack")
def test_an_engine_is_chosen_where_none_is_set_as_on_apple_silicon(monkeypatch):
    real, pack = torch.backends.quantized, torch.ops.quantized.linear_prepack
    backend = SimpleNamespace(engine="none", supported_engines=["qnnpack", "none"])

    def pack_with_the_chosen_engine(*arguments):
        if backend.engine == "none":
            raise RuntimeError("Didn't find engine for operation quantized::linear_prepack NoQEngine")
        before, real.engine = real.engine, backend.engine
        try:
            return pack(*arguments)
        finally:
            real.engine = before

    monkeypatch.setattr(torch.backends, "quantized", backend)
    monkeypatch.setattr(torch.ops.quantized, "linear_prepack", pack_with_the_chosen_engine)
    torch.testing.assert_close(Int8Linear(WEIGHT, BIAS)(INPUT), INPUT @ WEIGHT.T + BIAS, atol=0.3, rtol=0)
    assert backend.engine == "none"


def test_a_torch_without_quantised_operators_gets_one_message(monkeypatch):
    monkeypatch.setattr(torch.ops, "quantized", SimpleNamespace())
    with pytest.raises(UserError, match="Drop --int8"):
        Int8Linear(WEIGHT, BIAS)
