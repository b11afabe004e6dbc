"""Applies the changes to fairseq's commands that this plugin needs, when its tasks are registered."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from fairseq import optim
from fairseq.binarizer import VocabularyDatasetBinarizer
from fairseq.optim import lr_scheduler

from ..errors import UserError
from ..formats.plain_text import read_lines
from . import exit_hooks, failed_updates, half_precision, outputs, plugin, resuming, runtime


@functools.cache
def apply() -> None:
    """Change fairseq's commands, once."""
    runtime.apply()  # already done, unless fairseq was imported with the hook missing
    resuming.apply()
    half_precision.apply()
    failed_updates.apply()
    outputs.apply()
    optim.build_optimizer = _explaining(optim.build_optimizer, "--optimizer")
    lr_scheduler.build_lr_scheduler = _explaining(lr_scheduler.build_lr_scheduler, "--lr-scheduler")
    _encode_lines_at_once()
    _read_interactive_lines_whole()
    if plugin.is_in_command():
        exit_hooks.take_over_process()


def _encode_lines_at_once() -> None:
    """Have fairseq-preprocess turn a line of known words into a tensor in one step.

    It fills the tensor id by id, which is slow on millions of lines.
    """
    binarize_line = VocabularyDatasetBinarizer.binarize_line

    def binarize_known_words(self: Any, line: str, summary: Any) -> torch.Tensor:
        ids = list(map(self.dict.indices.get, self.tokenize(line)))
        if None in ids or self.reverse_order or self.already_numberized or not self.append_eos:
            return binarize_line(self, line, summary)
        summary.replaced = summary.replaced or Counter()
        summary.num_seq += 1
        summary.num_tok += len(ids) + 1
        return torch.from_numpy(np.array([*ids, self.dict.eos_index], dtype=np.int32))

    VocabularyDatasetBinarizer.binarize_line = binarize_known_words


def _read_interactive_lines_whole() -> None:
    """Have fairseq-interactive read its input with our reader of lines.

    Its own reader ends a line at any CR, keeps a byte-order mark and strips Mongolian connectors.
    """
    interactive = plugin.command_module("interactive")
    if interactive is None:
        return

    def buffered_read(path: str, buffer_size: int) -> Iterator[list[str]]:
        lines = (line.strip(" \t") for line in read_lines(path, cuts=True))
        while buffer := list(itertools.islice(lines, buffer_size)):
            yield buffer

    interactive.buffered_read = buffered_read


def _explaining(build: Callable[..., Any], option: str) -> Callable[..., Any]:
    """Have a builder of optimisers or schedules raise a UserError that names its `option`.

    Given options that do not fit, fairseq's own raise errors of many kinds, often with no text.
    """

    @functools.wraps(build)
    def build_or_explain(cfg: Any, *args: Any, **kwargs: Any) -> Any:
        try:
            return build(cfg, *args, **kwargs)
        except (AssertionError, ValueError, TypeError, NameError, SyntaxError, ImportError, ArithmeticError) as error:
            cause = " ".join(str(error).split()) or "an option that it needs is missing or out of range"
            raise UserError(
                f"{option} {getattr(cfg, '_name', '')} cannot start: {cause.rstrip('.')}. "
                "Check its options, which --help lists, or choose another."
            ) from error

    return build_or_explain
