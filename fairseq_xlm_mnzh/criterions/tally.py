"""The earlier name of `meters`."""

from ..meters import add_up, groups_with, log_figure, log_overall_and_by_group, perplexity, ratio, spread, sums_over

__all__ = [
    "add_up",
    "groups_with",
    "log_figure",
    "log_overall_and_by_group",
    "perplexity",
    "ratio",
    "spread",
    "sums_over",
]
