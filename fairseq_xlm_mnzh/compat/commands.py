"""Changes to fairseq's commands that this plugin needs, applied when its tasks are registered."""

import functools
import itertools
import sys
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from types import TracebackType
from typing import Any

import numpy as np
import torch
from fairseq.binarizer import VocabularyDatasetBinarizer
from torch.multiprocessing.spawn import ProcessRaisedException

from ..errors import UserError
from ..files import print_in_utf8
from . import resuming, runtime


@functools.cache
def apply(read_lines: Callable[[str], Iterator[str]]) -> None:
    runtime.apply()  # already done, unless fairseq was imported with the hook missing
    print_in_utf8()
    _show_user_errors_plainly()
    resuming.apply()
    _encode_lines_at_once()
    _read_interactive_lines_whole(read_lines)
    # fairseq uses an autocast spelling that torch has deprecated.
    warnings.filterwarnings("ignore", message=r"`torch\.cuda\.amp\.autocast")


def _show_user_errors_plainly() -> None:
    """fairseq's commands catch nothing, so a mistyped option would end in a traceback."""
    show_traceback = sys.excepthook

    def show(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        if isinstance(error, UserError):
            print(f"error: {error}", file=sys.stderr)
        elif isinstance(error, ProcessRaisedException) and (message := str(error).partition(".UserError: ")[2]):
            print(f"error: {message.strip()}", file=sys.stderr)  # from a process that fairseq spawned for a GPU
        else:
            show_traceback(kind, error, traceback)

    sys.excepthook = show


def _encode_lines_at_once() -> None:
    """fairseq-preprocess fills a tensor id by id, which is slow on millions of lines."""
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
    """fairseq-interactive ends a line at any CR, keeps a byte-order mark and strips Mongolian connectors."""
    interactive: Any = sys.modules.get("fairseq_cli.interactive")
    main_spec = getattr(sys.modules["__main__"], "__spec__", None)
    if main_spec is not None and main_spec.name == "fairseq_cli.interactive":
        interactive = sys.modules["__main__"]
    if interactive is None:
        return

    def buffered_read(path: str, buffer_size: int) -> Iterator[list[str]]:
        lines = (line.strip(" \t") for line in read_lines(path))
        while buffer := list(itertools.islice(lines, buffer_size)):
            yield buffer

    interactive.buffered_read = buffered_read
