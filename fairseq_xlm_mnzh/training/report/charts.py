"""Draws a stage's curves as SVG images: one for each figure, with a line for each language or direction."""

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
    """One image for the page, with the latest value of each of its lines."""

    title: str
    image: str  # a data: URL
    latest: dict[str, float]


def progress_charts(log: TrainingLog) -> list[Chart]:
    """Return the chart of the loss, and then one for each measure of progress that the log has."""
    losses = {}
    for name, curves in (("training", log.training), ("validation", log.validation)):
        if curves.get("loss"):
            losses[name] = curves["loss"]
    charts = []
    if losses:
        charts.append(_chart("Loss, bits", losses))
    charts += validation_charts(log, PROGRESS)
    return charts


def validation_charts(log: TrainingLog, titles: dict[str, str]) -> Iterator[Chart]:
    """Yield a chart for each figure in `titles` that validation logged by language or direction, such as bleu_mn-zh."""
    for figure, title in titles.items():
        prefix = f"{figure}_"
        curves = {name.removeprefix(prefix): curve for name, curve in log.validation.items() if name.startswith(prefix)}
        if curves:
            yield _chart(title, curves, is_logarithmic=figure == "ppl")


def _chart(title: str, curves: Curves, is_logarithmic: bool = False) -> Chart:
    figure = Figure(figsize=(4, 2.6), layout="constrained")
    axes = figure.subplots()
    for name, curve in curves.items():
        step = 1 + len(curve) // _MOST_POINTS
        updates = sorted(curve, reverse=True)[::step]  # from the end, so that the latest point is always drawn
        axes.plot(updates, [curve[update] for update in updates], label=name, marker="." if len(updates) < 40 else "")
    if is_logarithmic:
        axes.set_yscale("log")
        axes.yaxis.set(major_formatter=LogFormatter(), minor_formatter=LogFormatter(labelOnlyBase=False))
    axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.set_xlabel("updates")
    axes.grid(alpha=0.3)
    axes.legend(fontsize="small")
    image = io.BytesIO()
    figure.savefig(image, format="svg", metadata={"Date": None})
    latest = {name: curve[max(curve)] for name, curve in curves.items()}
    return Chart(title, f"data:image/svg+xml;base64,{base64.b64encode(image.getvalue()).decode()}", latest)
