"""The output layer with its loss. Logits are the largest tensor of a pass, so they never exist all at once."""

import math
from typing import Any, NamedTuple

import torch
from torch import Tensor

from ..text.tokenising.subwords import UNK
from .kernels.operations import log_softmax_over, multiply, weight_gradient
from .tensors import to_device

_CPU_BLOCK_LOGITS, _FEWEST_BLOCK_ROWS = 1 << 20, 256  # to stay in the cache, and still make efficient products
GPU_BLOCK_LOGITS = 1 << 26  # large enough that a batch has few blocks, and so few kernels


class Losses(NamedTuple):
    """The losses of a batch, summed over its tokens. Only the label-smoothed one has a gradient."""

    smoothed: Tensor
    plain: Tensor
    correct: Tensor  # zero unless asked for


class LossOptions(NamedTuple):
    """The settings of the loss."""

    smoothing: float = 0.0  # the share of each label that is spread over the vocabulary
    counts_correct: bool = False
    r_drop: float = 0.0  # R-Drop's α: the weight of the divergence between two passes
    in_bf16: bool = False  # the products, on a CPU


class TargetVocabulary(NamedTuple):
    """Restricts the softmax to one language's subwords. Any other target counts as <unk>, which no search writes."""

    ids: Tensor
    columns: Tensor  # [vocabulary]: the index of each subword among the `ids`

    @classmethod
    def of(cls, allowed: Tensor) -> "TargetVocabulary":
        """Return the subwords that the mask `allowed` marks, and <unk>."""
        kept = allowed.clone()
        kept[UNK] = True
        columns = kept.cumsum(dim=0) - 1
        return cls(kept.nonzero()[:, 0], torch.where(kept, columns, columns[UNK]))

    def restrict(self, logits: Tensor) -> Tensor:
        """Give the other subwords equal shares of <unk>'s probability, since their own logits were never trained."""
        is_other = to_device(self.columns == self.columns[UNK], logits.device)
        return torch.where(is_other, logits[..., UNK, None] - math.log(1 + len(self.columns) - len(self.ids)), logits)


def output_losses(states: Tensor, table: Tensor, bias: Tensor, target: Tensor, options: LossOptions) -> Losses:
    """Return the cross-entropy of `target` [N], as a mean over the passes of `states` [passes, N, D].

    The output layer is the token `table` with a `bias`.
    """
    device = states.device.type
    product_type = torch.bfloat16 if options.in_bf16 else states.dtype
    if torch.is_autocast_enabled(device):
        product_type = torch.get_autocast_dtype(device)
    wants_gradients = torch.is_grad_enabled() and states.requires_grad
    with torch.autocast(device, enabled=False):
        return Losses(*_InBlocks.apply(states, table, bias, target, options, product_type, wants_gradients))


def _cross_entropy(log_probs: Tensor, target: Tensor, options: LossOptions) -> Losses:
    passes, _, vocabulary = log_probs.shape
    plain = -log_probs.gather(2, target.expand(passes, -1)[:, :, None]).sum() / passes
    smoothed = (1 - options.smoothing) * plain
    if options.smoothing:
        smoothed = smoothed - options.smoothing / (passes * vocabulary) * log_probs.sum()
    correct = (log_probs[0].argmax(dim=1) == target).sum() if options.counts_correct else target.new_zeros(())
    return Losses(smoothed, plain, correct)


def _add_divergence(log_probs: Tensor, weight: float) -> Tensor:
    """Return R-Drop's term, `weight` × Σ (p - q)(log p - log q), for the `log_probs` of two passes.

    It overwrites them with the probabilities p and q, each plus the gradient of that term by its logits.
    """
    ratios = log_probs[0] - log_probs[1]
    first, second = log_probs.exp_()
    gaps = first - second
    forth, back = (torch.linalg.vecdot(probs, ratios)[:, None] for probs in (first, second))
    first.mul_(torch.add(1 - weight * forth, ratios, alpha=weight)).add_(gaps, alpha=weight)
    second.mul_(torch.sub(1 + weight * back, ratios, alpha=weight)).sub_(gaps, alpha=weight)
    return weight * (forth - back).sum()


def _logits(states: Tensor, table: Tensor, bias: Tensor) -> Tensor:
    """Return logits in fp32, whichever type the product is taken in."""
    return multiply(states, table, bias) if states.dtype == bias.dtype else bias + states @ table.T


def _subtract_labels(probs: Tensor, labels: Tensor, smoothing: float) -> None:
    """Turn probabilities [N, vocabulary] into the gradient of their logits, by taking away the smoothed labels."""
    probs.sub_(smoothing / probs.size(1))
    probs.scatter_add_(1, labels[:, None], probs.new_full((len(probs), 1), smoothing - 1))


class _Gradients:
    """The gradients of the output layer's states, table and bias, summed in fp32 over the blocks."""

    def __init__(self, states: Tensor, table: Tensor) -> None:
        self._table = table
        self._grad_states = torch.zeros_like(states, dtype=torch.float32)
        self._grad_table: Tensor | None = None
        self._grad_bias = self._grad_states.new_zeros(len(table))

    def add(self, grad_logits: Tensor, block: Tensor, span: slice) -> None:
        self._grad_bias += grad_logits.sum(dim=0)
        grad_logits = grad_logits.to(block.dtype)
        grad_table = weight_gradient(grad_logits, block)
        self._grad_table = grad_table.float() if self._grad_table is None else self._grad_table.add_(grad_table)
        self._grad_states[:, span] = multiply(grad_logits, self._table.T).unflatten(0, (len(self._grad_states), -1))

    def all(self) -> tuple[Tensor, Tensor, Tensor]:
        grad_table = torch.zeros_like(self._table) if self._grad_table is None else self._grad_table
        return self._grad_states, grad_table, self._grad_bias


class _InBlocks(torch.autograd.Function):
    """The loss and its gradients, a block of tokens at a time.

    The gradient of a block's logits is its probabilities less its labels, so it is taken while they are at hand.
    Products are taken in `product_type`, and all else in fp32. autograd gives each gradient the type of its input.
    """

    @staticmethod
    def forward(
        context: Any,
        states: Tensor,
        table: Tensor,
        bias: Tensor,
        target: Tensor,
        options: LossOptions,
        product_type: torch.dtype,
        wants_gradients: bool,
    ) -> tuple[Tensor, ...]:
        states, table, bias = states.to(product_type), table.to(product_type), bias.float()
        totals = [bias.new_zeros(()), bias.new_zeros(()), target.new_zeros(())]
        context.passes = passes = len(states)
        gradients = _Gradients(states, table) if wants_gradients else None
        block_logits = _CPU_BLOCK_LOGITS if states.is_cpu else GPU_BLOCK_LOGITS
        step = max(_FEWEST_BLOCK_ROWS, block_logits // len(table)) // passes
        for start in range(0, len(target), step):
            span = slice(start, start + step)
            block, labels = states[:, span].flatten(0, 1), target[span]
            rows = log_softmax_over(_logits(block, table, bias))
            by_pass = rows.unflatten(0, (passes, -1))
            for total, part in zip(totals, _cross_entropy(by_pass, labels, options), strict=True):
                total += part
            if options.r_drop:
                totals[0] += _add_divergence(by_pass, options.r_drop / 2) / passes
            elif gradients is not None:
                rows.exp_()
            if gradients is not None:
                _subtract_labels(rows, labels.repeat(passes), options.smoothing)
                gradients.add(rows, block, span)
            del rows, by_pass  # or the next block's logits would lie beside these
        context.gradients = None if gradients is None else gradients.all()
        context.mark_non_differentiable(*totals[1:])
        return tuple(totals)

    @staticmethod
    def backward(context: Any, scale: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        scale = scale / context.passes
        return (*(gradient * scale for gradient in context.gradients), None, None, None, None)
