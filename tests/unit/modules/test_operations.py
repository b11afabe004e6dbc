"""Each way of taking a product gives what torch's plain one gives."""

import pytest
import torch

from fairseq_xlm_mnzh.modules.kernels import operations, packing
from fairseq_xlm_mnzh.modules.output import LossOptions
from fairseq_xlm_mnzh.modules.stack import Encoded, Stack
from fairseq_xlm_mnzh.storage.shape import DropoutRates, StackShape
from fairseq_xlm_mnzh.text.tokenising.subwords import PAD


@pytest.fixture
def choose_onednn(monkeypatch):
    """A function that makes the CPU seem to prefer oneDNN, or not. oneDNN itself runs on any CPU."""
    torch.manual_seed(0)

    def choose(is_preferred):
        for module in (operations, packing):
            monkeypatch.setattr(module, "cpu_prefers_onednn", lambda: is_preferred)

    return choose


@pytest.mark.parametrize("onednn", [False, True])
@pytest.mark.parametrize(("rows", "inputs", "outputs"), [(3, 8, 24), (50, 8, 24), (50, 24, 8)])
def test_a_layer_and_its_gradients_equal_a_product_in_doubles(choose_onednn, onednn, rows, inputs, outputs):
    choose_onednn(onednn)
    layer, x = operations.Linear(inputs, outputs), torch.randn(rows, inputs, requires_grad=True)
    found, expected = layer(x), (x.double() @ layer.weight.double().T + layer.bias).float()
    torch.testing.assert_close(found, expected)
    wanted = (x, layer.weight, layer.bias)
    torch.testing.assert_close(*(torch.autograd.grad(result.sin().sum(), wanted) for result in (found, expected)))
    with torch.inference_mode():
        torch.testing.assert_close(operations.FixedLinear(layer.weight, layer.bias)(x), expected)


@pytest.mark.parametrize("is_amd", [False, True])
@pytest.mark.parametrize("rows", [0, 1, 50])
def test_a_large_fixed_layer_equals_a_product_in_doubles(choose_onednn, monkeypatch, is_amd, rows):
    choose_onednn(False)
    monkeypatch.setattr(operations, "cpu_is_amd_with_onednn", lambda: is_amd)
    layer, x = operations.Linear(64, 4096), torch.randn(rows, 64)
    with torch.inference_mode():
        expected = (x.double() @ layer.weight.double().T + layer.bias).float()
        torch.testing.assert_close(operations.FixedLinear(layer.weight, layer.bias)(x), expected)


@pytest.mark.parametrize("share_wanted", [0.3, 1.0])
def test_onednn_and_its_spare_rows_change_no_loss_or_gradient(choose_onednn, share_wanted):
    stack = Stack(StackShape(5000, 2, 2, 16, 32, 4), DropoutRates(), causal=True, predicts=True, source_width=16)
    tokens = torch.randint(4, 5000, (45, 9)).masked_fill(torch.arange(9) >= torch.randint(5, 10, (45, 1)), PAD)
    source = Encoded(torch.randn(45, 5, 16), torch.arange(5) >= torch.randint(1, 6, (45, 1)))
    wanted = (tokens != PAD) & (torch.rand(45, 9) < share_wanted)
    results = []
    for onednn in (False, True):
        choose_onednn(onednn)
        output = stack(tokens, torch.tensor([[1]]), source=source, wanted=wanted)
        assert (len(output.packed_inputs[0]) > (tokens != PAD).sum()) == onednn
        loss = stack.losses(output.states[None], tokens[wanted], LossOptions(0.1)).smoothed / wanted.sum()
        results.append((loss, torch.autograd.grad(loss, list(stack.parameters()))))
    torch.testing.assert_close(*results)
