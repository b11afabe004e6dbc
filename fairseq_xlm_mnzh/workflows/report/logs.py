"""Reads the train.log of a stage, in fairseq's simple or JSON format. It may end in mid-line."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

Figures = dict[str, float]
Curves = dict[str, dict[int, float]]  # each figure's values, by update

_LINE = re.compile(r"[\d :-]{19} \| (\w+) \| ([\w.]+) \| (.*)")
_FIGURE = re.compile(r"([\w-]+)[ =](-?[\d.]+(?:e[+-]?\d+)?)(?:,| \||$)")
_MOST_WARNINGS = 10


@dataclass
class TrainingLog:
    """The curves of a stage, its latest warnings, and the number of updates that it has made."""

    training: Curves = field(default_factory=lambda: defaultdict(dict))
    validation: Curves = field(default_factory=lambda: defaultdict(dict))
    warnings: list[str] = field(default_factory=list)  # of collapse, only those of the latest validation
    updates: int = 0


def read_log(path: Path) -> TrainingLog:
    """Read a train.log. Where a resumed run repeats updates, the later figures hold."""
    log = TrainingLog()
    with path.open(encoding="utf-8", errors="replace") as file:
        for line in file:
            found = _LINE.match(line)
            if not found or not line.endswith("\n"):
                continue
            level, logger, text = found.groups()
            if level == "WARNING" and text not in log.warnings:
                log.warnings = [*log.warnings, text][-_MOST_WARNINGS:]
            elif logger in ("train_inner", "valid"):
                _add_figures(log, _figures(text, logger), is_validation=logger == "valid")
    return log


def _add_figures(log: TrainingLog, figures: Figures, is_validation: bool) -> None:
    if "num_updates" not in figures:
        return
    log.updates = int(figures["num_updates"])
    curves = log.validation if is_validation else log.training
    for figure, value in figures.items():
        curves[figure][log.updates] = value
    if is_validation:
        log.warnings = [warning for warning in log.warnings if "has collapsed" not in warning]


def _figures(text: str, tag: str) -> Figures:
    try:
        given = json.loads(text).items() if text.startswith("{") else _FIGURE.findall(text)
        numbers = {name.removeprefix(f"{tag}_"): float(value) for name, value in given if value not in (None, "None")}
    except (ValueError, TypeError):
        return {}
    return {name: value for name, value in numbers.items() if math.isfinite(value)}
