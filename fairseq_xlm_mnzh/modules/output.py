"""The output layer with its loss. Logits are the largest tensor of a pass, so on a CPU they never exist all at once."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

_BLOCK_LOGITS, _FEWEST_BLOCK_ROWS = 1 << 20, 256  # to stay in the cache, and still make efficient products
_GPU_ROWS = 8192  # a long document is validated as one batch


class Losses(NamedTuple):
    """Sums over the rows. Only the first has a gradient."""

    smoothed: Tensor
    plain: Tensor
    correct: Tensor  # zero unless asked for


def output_losses(
    states: Tensor, table: Tensor, bias: Tensor, target: Tensor, smoothing: float, counts_correct: bool = False
) -> Losses:
    """Cross-entropy of `states` [N, D] under the output layer, with `smoothing` spread over the vocabulary."""
    if states.is_cpu and states.dtype == torch.float32:
        wanted = torch.is_grad_enabled() and states.requires_grad
        return Losses(*_InBlocks.apply(states, table, bias, target, smoothing, counts_correct, wanted))
    blocks = [
        _losses(functional.linear(block, table, bias).float().log_softmax(dim=1), labels, smoothing, counts_correct)
        for block, labels in zip(states.split(_GPU_ROWS), target[:, None].split(_GPU_ROWS), strict=True)
    ]
    smoothed, plain, correct = (torch.stack(parts).sum() for parts in zip(*blocks, strict=True))
    return Losses(smoothed, plain.detach(), correct)


def _losses(log_probs: Tensor, target: Tensor, smoothing: float, counts_correct: bool) -> Losses:
    plain = -log_probs.gather(1, target).sum()
    spread = smoothing and smoothing / log_probs.size(1) * log_probs.sum()
    correct = (log_probs.argmax(dim=1, keepdim=True) == target).sum() if counts_correct else target.new_zeros(())
    return Losses((1 - smoothing) * plain - spread, plain, correct)


class _InBlocks(torch.autograd.Function):
    """A block's gradient is its probabilities less its labels, so it is taken at once, while they are at hand."""

    @staticmethod
    def forward(
        context: Any,
        states: Tensor,
        table: Tensor,
        bias: Tensor,
        target: Tensor,
        smoothing: float,
        counts_correct: bool,
        wants_gradients: bool,
    ) -> tuple[Tensor, ...]:
        if wants_gradients:
            context.gradients = of_states, of_table, of_bias = [torch.zeros_like(x) for x in (states, table, bias)]
        totals = [states.new_zeros(()), states.new_zeros(()), target.new_zeros(())]
        step = max(_FEWEST_BLOCK_ROWS, _BLOCK_LOGITS // len(table))
        for start in range(0, len(states), step):
            block, labels = states[start : start + step], target[start : start + step, None]
            log_probs = torch.addmm(bias, block, table.T)
            torch.log_softmax(log_probs, dim=1, out=log_probs)
            for total, part in zip(totals, _losses(log_probs, labels, smoothing, counts_correct), strict=True):
                total += part
            if wants_gradients:
                of_logits = log_probs.exp_().sub_(smoothing / len(table))
                of_logits.scatter_add_(1, labels, of_logits.new_full(labels.shape, smoothing - 1))
                torch.mm(of_logits, table, out=of_states[start : start + step])
                of_table.addmm_(of_logits.T, block)
                of_bias += of_logits.sum(dim=0)
        context.mark_non_differentiable(*totals[1:])
        return tuple(totals)

    @staticmethod
    def backward(context: Any, scale: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * scale for gradient in context.gradients), None, None, None, None)
