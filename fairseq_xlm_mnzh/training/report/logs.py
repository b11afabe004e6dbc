"""Reads the train.log of a stage, in fairseq's simple or JSON format. It may end in mid-line."""

import json
import math
import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path

Figures = dict[str, float]
Curves = dict[str, dict[int, float]]  # each figure's values, by update

_LINE = re.compile(r"(\d{4}-\d\d-\d\d \d\d:\d\d:\d\d) \| (\w+) \| ([\w.]+) \| (.*)")
_FIGURE = re.compile(r"(?<![\w-])([\w-]+)[ =](-?[\d.]+(?:e[+-]?\d+)?)(?:,| \||$)")
_ERROR = re.compile(r"(?:\[rank\d+\]: )?(?:error|[\w.]*(?:Error|Exception)): .*|fairseq-train ended with status \d+")
_NUMBER = re.compile(r"[\d.]+")
_MOST_WARNINGS = 10
_LONGEST_SILENCE = timedelta(hours=1)  # a longer one between two lines is a stop, and no time of training


@dataclass
class TrainingLog:
    """What the log of a stage tells: its curves, its warnings, how far it got and how it ended."""

    training: Curves = field(default_factory=lambda: defaultdict(dict))
    validation: Curves = field(default_factory=lambda: defaultdict(dict))
    warnings: list[str] = field(default_factory=list)  # the latest of each kind, with its update
    updates: int = 0
    errors: list[str] = field(default_factory=list)  # those after its last line of training
    time: timedelta = timedelta()
    last_heard: datetime | None = None


def read_log(path: Path) -> TrainingLog:
    """Read a train.log. Where a resumed run repeats updates, the later figures hold."""
    log = TrainingLog()
    warnings: dict[str, str] = {}  # by their text without its numbers
    with path.open(encoding="utf-8", errors="replace") as file:
        for line in file:
            if error := _ERROR.match(line):
                log.errors.append(error[0])
            found = _LINE.match(line)
            if not found or not line.endswith("\n"):
                continue
            stamp, level, logger, text = found.groups()
            _add_time(log, stamp)
            if level == "WARNING":
                kind = _NUMBER.sub("", text)
                warnings.pop(kind, None)
                warnings[kind] = f"At update {log.updates:,}: {text}"
            elif logger in ("train_inner", "valid"):
                log.errors.clear()
                _add_figures(log, _figures(text, logger), is_validation=logger == "valid")
    log.warnings = list(warnings.values())[-_MOST_WARNINGS:]
    return log


def _add_time(log: TrainingLog, stamp: str) -> None:
    try:
        now = datetime.fromisoformat(stamp)
    except ValueError:
        return
    if log.last_heard is not None and timedelta() < now - log.last_heard < _LONGEST_SILENCE:
        log.time += now - log.last_heard
    log.last_heard = now


def _add_figures(log: TrainingLog, figures: Figures, is_validation: bool) -> None:
    if "num_updates" not in figures:
        return
    log.updates = int(figures["num_updates"])
    curves = log.validation if is_validation else log.training
    for figure, value in figures.items():
        curves[figure][log.updates] = value


def _figures(text: str, tag: str) -> Figures:
    try:
        given = json.loads(text).items() if text.startswith("{") else _FIGURE.findall(text)
        numbers = {name.removeprefix(f"{tag}_"): float(value) for name, value in given if value not in (None, "None")}
    except (ValueError, TypeError):
        return {}
    return {name: value for name, value in numbers.items() if math.isfinite(value)}
