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


class Objective(NamedTuple):
    smoothing: float = 0.0  # the share of each label that is spread over the vocabulary
    counts_correct: bool = False
    agreement: float = 0.0  # R-Drop's α: the weight of the divergence between two passes
    in_bf16: bool = False  # the products, on a CPU


def output_losses(states: Tensor, table: Tensor, bias: Tensor, target: Tensor, objective: Objective) -> Losses:
    """Cross-entropy of `states` [passes, N, D] under the output layer, as a mean over the passes."""
    if states.is_cpu and states.dtype == torch.float32:
        wanted = torch.is_grad_enabled() and states.requires_grad
        return Losses(*_InBlocks.apply(states, table, bias, target, objective, wanted))
    blocks = []
    for block, labels in zip(states.split(_GPU_ROWS, dim=1), target.split(_GPU_ROWS), strict=True):
        log_probs = functional.linear(block, table, bias).float().log_softmax(dim=2)
        smoothed, *others = _cross_entropy(log_probs, labels, objective)
        if objective.agreement:
            first, second = log_probs
            smoothed = smoothed + objective.agreement / 4 * ((first.exp() - second.exp()) * (first - second)).sum()
        blocks.append((smoothed, *others))
    smoothed, plain, correct = (torch.stack(parts).sum() for parts in zip(*blocks, strict=True))
    return Losses(smoothed, plain.detach(), correct)


def _cross_entropy(log_probs: Tensor, target: Tensor, objective: Objective) -> Losses:
    passes, _, vocabulary = log_probs.shape
    plain = -log_probs.gather(2, target.expand(passes, -1)[:, :, None]).sum() / passes
    spread = objective.smoothing and objective.smoothing / (passes * vocabulary) * log_probs.sum()
    correct = (log_probs[0].argmax(dim=1) == target).sum() if objective.counts_correct else target.new_zeros(())
    return Losses((1 - objective.smoothing) * plain - spread, plain, correct)


def _add_divergence(log_probs: Tensor, weight: float) -> Tensor:
    """Turn two passes' `log_probs` into their probabilities p and q, plus the gradient by their logits of
    `weight` × Σ (p - q)(log p - log q). Return that sum."""
    ratios = log_probs[0] - log_probs[1]
    first, second = log_probs.exp_()
    gaps = first - second
    forth, back = (torch.linalg.vecdot(probs, ratios)[:, None] for probs in (first, second))
    first.mul_(torch.add(1 - weight * forth, ratios, alpha=weight)).add_(gaps, alpha=weight)
    second.mul_(torch.sub(1 + weight * back, ratios, alpha=weight)).sub_(gaps, alpha=weight)
    return weight * (forth - back).sum()


class _InBlocks(torch.autograd.Function):
    """A block's gradient is its probabilities less its labels, so it is taken at once, while they are at hand."""

    @staticmethod
    def forward(
        context: Any,
        states: Tensor,
        table: Tensor,
        bias: Tensor,
        target: Tensor,
        objective: Objective,
        wants_gradients: bool,
    ) -> tuple[Tensor, ...]:
        if wants_gradients:
            context.gradients = of_states, of_table, of_bias = [torch.zeros_like(x) for x in (states, table, bias)]
        totals = [states.new_zeros(()), states.new_zeros(()), target.new_zeros(())]
        context.passes = passes = len(states)
        step = max(_FEWEST_BLOCK_ROWS, _BLOCK_LOGITS // len(table)) // passes
        if objective.in_bf16:
            states, table = states.bfloat16(), table.bfloat16()
        for start in range(0, len(target), step):
            block, labels = states[:, start : start + step].flatten(0, 1), target[start : start + step]
            rows = bias + block @ table.T if objective.in_bf16 else torch.addmm(bias, block, table.T)
            by_pass = torch.log_softmax(rows, dim=1, out=rows).unflatten(0, (passes, -1))
            for total, part in zip(totals, _cross_entropy(by_pass, labels, objective), strict=True):
                total += part
            if objective.agreement:
                totals[0] += _add_divergence(by_pass, objective.agreement / 2) / passes
            elif wants_gradients:
                rows.exp_()
            if wants_gradients:
                rows.sub_(objective.smoothing / len(table))
                rows.scatter_add_(
                    1, labels.repeat(passes)[:, None], rows.new_full((len(rows), 1), objective.smoothing - 1)
                )
                of_bias += rows.sum(dim=0)
                if objective.in_bf16:
                    rows = rows.bfloat16()
                    of_table += rows.T @ block
                else:
                    of_table.addmm_(rows.T, block)
                of_states[:, start : start + step] = (rows @ table).unflatten(0, (passes, -1))
        context.mark_non_differentiable(*totals[1:])
        return tuple(totals)

    @staticmethod
    def backward(context: Any, scale: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        return (*(gradient * (scale / context.passes) for gradient in context.gradients), None, None, None)
