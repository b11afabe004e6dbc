"""A fused step for fairseq's Adam, which passes over each weight once where fairseq's own step does so seven times."""

from collections import defaultdict
from typing import Any

import torch
from fairseq.optim.adam import Adam, FairseqAdam
from torch import Tensor
from torch.optim.adamw import adamw


def can_fuse(optimizer: Any) -> bool:
    """Return whether one of fairseq's optimisers is its plain Adam on fp32 weights, which `fused_step` can serve."""
    is_plain = type(optimizer) is FairseqAdam and type(optimizer.optimizer) is Adam
    return is_plain and all(weight.dtype == torch.float32 for weight in optimizer.params)


@torch.no_grad()
def fused_step(adam: Adam) -> None:
    """Update the weights of `adam` as its own `step` would.

    The formula and the saved state are fairseq's, so either step can go on from the other.
    """
    for group in adam.param_groups:
        step_group(group, adam.state)


def step_group(group: dict[str, Any], states: dict[Tensor, Any]) -> None:
    """Take an Adam step for one parameter `group`. `states` holds each weight's moments, and is updated in place."""
    # A weight that had no gradient in some updates is at an earlier step, and needs its own correction of the bias.
    by_step: dict[int, list[Tensor]] = defaultdict(list)
    for weight in group["params"]:
        if weight.grad is not None:
            state = states[weight]
            if not state:
                state.update(step=0, exp_avg=torch.zeros_like(weight), exp_avg_sq=torch.zeros_like(weight))
            state["step"] += 1
            by_step[state["step"]].append(weight)
    beta1, beta2 = group["betas"]
    for step, weights in by_step.items():
        adamw(
            weights,
            grads=[weight.grad.contiguous() for weight in weights if weight.grad is not None],
            exp_avgs=[states[weight]["exp_avg"] for weight in weights],
            exp_avg_sqs=[states[weight]["exp_avg_sq"] for weight in weights],
            max_exp_avg_sqs=[],
            state_steps=list(torch.full((len(weights),), step - 1.0, device=weights[0].device)),  # torch adds the 1
            fused=True,
            amsgrad=False,
            maximize=False,
            beta1=beta1,
            beta2=beta2,
            lr=group["lr"],
            weight_decay=group["weight_decay"],
            eps=group["eps"] / (1 - beta2**step) ** 0.5,  # fairseq adds it before correcting the bias
        )
