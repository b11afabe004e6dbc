"""Applies the changes to fairseq's commands that this plugin needs, when its tasks are registered."""

import functools
import itertools
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from fairseq.binarizer import VocabularyDatasetBinarizer

from . import exit_hooks, optimising, outputs, plugin, resuming, runtime


@functools.cache
def apply(read_lines: Callable[[str], Iterator[str]]) -> None:
    """Change fairseq's commands, once. `read_lines` yields the lines of a path, and is to serve fairseq-interactive."""
    runtime.apply()  # already done, unless fairseq was imported with the hook missing
    resuming.apply()
    outputs.apply()
    optimising.apply()
    _encode_lines_at_once()
    _read_interactive_lines_whole(read_lines)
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


def _read_interactive_lines_whole(read_lines: Callable[[str], Iterator[str]]) -> None:
    """Have fairseq-interactive read its input with `read_lines`.

    Its own reader ends a line at any CR, keeps a byte-order mark and strips Mongolian connectors.
    """
    interactive = plugin.command_module("interactive")
    if interactive is None:
        return

    def buffered_read(path: str, buffer_size: int) -> Iterator[list[str]]:
        lines = (line.strip(" \t") for line in read_lines(path))
        while buffer := list(itertools.islice(lines, buffer_size)):
            yield buffer

    interactive.buffered_read = buffered_read
