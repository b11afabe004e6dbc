"""Logs the metrics of training and validation for each group of batches, through fairseq's meters.

A group is a language, a pair or a direction. A criterion or task counts quantities in each batch, such as "correct" and
"scored", and a metric is a formula of their sums. It is therefore exact over any number of batches and devices.

A batch's logging output has the key "QUANTITY:GROUP" for every group, whichever one the batch held, because all devices
must log the same keys.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import torch
from fairseq.logging import metrics
from fairseq.logging.meters import MetersDict
from torch import Tensor

# Gives the sum of a quantity since the last line of the log, over the groups that a metric describes.
Sums = Callable[[str], float]
# Computes a metric from those sums, or None if nothing was counted.
Formula = Callable[[Sums], float | None]

_HIGHEST_MEAN_NLL = 100  # so that the perplexity of a diverged model does not overflow


def spread(values: Mapping[str, Any], group: str, groups: Iterable[str]) -> dict[str, Any]:
    """Return the logging output of a batch of one `group`: its `values`, and zeros for the other `groups`."""
    zeros = {quantity: value * 0 for quantity, value in values.items()}
    return {
        f"{quantity}:{other}": value if other == group else zeros[quantity]
        for quantity, value in values.items()
        for other in groups
    }


def add_up(logging_outputs: Sequence[Mapping[str, Any]]) -> None:
    """Add the grouped quantities of some batches to fairseq's meters, under names that it does not print."""
    keys = [key for key in logging_outputs[0] if ":" in key]
    values_by_key = {key: [output[key] for output in logging_outputs] for key in keys}
    tensors = [value for values in values_by_key.values() for value in values if isinstance(value, Tensor)]
    # All tensors are fetched in one go, so that a GPU is waited for only once.
    fetched = iter(torch.stack(tensors).tolist() if tensors else [])
    for key, values in values_by_key.items():
        total = sum(next(fetched) if isinstance(value, Tensor) else value for value in values)
        metrics.log_scalar_sum(f"_{key}", float(total))


def groups_with(quantity: str, logging_outputs: Sequence[Mapping[str, Any]]) -> list[str]:
    """Return the groups for which the logging outputs count a `quantity`."""
    return [key.partition(":")[2] for key in logging_outputs[0] if key.startswith(f"{quantity}:")]


def sums_over(meters: MetersDict, groups: Sequence[str]) -> Sums:
    """Return a function that gives a quantity's sum over `groups`, from the `meters` that `add_up` filled."""
    return lambda quantity: sum(meters[f"_{quantity}:{group}"].sum for group in groups)


def log_metric(name: str, groups: Sequence[str], formula: Formula, digits: int = 2, priority: int = 20) -> None:
    """Log the metric `name`, which `formula` computes from the sums over `groups`.

    It is rounded to `digits`, and metrics of a lower `priority` are printed first. It is logged as a derived meter,
    since fairseq can choose the best checkpoint by no other kind.
    """

    def value(meters: MetersDict) -> float | None:
        metric = formula(sums_over(meters, groups))
        return None if metric is None else round(metric, digits)

    metrics.log_derived(name, value, priority)


def log_overall_and_by_group(name: str, groups: Sequence[str], formula: Formula) -> None:
    """Log a metric over all the `groups` as `name`, and for each of them as `name_GROUP`."""
    log_metric(name, groups, formula)
    for group in groups:
        log_metric(f"{name}_{group}", [group], formula, priority=21)


def ratio(top: str, bottom: str, factor: float) -> Formula:
    """Return the formula for `factor` times the sum of the quantity `top` over that of `bottom`."""

    def formula(sums: Sums) -> float | None:
        if not sums(bottom):
            return None
        return factor * sums(top) / sums(bottom)

    return formula


def perplexity(sums: Sums) -> float | None:
    """Compute the perplexity from the quantities "nll", in nats, and "scored", the number of targets."""
    if not sums("scored"):
        return None
    return math.exp(min(sums("nll") / sums("scored"), _HIGHEST_MEAN_NLL))
