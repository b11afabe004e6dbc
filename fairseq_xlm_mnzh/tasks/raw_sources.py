"""Gets the raw text of sources to `inference_step`, although fairseq's commands pass tokens around."""

from collections import defaultdict, deque
from typing import Any

import numpy as np

from ..data.batches import Batch
from ..data.pairs import TranslationPairs
from ..inference.preprocessing import Segment
from ..text.pipeline import TextPipeline
from ..text.tokenising.subwords import PAD


class HeldOutPairs(TranslationPairs):
    """Validation or test pairs, whose batches hold the raw text of their sources as well."""

    raw_sources: list[str]

    def build(self, plan: np.ndarray, *args: Any, **kwargs: Any) -> Batch:
        batch = super().build(plan, *args, **kwargs)
        if batch:
            batch["raw_sources"] = [self.raw_sources[row] for row in batch["id"].tolist()]
        return batch


class RawSources:
    """Finds the segments of a batch of fairseq's.

    fairseq-interactive hands `inference_step` nothing but tokens, so its lines wait here under theirs.
    """

    def __init__(self, pipeline: TextPipeline) -> None:
        self._pipeline = pipeline
        # Lines with the same tokens have the same length, so batches keep them in the order in which they were read.
        self._waiting: dict[tuple[int, ...], deque[tuple[str, str]]] = defaultdict(deque)

    def expect(self, tokens: list[int], name: str, line: str) -> None:
        """Keep a line and its name until a batch has a row with these tokens."""
        self._waiting[tuple(tokens)].append((name, line))

    def segments(self, sample: Batch) -> list[tuple[str, Segment]]:
        """Return each row's name and segment. It is decoded only where no raw text was kept, as of training data."""
        given = sample["net_input"]
        count = len(given["src_tokens"])
        is_stored = "id" in sample
        numbers = sample["id"].tolist() if is_stored else range(count)
        names = [f"S-{number}" for number in numbers]
        if "raw_sources" in sample:
            named = list(zip(names, sample["raw_sources"], strict=True))
        else:
            named = list(map(self._line_of, names, given["src_tokens"].tolist()))
        # Stored rows that are in no document stand alone, whereas fairseq-interactive's lines follow one another.
        starts = given["starts"].tolist() if "starts" in given else [is_stored] * count
        return [(name, Segment(text, opens)) for (name, text), opens in zip(named, starts, strict=True)]

    def _line_of(self, name: str, row: list[int]) -> tuple[str, str]:
        tokens = tuple(token for token in row if token != PAD)
        if tokens not in self._waiting:
            return name, self._pipeline.decode(tokens)
        line = self._waiting[tokens].popleft()
        if not self._waiting[tokens]:
            del self._waiting[tokens]
        return line
