"""Figures as ratios of sums, so that they are exact over any number of batches and devices.

A logging output has the key "QUANTITY:GROUP" for every group (a language or a pair), whichever one its batch
held, because all devices must log the same keys.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from fairseq.logging import metrics
from fairseq.logging.meters import MetersDict
from torch import Tensor

# The sum of a quantity since the log line began, for the group or groups that a figure describes.
Sums = Callable[[str], float]
Formula = Callable[[Sums], float | None]


def spread(values: Mapping[str, Any], group: str, groups: Iterable[str]) -> dict[str, Any]:
    """Key the values by `group`, with zeros of the same type for the other groups."""
    zeros = {quantity: value * 0 for quantity, value in values.items()}
    return {
        f"{quantity}:{other}": value if other == group else zeros[quantity]
        for quantity, value in values.items()
        for other in groups
    }


def add_up(logging_outputs: Sequence[Mapping[str, Any]]) -> None:
    """Add the grouped values to fairseq's hidden meters."""
    keys = [key for key in logging_outputs[0] if ":" in key]
    values = [[output[key] for output in logging_outputs] for key in keys]
    tensors = [value for own in values for value in own if isinstance(value, Tensor)]
    fetched = iter(torch.stack(tensors).tolist() if tensors else [])  # in one go, so that a GPU is waited for once
    for key, own in zip(keys, values, strict=True):
        total = sum(next(fetched) if isinstance(value, Tensor) else value for value in own)
        metrics.log_scalar_sum(f"_{key}", float(total))


def groups_with(quantity: str, logging_outputs: Sequence[Mapping[str, Any]]) -> list[str]:
    return [key.partition(":")[2] for key in logging_outputs[0] if key.startswith(f"{quantity}:")]


def sums_over(meters: MetersDict, groups: Sequence[str]) -> Sums:
    return lambda quantity: sum(meters[f"_{quantity}:{group}"].sum for group in groups)


def log_figure(name: str, groups: Sequence[str], formula: Formula, digits: int = 2, priority: int = 20) -> None:
    """Log a figure of the sums over `groups`. Only a derived meter can pick the best checkpoint."""

    def value(meters: MetersDict) -> float | None:
        figure = formula(sums_over(meters, groups))
        return None if figure is None else round(figure, digits)

    metrics.log_derived(name, value, priority)


def log_overall_and_by_group(name: str, groups: Sequence[str], formula: Formula) -> None:
    log_figure(name, groups, formula)
    for group in groups:
        log_figure(f"{name}_{group}", [group], formula, priority=21)


def ratio(top: str, bottom: str, factor: float) -> Formula:
    return lambda sums: factor * sums(top) / sums(bottom) if sums(bottom) else None


def perplexity(sums: Sums) -> float | None:
    return math.exp(min(sums("nll") / sums("scored"), 100)) if sums("scored") else None
