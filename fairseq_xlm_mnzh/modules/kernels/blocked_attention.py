"""Relative attention over long rows on a CPU: one head and one block of queries at a time.

A block's scores stay in the cache, and it meets fewer distances (and, if causal, fewer keys) than a whole row.
"""

import itertools
from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

BLOCK_QUERIES = 64


def _blocks(heads: int, length: int, keys: int, causal: bool) -> Iterator[tuple[int, slice, int, slice]]:
    """Yield each block's head, its queries, how many keys they see, and the columns of the table that they need."""
    for head, start in itertools.product(range(heads), range(0, length, BLOCK_QUERIES)):
        stop = min(start + BLOCK_QUERIES, length)
        later = length - stop
        if causal:
            yield head, slice(start, stop), keys - later, slice(later, None)
        else:
            yield head, slice(start, stop), keys, slice(later, later + keys + max(1, stop - start - 1))


def _by_key(by_distance: Tensor, keys: int) -> Tensor:
    """View scores [queries, B, distances] as [B, queries, keys]. Each query's keys start one column earlier."""
    queries, rows, distances = by_distance.shape
    return by_distance.as_strided((rows, queries, keys), (distances, rows * distances - 1, 1), queries - 1)


class BlockedAttention(torch.autograd.Function):
    """Relative attention with a hand-written backward pass, a block of queries at a time.

    `content` and `position` are q + u and q + v. They and the result are [H, T, B, D / H], and the keys and values are
    [H, B, S, D / H]. `table` holds the position keys.
    """

    @staticmethod
    def forward(
        context: Any,
        content: Tensor,
        position: Tensor,
        keys: Tensor,
        values: Tensor,
        table: Tensor,
        bias: Tensor | None,
        causal: bool,
    ) -> Tensor:
        heads, length, _, size = content.shape
        context.blocks = list(_blocks(heads, length, keys.size(2), causal))
        mixed, weights = torch.empty_like(content), []
        for head, queries, seen, columns in context.blocks:
            scores = _by_key(position[head, queries] @ table[head, :, columns], seen)
            scores = scores.clone(memory_format=torch.contiguous_format)
            if bias is not None:
                scores += bias[:, 0, queries, :seen]
            scores.baddbmm_(content[head, queries].transpose(0, 1), keys[head, :, :seen].mT, alpha=size**-0.5)
            weights.append(torch.softmax(scores, dim=2, out=scores))
            mixed[head, queries] = torch.bmm(scores, values[head, :, :seen]).transpose(0, 1)
        context.save_for_backward(content, position, keys, values, table, *weights)
        return mixed

    @staticmethod
    def backward(context: Any, grad_mixed: Tensor) -> tuple[Tensor | None, ...]:
        content, position, keys, values, table, *all_weights = context.saved_tensors
        scale = content.size(3) ** -0.5
        grad_content, grad_position = torch.empty_like(content), torch.empty_like(position)
        grad_keys, grad_values, grad_table = map(torch.zeros_like, (keys, values, table))
        grad_distances = content.new_empty(0)
        for (head, queries, seen, columns), weights in zip(context.blocks, all_weights, strict=True):
            grad_block, its_table = grad_mixed[head, queries].transpose(0, 1), table[head, :, columns]
            grad_values[head, :, :seen].baddbmm_(weights.mT, grad_block)
            grad_weights = torch.bmm(grad_block, values[head, :, :seen].mT)
            grad_scores = torch.ops.aten._softmax_backward_data(grad_weights, weights, 2, weights.dtype)
            torch.mul(
                torch.bmm(grad_scores, keys[head, :, :seen]).transpose(0, 1), scale, out=grad_content[head, queries]
            )
            grad_keys[head, :, :seen].baddbmm_(grad_scores.mT, content[head, queries].transpose(0, 1), alpha=scale)

            shape = (weights.size(1), len(weights), its_table.size(1))
            if grad_distances.shape != shape:  # blocks of one shape fill the same places, and leave the rest zero
                grad_distances = weights.new_zeros(shape)
            _by_key(grad_distances, seen).copy_(grad_scores)
            torch.mm(grad_distances.flatten(0, 1), its_table.T, out=grad_position[head, queries].flatten(0, 1))
            grad_table[head, :, columns].addmm_(position[head, queries].flatten(0, 1).T, grad_distances.flatten(0, 1))
        return grad_content, grad_position, grad_keys, grad_values, grad_table, None, None
