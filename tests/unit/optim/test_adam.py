"""The fused step against fairseq's Adam."""

import torch
from fairseq.optim.adam import Adam

from fairseq_xlm_mnzh.optim.adam import fused_step


def test_the_fused_step_is_fairseqs():
    torch.manual_seed(0)
    ours, theirs = ([torch.nn.Parameter(torch.ones(size)) for size in (5, 70)] for _ in range(2))
    fused, stock = (Adam(weights, lr=0.1, betas=(0.9, 0.98), eps=0.1, weight_decay=0.1) for weights in (ours, theirs))
    for step in range(5):
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            pair[0].grad = pair[1].grad = torch.randn_like(pair[0]) if (step, index) != (1, 0) else None
        fused_step(fused)
        stock.step()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(fused.state_dict()["state"], stock.state_dict()["state"])
