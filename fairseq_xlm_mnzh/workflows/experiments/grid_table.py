"""Write results.md, results.json and results.png for the cells of an experiment that have finished."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ...files import replacing_file
from ...scoring.scorer import BOOTSTRAP_SAMPLES, Scorer
from ..fingerprints import checksum
from ..tables import markdown_table

METRICS = {"bleu": "BLEU", "chrf": "chrF"}

Figures = dict[str, Any]


def lines_of(path: Path) -> list[str]:
    return path.read_bytes().decode().split("\n")[:-1]


def resampled(folder: Path, language: str, metric: str) -> np.ndarray:
    """The score, and then that of each bootstrap sample. Every run gets the same samples, so differences are paired."""
    scorer, pairs = (
        Scorer(language),
        zip(*(lines_of(folder / f"{n}.txt") for n in ("translation", "reference")), strict=True),
    )
    rows = np.array([scorer.statistics(metric, [output], [reference]) for output, reference in pairs])
    draws = np.random.default_rng(0).multinomial(len(rows), np.full(len(rows), 1 / len(rows)), BOOTSTRAP_SAMPLES)
    return np.array(
        [scorer.from_statistics(metric, sums) for sums in [rows.sum(axis=0).tolist(), *(draws @ rows).tolist()]]
    )


def with_interval(scores: np.ndarray) -> Figures:
    low, high = np.percentile(scores[1:], [2.5, 97.5])
    return {"score": round(float(scores[0]), 2), "interval": round(float(high - low) / 2, 2)}


def direction_figures(
    cells: dict[str, list[Path]], baselines: list[str], source: str, target: str
) -> dict[str, Figures]:
    """Each cell's figures, as means over its seeds."""
    name, figures = f"{source}-{target}", {}
    samples = {
        metric: {
            cell: np.array([resampled(run / name, target, metric) for run in runs]) for cell, runs in cells.items()
        }
        for metric in METRICS
    }
    for cell, runs in cells.items():
        perplexities = [float(json.loads((run / "figures.json").read_bytes())[f"test_ppl_{name}"]) for run in runs]
        bleu = samples["bleu"][cell].mean(axis=0)
        figures[cell] = {
            **{metric: with_interval(samples[metric][cell].mean(axis=0)) for metric in METRICS},
            "perplexity": round(float(np.mean(perplexities)), 1),
            "bleu_by_seed": samples["bleu"][cell][:, 0].round(2).tolist(),
            "bleu_over": {b: with_interval(bleu - samples["bleu"][b].mean(axis=0)) for b in baselines},
        }
    return figures


def table(direction: str, figures: dict[str, Figures], baselines: list[str]) -> str:
    titles = [direction, *METRICS.values(), "Perplexity", *(f"BLEU over {cell}" for cell in baselines), "BLEU by seed"]
    rows = []
    for cell, own in figures.items():
        scores = ["{score:.1f} ± {interval:.1f}".format(**own[metric]) for metric in METRICS]
        gains = ["" if b == cell else "{score:+.1f} ± {interval:.1f}".format(**own["bleu_over"][b]) for b in baselines]
        seeds = [f"{score:.1f}" for score in own["bleu_by_seed"]]
        rows.append([cell, *scores, str(own["perplexity"]), *gains, ", ".join(seeds) if len(seeds) > 1 else ""])
    return markdown_table(titles, rows)


def finished_runs(out: Path, cell: str) -> list[Path]:
    """The test folders of a cell's seeds. One that is not of the present data, or is training again, is left out."""
    data, runs = checksum(out / "data/finished"), []
    for record in sorted(out.glob(f"cells/{cell}/*/test/finished")):
        training = record.parent.parent / "finished"
        if training.is_file() and data.encode() in training.read_bytes().splitlines():
            runs.append(record.parent)
        else:
            print(f"warning: {training.parent} is unfinished or of other data, and is left out.", file=sys.stderr)
    return runs


def plot(results: dict[str, dict[str, Figures]], path: Path) -> None:
    figure = Figure(figsize=(11, 4 * len(results)), layout="constrained")
    rows = figure.subplots(len(results), 3, sharey=True, squeeze=False)
    for row, (direction, figures) in zip(rows, results.items(), strict=True):
        for axes, (metric, title) in zip(row, METRICS.items(), strict=False):
            scores, intervals = ([own[metric][part] for own in figures.values()] for part in ("score", "interval"))
            axes.barh(list(figures), scores, xerr=intervals)
            axes.set_title(f"{direction}: {title}")
        row[2].barh(list(figures), [own["perplexity"] for own in figures.values()], color="tab:gray")
        row[2].set_title(f"{direction}: perplexity (lower is better)")
    figure.axes[0].invert_yaxis()
    figure.savefig(path, format="png", dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--directions", nargs="+", required=True, metavar="'SOURCE TARGET'")
    parser.add_argument("--cells", type=str.split, required=True, help="in the table's order")
    parser.add_argument("--baselines", type=str.split, required=True, help="cells to give each cell's gain over")
    args = parser.parse_args()
    found = {cell: finished_runs(args.out, cell) for cell in args.cells}
    if not (cells := {cell: runs for cell, runs in found.items() if runs}):
        raise SystemExit(f"error: {args.out} has no finished cell. Run the recipe with more --cells.")
    baselines = [cell for cell in args.baselines if cell in cells]
    results = {"-".join(pair): direction_figures(cells, baselines, *pair) for pair in map(str.split, args.directions)}
    text = "\n".join(table(direction, figures, baselines) for direction, figures in results.items())
    text += "\nFigures are means over seeds. ± is half of a 95% bootstrap interval over test sentences.\n"
    for name, content in (("results.md", text), ("results.json", json.dumps(results, indent=2) + "\n")):
        with replacing_file(args.out / name) as temporary:
            temporary.write_text(content, encoding="utf-8")
    with replacing_file(args.out / "results.png") as temporary:
        plot(results, temporary)
    print(text)


if __name__ == "__main__":
    main()
