"""Muon's step, against a singular value decomposition and torch's AdamW."""

import pytest
import torch

from fairseq_xlm_mnzh.modules.kernels.operations import linear
from fairseq_xlm_mnzh.optim.muon import Muon


@pytest.mark.parametrize("shape", [(16, 48), (48, 16)])
def test_muon_steps_a_matrix_along_its_momentums_singular_vectors_and_the_rest_as_adam(shape):
    torch.manual_seed(0)
    layer, momentum = linear(*shape), 0
    bias = layer.bias.detach().clone().requires_grad_()
    muon, adam = Muon(layer.parameters(), 0.1, 0.5), torch.optim.AdamW([bias], 0.1, (0.9, 0.98), weight_decay=0.5)
    for _ in range(3):
        gradient = layer.weight.grad = torch.randn_like(layer.weight)
        bias.grad = layer.bias.grad = torch.randn_like(bias)
        momentum, shrunk = 0.95 * momentum + gradient, 0.95 * layer.weight.detach()
        left, _, right = torch.linalg.svd(gradient + 0.95 * momentum, full_matrices=False)
        muon.step()
        adam.step()
        values = left.T @ (shrunk - layer.weight.detach()) @ right.T / (0.1 * 0.2 * 48**0.5)
        assert 0.6 < values.diag().min() < values.diag().max() < 1.25
        assert (values - values.diag().diag()).abs().max() < 0.06
        torch.testing.assert_close(layer.bias, bias)
