"""A stage's curves, as SVG images: one for each figure, with a line for each language or direction."""

import base64
import io
from collections.abc import Iterator
from typing import NamedTuple

from matplotlib.figure import Figure
from matplotlib.ticker import LogFormatter, MaxNLocator

from .logs import Curves, TrainingLog

PROGRESS = {
    "ppl": "Perplexity",
    "acc": "Accuracy, %",
    "retrieval": "Sentence retrieval, %",
    "bleu": "BLEU",
    "chrf": "chrF",
    "round_trip": "Round-trip chrF",
}
SIGNALS = {
    "wrong_script": "In the wrong script, %",
    "copy": "Copies of the input, %",
    "distinct": "Distinct outputs, %",
    "length_ratio": "Length ratio",
}
_MOST_POINTS = 400


class Chart(NamedTuple):
    title: str
    image: str  # a data address
    latest: dict[str, float]


def progress_charts(log: TrainingLog) -> list[Chart]:
    losses = {
        name: own["loss"]
        for name, own in (("training", log.training), ("validation", log.validation))
        if own.get("loss")
    }
    return [_chart("Loss, bits", losses) for _ in range(bool(losses))] + list(validation_charts(log, PROGRESS))


def validation_charts(log: TrainingLog, titles: dict[str, str]) -> Iterator[Chart]:
    for figure, title in titles.items():
        prefix = f"{figure}_"
        if curves := {
            name.removeprefix(prefix): own for name, own in log.validation.items() if name.startswith(prefix)
        }:
            yield _chart(title, curves, is_logarithmic=figure == "ppl")


def _chart(title: str, curves: Curves, is_logarithmic: bool = False) -> Chart:
    figure = Figure(figsize=(4, 2.6), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        points = sorted(curve.items())[:: -(1 + len(curve) // _MOST_POINTS)]
        axes.plot(*zip(*points, strict=True), label=name, marker="." if len(points) < 40 else "")
    if is_logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter(labelOnlyBase=False))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_xlabel("updates")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    figure.savefig(image := io.BytesIO(), format="svg", metadata={"Date": None})
    latest = {name: curve[max(curve)] for name, curve in curves.items()}
    return Chart(title, f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}", latest)
