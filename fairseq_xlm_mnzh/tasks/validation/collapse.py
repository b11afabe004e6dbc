"""Gathers the signals of a collapsed translator over the batches and devices of a validation."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from ...criterions import meters
from ...scoring.collapse import SIGNALS, collapse_counts, collapse_warnings
from ...text.pipeline import Language


class CollapseSignals:
    """Counts, logs and warns of the signs of collapse in each direction.

    `target_languages` maps each direction, such as mn-zh, to its target language.
    """

    def __init__(self, target_languages: Mapping[str, Language]) -> None:
        self._targets = target_languages
        self._seen: dict[tuple[str, str], set[str]] = defaultdict(set)

    def start(self) -> None:
        """Begin a validation, by forgetting the lines of the last one."""
        self._seen.clear()

    def logging_output(self, direction: str, sources: Sequence[str], outputs: Sequence[str]) -> dict[str, int]:
        """Return the counts of one batch of `sources` and their translations. All devices must call this together."""
        counts = collapse_counts(sources, outputs, self._targets[direction])
        counts |= self._count_new(direction, {"new_sources": set(sources), "new_outputs": set(outputs)})
        return meters.spread(counts, direction, self._targets)

    def _count_new(self, direction: str, lines: dict[str, set[str]]) -> dict[str, int]:
        """Count the lines of each set that neither an earlier batch nor a device of a lower rank has had."""
        batches: list[Any] = [(direction, lines)]
        own_rank = 0
        if torch.distributed.is_initialized():
            own_rank = torch.distributed.get_rank()
            batches = [None] * torch.distributed.get_world_size()
            torch.distributed.all_gather_object(batches, (direction, lines))
        counts = {}
        for rank, (its_direction, its_lines) in enumerate(batches):
            for quantity, distinct_lines in its_lines.items():
                seen = self._seen[its_direction, quantity]
                if rank == own_rank:
                    counts[quantity] = len(distinct_lines - seen)
                seen.update(distinct_lines)
        return counts

    def log(self, directions: Sequence[str]) -> None:
        """Log every signal for each of the `directions`, once the criterion has added up the counts."""
        for signal in SIGNALS:
            formula = meters.ratio(signal.numerator, signal.denominator, signal.factor)
            for direction in directions:
                meters.log_metric(f"{signal.name}_{direction}", [direction], formula, priority=25)

    def warnings(self, figures: Mapping[str, Any]) -> Iterator[str]:
        """Yield a warning for each unhealthy signal among the logged `figures` of a validation."""
        for direction in self._targets:
            yield from collapse_warnings(direction, figures)
