"""Explains in one message why an optimiser or a schedule cannot start.

Given options that do not fit, fairseq's own raise errors of many kinds, often with no text.
"""

import functools
from collections.abc import Callable
from typing import Any

from fairseq import optim
from fairseq.optim import lr_scheduler

from ..errors import UserError

_COMPLAINTS = (AssertionError, ValueError, TypeError, NameError, SyntaxError, ImportError, ArithmeticError)


def apply() -> None:
    """Have fairseq's builders of optimisers and schedules raise a UserError in place of those errors."""
    optim.build_optimizer = _explaining(optim.build_optimizer, "--optimizer")
    lr_scheduler.build_lr_scheduler = _explaining(lr_scheduler.build_lr_scheduler, "--lr-scheduler")


def _explaining(build: Callable[..., Any], option: str) -> Callable[..., Any]:
    @functools.wraps(build)
    def build_or_explain(cfg: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return build(cfg, *args, **kwargs)
        except _COMPLAINTS as error:
            cause = " ".join(str(error).split()) or "an option that it needs is missing or out of range"
            raise UserError(
                f"{option} {getattr(cfg, '_name', '')} cannot start: {cause.rstrip('.')}. "
                "Check its options, which --help lists, or choose another."
            ) from error

    return build_or_explain
