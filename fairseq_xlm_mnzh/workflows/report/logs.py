"""What the train.log of a stage says, in fairseq's simple or JSON format. It may end in mid-line."""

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
    training: Curves = field(default_factory=lambda: defaultdict(dict))
    validation: Curves = field(default_factory=lambda: defaultdict(dict))
    warnings: list[str] = field(default_factory=list)  # of collapse, only those of the latest validation
    updates: int = 0


def read_log(path: Path) -> TrainingLog:
    """Where a resumed run repeats updates, the later figures hold."""
    log = TrainingLog()
    with path.open(encoding="utf-8", errors="replace") as file:
        for level, name, text in (found.groups() for line in file if line[-1] == "\n" and (found := _LINE.match(line))):
            if level == "WARNING" and text not in log.warnings:
                log.warnings = [*log.warnings, text][-_MOST_WARNINGS:]
            elif name in ("train_inner", "valid") and "num_updates" in (figures := _figures(text, name)):
                log.updates = int(figures["num_updates"])
                for figure, value in figures.items():
                    (log.validation if name == "valid" else log.training)[figure][log.updates] = value
                if name == "valid":
                    log.warnings = [warning for warning in log.warnings if "has collapsed" not in warning]
    return log


def _figures(text: str, tag: str) -> Figures:
    try:
        given = json.loads(text).items() if text.startswith("{") else _FIGURE.findall(text)
        numbers = {name.removeprefix(f"{tag}_"): float(value) for name, value in given if value not in (None, "None")}
    except (ValueError, TypeError):
        return {}
    return {name: value for name, value in numbers.items() if math.isfinite(value)}
