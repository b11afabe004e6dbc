"""Training a map against a discriminator."""

import torch

from fairseq_xlm_mnzh.muse.adversarial import adversarial_mapping
from fairseq_xlm_mnzh.muse.mapping import procrustes
from fairseq_xlm_mnzh.muse.vectors import Vectors


def test_the_discriminator_alone_mends_a_rough_map():
    torch.manual_seed(0)
    sources = torch.from_numpy(Vectors([], torch.empty(600, 6).exponential_().numpy() ** 1.5).centred().matrix)
    rotation = procrustes(torch.eye(6), torch.randn(6, 6))
    rough = procrustes(torch.eye(6), rotation + 0.3 * torch.randn(6, 6))
    mended = adversarial_mapping(sources, sources @ rotation, rough, steps=1000, hidden=64)
    assert (mended - rotation).norm() < 0.4 * (rough - rotation).norm()
