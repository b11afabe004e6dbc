"""Write results.md, results.json and results.png for the cells of an experiment that have finished."""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from tabulate import tabulate

from fairseq_xlm_mnzh.errors import UserError
from fairseq_xlm_mnzh.exits import exit_status
from fairseq_xlm_mnzh.scoring.scorer import BOOTSTRAP_SAMPLES, Scorer
from fairseq_xlm_mnzh.storage.atomic_writes import replacing_file
from fairseq_xlm_mnzh.storage.checksums import file_sha256
from fairseq_xlm_mnzh.training.held_out import read_rows
from fairseq_xlm_mnzh.training.records import StageRecord

METRICS = {"bleu": "BLEU", "chrf": "chrF"}

Figures = dict[str, Any]


def bootstrap_scores(folder: Path, language: str, metric: str) -> np.ndarray:
    """Return the score of a test folder, followed by the score of each bootstrap sample of its sentences.

    Every run gets the same samples, so that differences between runs are paired.
    """
    scorer = Scorer(language)
    pairs = zip(read_rows(folder / "translation.txt"), read_rows(folder / "reference.txt"), strict=True)
    statistics = np.array([scorer.statistics(metric, [output], [reference]) for output, reference in pairs])
    sentences = len(statistics)
    # A sample is the number of times that each sentence is drawn.
    samples = np.random.default_rng(0).multinomial(sentences, np.full(sentences, 1 / sentences), BOOTSTRAP_SAMPLES)
    totals = [statistics.sum(axis=0).tolist(), *(samples @ statistics).tolist()]
    return np.array([scorer.from_statistics(metric, total) for total in totals])


def with_interval(scores: np.ndarray) -> Figures:
    """Return the score and half of its 95% interval, from an array like that of `bootstrap_scores`."""
    low, high = np.percentile(scores[1:], [2.5, 97.5])
    return {"score": round(float(scores[0]), 2), "interval": round(float(high - low) / 2, 2)}


def direction_figures(
    cells: dict[str, list[Path]], baselines: list[str], source: str, target: str
) -> dict[str, Figures]:
    """Return each cell's figures in one direction, as means over its seeds. `cells` has a test folder for each seed."""
    direction = f"{source}-{target}"

    def scores_by_seed(metric: str, cell: str) -> np.ndarray:
        return np.array([bootstrap_scores(run / direction, target, metric) for run in cells[cell]])

    bleu_by_seed = {cell: scores_by_seed("bleu", cell) for cell in cells}
    bleu = {cell: scores.mean(axis=0) for cell, scores in bleu_by_seed.items()}
    figures = {}
    for cell, runs in cells.items():
        logged = [json.loads((run / "figures.json").read_bytes()) for run in runs]
        perplexities = [float(run_figures[f"test_ppl_{direction}"]) for run_figures in logged]
        figures[cell] = {
            "bleu": with_interval(bleu[cell]),
            "chrf": with_interval(scores_by_seed("chrf", cell).mean(axis=0)),
            "perplexity": round(float(np.mean(perplexities)), 1),
            "bleu_by_seed": bleu_by_seed[cell][:, 0].round(2).tolist(),
            "bleu_over": {baseline: with_interval(bleu[cell] - bleu[baseline]) for baseline in baselines},
        }
    return figures


def table(direction: str, figures: dict[str, Figures], baselines: list[str]) -> str:
    """Return one direction's Markdown table, with a row for each cell."""
    titles = [direction, *METRICS.values(), "Perplexity", *(f"BLEU over {cell}" for cell in baselines), "BLEU by seed"]
    rows = [_row(cell, cell_figures, baselines) for cell, cell_figures in figures.items()]
    return tabulate(rows, titles, tablefmt="github", disable_numparse=True) + "\n"


def _row(cell: str, figures: Figures, baselines: list[str]) -> list[str]:
    scores = ["{score:.1f} ± {interval:.1f}".format(**figures[metric]) for metric in METRICS]
    gains = []
    for baseline in baselines:
        if baseline == cell:
            gains.append("")
        else:
            gains.append("{score:+.1f} ± {interval:.1f}".format(**figures["bleu_over"][baseline]))
    by_seed = ""
    if len(figures["bleu_by_seed"]) > 1:
        by_seed = ", ".join(f"{score:.1f}" for score in figures["bleu_by_seed"])
    return [cell, *scores, str(figures["perplexity"]), *gains, by_seed]


def finished_runs(out: Path, cell: str) -> list[Path]:
    """Return the test folders of a cell's seeds, less any that is of other data or is training again."""
    data_checksum = file_sha256(out / "data/finished")
    runs = []
    for record in sorted(out.glob(f"cells/{cell}/*/test/finished")):
        training = StageRecord.read(record.parents[1] / "finished")
        if training and data_checksum in training.checksums.values():
            runs.append(record.parent)
        else:
            print(f"warning: {record.parents[1]} is unfinished or of other data, and is left out.", file=sys.stderr)
    return runs


def plot(results: dict[str, dict[str, Figures]], path: Path) -> None:
    """Draw a row of bar charts for each direction, and save them as a PNG file."""
    figure = Figure(figsize=(11, 4 * len(results)), layout="constrained")
    rows = figure.subplots(len(results), 3, sharey=True, squeeze=False)
    for row, (direction, figures) in zip(rows, results.items(), strict=True):
        for axes, (metric, title) in zip(row, METRICS.items(), strict=False):
            scores = [cell[metric]["score"] for cell in figures.values()]
            intervals = [cell[metric]["interval"] for cell in figures.values()]
            axes.barh(list(figures), scores, xerr=intervals)
            axes.set_title(f"{direction}: {title}")
        row[2].barh(list(figures), [cell["perplexity"] for cell in figures.values()], color="tab:gray")
        row[2].set_title(f"{direction}: perplexity (lower is better)")
    figure.axes[0].invert_yaxis()
    figure.savefig(path, format="png", dpi=90)


def main() -> None:
    """Write the three files, and print the tables."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--directions", nargs="+", required=True, metavar="'SOURCE TARGET'")
    parser.add_argument("--cells", type=str.split, required=True, help="in the table's order")
    parser.add_argument("--baselines", type=str.split, required=True, help="cells to give each cell's gain over")
    args = parser.parse_args()
    found = {cell: finished_runs(args.out, cell) for cell in args.cells}
    cells = {cell: runs for cell, runs in found.items() if runs}
    if not cells:
        raise UserError(f"{args.out} has no finished cell. Run the recipe with more --cells.")
    baselines = [cell for cell in args.baselines if cell in cells]
    results = {
        f"{source}-{target}": direction_figures(cells, baselines, source, target)
        for source, target in map(str.split, args.directions)
    }
    text = "\n".join(table(direction, figures, baselines) for direction, figures in results.items())
    text += "\nFigures are means over seeds. ± is half of a 95% bootstrap interval over test sentences.\n"
    for name, content in (("results.md", text), ("results.json", json.dumps(results, indent=2) + "\n")):
        with replacing_file(args.out / name) as temporary:
            temporary.write_text(content, encoding="utf-8")
    with replacing_file(args.out / "results.png") as temporary:
        plot(results, temporary)
    print(text)


if __name__ == "__main__":
    sys.exit(exit_status(main))
